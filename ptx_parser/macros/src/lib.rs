//! The macro with which `ptx_parser` declares instructions.

mod declaration;
mod form;
mod generate;

use proc_macro::TokenStream;

/// Declares a family of instructions. Each gets a struct, the syntax table that parses and prints
/// it, and operand visitors; the family gets an enum of them.
///
/// ```text
/// instructions! {
///     /// Shifts.
///     family Shift;
///     set bits = "b16|b32|b64";
///
///     /// Shifts left.
///     Shl {
///         forms { "shl.ty($bits) d, a, b" }
///         modifiers { ty: Type }
///         writes { d: ty }
///         reads { a: ty, b: Type::U32 }
///     }
/// }
/// ```
///
/// A form is written as the manual writes it:
///
/// | in a form | meaning |
/// |---|---|
/// | `add\|sub` | either opcode; a modifier field named `opcode` records which |
/// | `.sync` | that word, when no field has the name |
/// | `.ftz` | that word, for the `bool` field `ftz` |
/// | `.rnd` | any value of the type of the field `rnd` |
/// | `.ty(u32\|s32)` | one of those words, for the field `ty`; `$name` stands for a `set` |
/// | `x<1..4>`, `n<8..256>` | a word for each number; the first number, unless 0, is the step |
/// | `{.x}`, `{, b}`, `{\|p}` | an optional modifier or operand |
/// | `[a]`, `(a)`, `{!}a` | an address, a list in parentheses, a predicate that may be negated |
/// | `[a, ..]`, `{-}a` | a handle with coordinates, a number that may be negated |
///
/// Modifiers parse in any order, except that fields of one type keep theirs, as in
/// `cvt.f32.s32`. A modifier that some form lacks is a `bool` or an `Option`; an operand that some
/// form lacks becomes an `Option`. An operand's type is an expression over the modifier fields.
///
/// A modifier that can vary gets a field even if `modifiers` leaves it out: a `bool` for `{.x}`,
/// and for a choice a `Word`, which keeps the spelling. That suits what nothing interprets yet.
#[proc_macro]
pub fn instructions(input: TokenStream) -> TokenStream {
    let family = syn::parse_macro_input!(input as declaration::Family);
    generate::family(&family).unwrap_or_else(syn::Error::into_compile_error).into()
}
