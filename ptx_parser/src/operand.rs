//! Operands, as written.

use std::fmt::{self, Display, Formatter};

use crate::Spanned;

/// An operand and its span.
pub type Operand<'a> = Spanned<OperandKind<'a>>;

#[derive(Clone, Debug, PartialEq)]
pub enum OperandKind<'a> {
    /// A register, variable, function or label: `%r1`, `%tid.x`, `tile+4`.
    Name {
        name: &'a str,
        component: Option<&'a str>,
        offset: i64,
    },
    /// An array's element: `table[1]`, `table[%r1+1]`.
    Element {
        name: &'a str,
        register: Option<&'a str>,
        index: i64,
    },
    /// `!%p1`
    Not(&'a str),
    /// `-%r1.b0`
    Minus(Box<Operand<'a>>),
    Constant(Constant),
    /// `_`
    Sink,
    /// `{a, b}`
    Vector(Vec<Operand<'a>>),
    /// `(a, b)`
    List(Vec<Operand<'a>>),
    /// `[%rd1+4]`, `[tile]`, `[64]`
    Address {
        base: Option<&'a str>,
        offset: i64,
    },
    /// `[%rd1].unified`
    Unified(Box<Operand<'a>>),
    /// `[image, {x, y}]`, `[image, sampler, {x, y}]`
    Coordinates(Vec<Operand<'a>>),
}

/// The value of a constant expression. Floats are kept as bits, so that no NaN changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant {
    Signed(i64),
    Unsigned(u64),
    F32(u32),
    F64(u64),
}

impl Constant {
    /// The two's complement bits of an integer.
    pub fn integer(self) -> Option<u64> {
        match self {
            Constant::Signed(value) => Some(value as u64),
            Constant::Unsigned(value) => Some(value),
            Constant::F32(_) | Constant::F64(_) => None,
        }
    }

    pub fn float(self) -> Option<f64> {
        match self {
            Constant::F32(bits) => Some(f32::from_bits(bits).into()),
            Constant::F64(bits) => Some(f64::from_bits(bits)),
            Constant::Signed(_) | Constant::Unsigned(_) => None,
        }
    }
}

impl Display for Constant {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Constant::Signed(value) => write!(out, "{value}"),
            Constant::Unsigned(value) => write!(out, "{value}U"),
            Constant::F32(bits) => write!(out, "0f{bits:08X}"),
            Constant::F64(bits) => write!(out, "0d{bits:016X}"),
        }
    }
}

impl Display for OperandKind<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let joined = |items: &[Operand]| {
            items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        };
        match self {
            Self::Name { name, component, offset } => {
                out.write_str(name)?;
                if let Some(component) = component {
                    write!(out, ".{component}")?;
                }
                if *offset != 0 {
                    write!(out, "+{offset}")?;
                }
                Ok(())
            }
            Self::Element { name, register: None, index } => write!(out, "{name}[{index}]"),
            Self::Element { name, register: Some(register), index } => {
                write!(out, "{name}[{register}+{index}]")
            }
            Self::Minus(operand) => write!(out, "-{operand}"),
            Self::Unified(address) => write!(out, "{address}.unified"),
            Self::Coordinates(items) => write!(out, "[{}]", joined(items)),
            Self::Not(name) => write!(out, "!{name}"),
            Self::Constant(constant) => constant.fmt(out),
            Self::Sink => out.write_str("_"),
            Self::Vector(items) => write!(out, "{{{}}}", joined(items)),
            Self::List(items) => write!(out, "({})", joined(items)),
            Self::Address { base: Some(base), offset: 0 } => write!(out, "[{base}]"),
            Self::Address { base: Some(base), offset } => write!(out, "[{base}+{offset}]"),
            Self::Address { base: None, offset } => write!(out, "[{offset}]"),
        }
    }
}
