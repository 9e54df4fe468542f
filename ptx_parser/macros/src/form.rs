//! Reads one line of syntax, such as `add{.sat}.ty(s32) d, a, b`.

use proc_macro2::Span;
use syn::LitStr;
use winnow::Result;
use winnow::ascii::{dec_uint, multispace0};
use winnow::combinator::{alt, delimited, empty, opt, preceded, repeat, separated, separated_pair};
use winnow::prelude::*;
use winnow::token::take_while;

pub struct Form {
    pub span: Span,
    pub opcodes: Vec<String>,
    pub modifiers: Vec<ModifierSlot>,
    pub operands: Vec<OperandSlot>,
    /// The operands as written, for error messages.
    pub operand_text: String,
}

pub struct ModifierSlot {
    pub name: String,
    pub spellings: Option<Vec<String>>,
    pub optional: bool,
}

pub struct OperandSlot {
    pub name: String,
    /// A variant of `ptx_parser`'s `Shape`.
    pub shape: &'static str,
    pub after_bar: bool,
    pub optional: bool,
}

impl Form {
    pub fn new(literal: &LitStr, sets: &[(String, String)]) -> syn::Result<Self> {
        let expand = |text: String, (name, words): &(String, String)| {
            text.replace(&format!("${name}"), words)
        };
        // A set may use those before it.
        let text = sets.iter().rev().fold(literal.value(), expand);
        let modifiers = repeat(0.., optionally(modifier).map(ModifierSlot::new));
        let operands = repeat(0.., optionally(operand).map(OperandSlot::new));
        let (opcodes, modifiers, (operands, operand_text)): (_, _, (_, &str)) =
            (alternatives, modifiers, operands.with_taken())
                .parse(&text)
                .map_err(|error| syn::Error::new(literal.span(), format!("bad form:\n{error}")))?;
        let operand_text = operand_text.trim().to_owned();
        Ok(Self { span: literal.span(), opcodes, modifiers, operands, operand_text })
    }
}

impl ModifierSlot {
    fn new(((name, spellings), optional): ((String, Option<Vec<String>>), bool)) -> Self {
        Self { name, spellings, optional }
    }
}

impl OperandSlot {
    fn new(((after_bar, (name, shape)), optional): ((bool, (String, &'static str)), bool)) -> Self {
        Self { name, shape, after_bar, optional }
    }
}

/// `item` or `{item}`, and whether it had the braces.
fn optionally<'a, T>(
    item: fn(&mut &'a str) -> Result<T>,
) -> impl Parser<&'a str, (T, bool), winnow::error::ContextError> {
    alt((item.map(|item| (item, false)), delimited('{', item, '}').map(|item| (item, true))))
}

fn word(input: &mut &str) -> Result<String> {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == ':';
    take_while(1.., is_letter).map(str::to_owned).parse_next(input)
}

fn alternatives(input: &mut &str) -> Result<Vec<String>> {
    let groups: Vec<_> = separated(1.., numbered_words, '|').parse_next(input)?;
    Ok(groups.concat())
}

/// One word, or one for each number of a range inside it.
fn numbered_words(input: &mut &str) -> Result<Vec<String>> {
    let range = delimited('<', separated_pair(dec_uint, "..", dec_uint), '>');
    let spell = |(start, (first, last), end): (Option<String>, (usize, usize), Option<String>)| {
        let (start, end) = (start.unwrap_or_default(), end.unwrap_or_default());
        (first..=last).step_by(first.max(1)).map(|number| format!("{start}{number}{end}")).collect()
    };
    alt(((opt(word), range, opt(word)).map(spell), word.map(|word| vec![word]))).parse_next(input)
}

fn modifier(input: &mut &str) -> Result<(String, Option<Vec<String>>)> {
    preceded('.', (word, opt(delimited('(', alternatives, ')')))).parse_next(input)
}

fn operand(input: &mut &str) -> Result<(bool, (String, &'static str))> {
    let after_bar = alt(('|'.value(true), ','.value(false), empty.value(false)));
    let shaped = alt((
        delimited('[', word, ']').map(|name| (name, "Address")),
        delimited('[', word, ", ..]").map(|name| (name, "Coordinates")),
        preceded("{-}", word).map(|name| (name, "Signed")),
        delimited('(', word, ')').map(|name| (name, "List")),
        preceded("{!}", word).map(|name| (name, "Negatable")),
        word.map(|name| (name, "Plain")),
    ));
    (after_bar, preceded(multispace0, shaped)).parse_next(input)
}
