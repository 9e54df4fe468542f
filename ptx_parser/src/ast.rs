//! The syntax tree above instructions: modules, functions, variables and statements.

use crate::modifiers::{StateSpace, Vector, modifier};
use crate::operand::{Constant, Operand};
use crate::{Instruction, ParseError, Span, Spanned, Type};

pub type Name<'a> = Spanned<&'a str>;

#[derive(Clone, Debug, PartialEq)]
pub struct Module<'a> {
    pub header: Spanned<Header<'a>>,
    pub items: Vec<Spanned<Item<'a>>>,
}

/// The `.version`, `.target` and `.address_size` with which a module begins.
#[derive(Clone, Debug, PartialEq)]
pub struct Header<'a> {
    pub version: (u32, u32),
    /// 75 for `sm_75`.
    pub sm: u32,
    /// The words of `.target` after the architecture, such as `debug`.
    pub options: Vec<Name<'a>>,
    pub address_size: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item<'a> {
    Variables(Vec<Variable<'a>>),
    Function(Function<'a>),
    Alias {
        alias: Name<'a>,
        target: Name<'a>,
    },
    /// A source file that `.loc` refers to by its index.
    File {
        index: u64,
        path: &'a str,
    },
    /// A `.pragma` or a `.section` of debug information: neither changes what a kernel computes.
    Hint,
    Broken(Broken<'a>),
}

/// A top-level item that does not parse.
#[derive(Clone, Debug, PartialEq)]
pub struct Broken<'a> {
    /// The function or variable that it declares. If that cannot be told, the item may bear on
    /// anything in the module.
    pub name: Option<Name<'a>>,
    pub is_kernel: bool,
    pub error: ParseError,
}

modifier! {
    Linkage { Extern = "extern", Visible = "visible", Weak = "weak", Common = "common" }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function<'a> {
    pub linkage: Option<Linkage>,
    pub is_kernel: bool,
    pub name: Name<'a>,
    pub results: Vec<Variable<'a>>,
    pub parameters: Vec<Variable<'a>>,
    pub directives: Vec<Spanned<Directive<'a>>>,
    /// The text between the braces, for [`crate::parse_body`]. A declaration has none.
    pub body: Option<Span>,
}

/// A directive between a function's parameters and its body, such as `.maxntid 256, 1, 1`.
#[derive(Clone, Debug, PartialEq)]
pub struct Directive<'a> {
    pub name: &'a str,
    pub values: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable<'a> {
    pub linkage: Option<Linkage>,
    pub space: StateSpace,
    pub managed: bool,
    /// Whether a parameter has `.ptr`, to other than shared or local memory.
    pub is_pointer: bool,
    pub align: Option<u64>,
    pub vector: Option<Vector>,
    pub ty: Type,
    pub name: Name<'a>,
    /// The `n` of `%r<n>`, which declares `%r0` to `%r{n-1}`.
    pub range: Option<u64>,
    /// `None` stands for `[]`.
    pub dimensions: Vec<Option<u64>>,
    pub initializer: Option<Spanned<Initializer<'a>>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Initializer<'a> {
    Constant(Constant),
    /// `name+offset` or `generic(name)+offset`; with a mask, as in `0xFF00(name)`, one byte of it.
    Address {
        name: &'a str,
        generic: bool,
        offset: i64,
        mask: Option<u64>,
    },
    List(Vec<Spanned<Initializer<'a>>>),
    /// `name = value`, in the list of a texture, a sampler or a surface.
    Property(&'a str, Box<Initializer<'a>>),
}

/// A body is a flat list of these. Nested scopes are marked, not nested, so that no walk recurses.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement<'a> {
    OpenScope,
    CloseScope,
    Label(Name<'a>),
    Variables(Vec<Variable<'a>>),
    Instruction {
        guard: Option<Guard<'a>>,
        instruction: Box<Instruction<Operand<'a>>>,
    },
    /// `name: .branchtargets a, b;`
    BranchTargets {
        name: Name<'a>,
        labels: Vec<Name<'a>>,
    },
    /// `name: .calltargets f, g;`
    CallTargets {
        name: Name<'a>,
        functions: Vec<Name<'a>>,
    },
    /// `name: .callprototype (results) _ (parameters);`
    Prototype {
        name: Name<'a>,
        results: Vec<Variable<'a>>,
        parameters: Vec<Variable<'a>>,
    },
    /// `.loc`: where in the program's own source the next instructions come from.
    Location {
        file: u64,
        line: u64,
        column: u64,
    },
    Pragma(Vec<&'a str>),
}

/// `@p` or `@!p`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guard<'a> {
    pub negated: bool,
    pub predicate: Name<'a>,
}
