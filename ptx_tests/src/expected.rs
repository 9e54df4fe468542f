//! What the manual allows a result to be.

use std::fmt;

use itertools::Itertools;

use crate::reference::Format;

/// A set of bit patterns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expected {
    Bits(u64),
    /// Any NaN.
    Nan(Format),
    /// The numbers from `low` to `high` whose `zeroed` bits are clear; when `flushed`, none that
    /// is subnormal.
    Between {
        format: Format,
        low: u64,
        high: u64,
        zeroed: u64,
        flushed: bool,
    },
    Either(Box<[Expected; 2]>),
    /// The low and the high 16 bits.
    Halves(Box<[Expected; 2]>),
    /// Anything: the instruction must only not fault.
    Unspecified,
}

impl Expected {
    /// These bits, or any NaN if they are one.
    pub fn float(format: Format, bits: u64) -> Expected {
        if format.is_nan(bits) { Expected::Nan(format) } else { Expected::Bits(bits) }
    }

    pub fn or(self, other: Expected) -> Expected {
        if self == other { self } else { Expected::Either(Box::new([self, other])) }
    }

    pub fn halves(low: Expected, high: Expected) -> Expected {
        match [low, high] {
            [Expected::Bits(low), Expected::Bits(high)] => Expected::Bits(high << 16 | low),
            halves => Expected::Halves(Box::new(halves)),
        }
    }

    pub fn allows(&self, got: u64) -> bool {
        match *self {
            Expected::Bits(bits) => got == bits,
            Expected::Nan(format) => format.is_nan(got),
            Expected::Between { format, low, high, zeroed, flushed } => {
                (format.rank(low)..=format.rank(high)).contains(&format.rank(got))
                    && got & zeroed == 0
                    && !(flushed && format.is_subnormal(got))
            }
            Expected::Either(ref choices) => choices.iter().any(|choice| choice.allows(got)),
            Expected::Halves(ref halves) => {
                halves[0].allows(got & 0xffff) && halves[1].allows(got >> 16)
            }
            Expected::Unspecified => true,
        }
    }
}

impl From<u64> for Expected {
    fn from(bits: u64) -> Expected {
        Expected::Bits(bits)
    }
}

impl From<bool> for Expected {
    fn from(truth: bool) -> Expected {
        Expected::Bits(truth.into())
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Expected::Bits(bits) => write!(f, "{bits:#x}"),
            Expected::Nan(_) => write!(f, "NaN"),
            Expected::Between { low, high, zeroed, flushed, .. } => {
                write!(f, "{low:#x} to {high:#x}")?;
                if *zeroed != 0 {
                    write!(f, " with {zeroed:#x} clear")?;
                }
                if *flushed { write!(f, " and not subnormal") } else { Ok(()) }
            }
            Expected::Either(choices) => write!(f, "{}", choices.iter().format(" or ")),
            Expected::Halves(halves) => write!(f, "(high {}, low {})", halves[1], halves[0]),
            Expected::Unspecified => write!(f, "anything"),
        }
    }
}
