//! Floating-point instructions whose results are exact or correctly rounded.

use std::fmt;

use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, Round, Status, StatusAnd};

use super::{Format, Rounding};
use crate::expected::Expected;
use crate::form::Row;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clamp {
    None,
    Sat,
    Relu,
}

/// The modifiers that say how a result is rounded, flushed and clamped.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub rounding: Rounding,
    pub ftz: bool,
    pub clamp: Clamp,
}

impl Mode {
    pub const fn plain(rounding: Rounding) -> Mode {
        Mode { rounding, ftz: false, clamp: Clamp::None }
    }

    pub fn round(self, format: Format, value: Quad) -> u64 {
        format.flush(self.ftz, format.narrow(value, self.rounding.direction))
    }

    pub fn clamp(self, format: Format, bits: u64) -> Expected {
        let (nan, negative) = (format.is_nan(bits), format.is_negative(bits));
        match self.clamp {
            Clamp::Sat if nan || negative => Expected::Bits(0),
            Clamp::Sat => Expected::Bits(bits.min(format.one())),
            // The manual does not say whether -0 counts as negative.
            Clamp::Relu if bits == format.sign() => Expected::Bits(0).or(bits.into()),
            Clamp::Relu if negative && !nan => Expected::Bits(0),
            Clamp::Relu | Clamp::None => Expected::float(format, bits),
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ftz = if self.ftz { ".ftz" } else { "" };
        let clamp = match self.clamp {
            Clamp::None => "",
            Clamp::Sat => ".sat",
            Clamp::Relu => ".relu",
        };
        write!(f, "{}{ftz}{clamp}", self.rounding.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Fma,
    Div,
    Rcp,
    Sqrt,
}

impl Operation {
    pub fn arity(self) -> usize {
        match self {
            Operation::Rcp | Operation::Sqrt => 1,
            Operation::Add | Operation::Sub | Operation::Mul | Operation::Div => 2,
            Operation::Fma => 3,
        }
    }

    /// The result before any clamp.
    pub fn rounded(self, format: Format, mode: Mode, row: Row) -> u64 {
        let operand = |index: usize| format.widen(format.flush(mode.ftz, row[index]));
        let a = operand(0);
        let value = round_to_odd(mode.rounding.direction, |direction| match self {
            Operation::Add => a.add_r(operand(1), direction),
            Operation::Sub => a.sub_r(operand(1), direction),
            Operation::Mul => a.mul_r(operand(1), direction),
            // A product of two doubles is exact in `Quad`.
            Operation::Fma => (a * operand(1)).value.add_r(operand(2), direction),
            Operation::Div => a.div_r(operand(1), direction),
            Operation::Rcp => Quad::from_u128(1).value.div_r(a, direction),
            Operation::Sqrt => Status::OK.and(sqrt_rounded_to_odd(a)),
        });
        mode.round(format, value)
    }

    pub fn expected(self, format: Format, mode: Mode, row: Row) -> Expected {
        mode.clamp(format, self.rounded(format, mode, row))
    }
}

/// Truncates and sets the last bit if anything was cut. Such a value rounds to a format at least
/// two bits shorter as the exact one would.
fn round_to_odd(direction: Round, operation: impl Fn(Round) -> StatusAnd<Quad>) -> Quad {
    let truncated = operation(Round::TowardZero);
    if truncated.status.contains(Status::INEXACT) {
        Quad::from_bits(truncated.value.to_bits() | 1)
    } else if truncated.value.is_zero() {
        // The sign of an exact zero sum depends on the direction.
        operation(direction).value
    } else {
        truncated.value
    }
}

/// The root to 62 bits, from the integer square root of the scaled operand.
fn sqrt_rounded_to_odd(value: Quad) -> Quad {
    if value.is_negative() && !value.is_zero() {
        return Quad::NAN;
    }
    if !value.is_finite_non_zero() {
        return value;
    }
    let half_scale = 61 - value.ilogb().div_euclid(2);
    let square = value.scalbn(2 * half_scale).to_u128(128).value;
    let root = square.isqrt();
    Quad::from_u128(root | u128::from(root * root != square)).value.scalbn(-half_scale)
}

pub fn abs(format: Format, ftz: bool, a: u64) -> Expected {
    let cleared = format.magnitude(format.flush(ftz, a));
    if format == Format::F64 && format.is_nan(a) {
        // Only this format promises to keep the payload, with or without the sign.
        return Expected::Bits(a).or(cleared.into());
    }
    Expected::float(format, cleared)
}

pub fn neg(format: Format, ftz: bool, a: u64) -> Expected {
    Expected::float(format, format.flush(ftz, a) ^ format.sign())
}

pub fn copysign(format: Format, sign_source: u64, magnitude_source: u64) -> u64 {
    sign_source & format.sign() | format.magnitude(magnitude_source)
}

/// `min` or `max`, with its modifiers.
#[derive(Clone, Copy, Debug)]
pub struct Extremum {
    pub greatest: bool,
    pub ftz: bool,
    pub propagate_nan: bool,
    pub xorsign_abs: bool,
}

impl Extremum {
    pub fn expected(self, format: Format, operands: &[u64]) -> Expected {
        let sign = if self.xorsign_abs { (operands[0] ^ operands[1]) & format.sign() } else { 0 };
        if self.propagate_nan && operands.iter().any(|&bits| format.is_nan(bits)) {
            return Expected::Nan(format);
        }
        let numbers = operands
            .iter()
            .copied()
            .filter(|&bits| !format.is_nan(bits))
            .map(|bits| format.flush(self.ftz, bits))
            .map(|bits| if self.xorsign_abs { format.magnitude(bits) } else { bits });
        let rank = |&bits: &u64| format.rank(bits);
        let chosen =
            if self.greatest { numbers.max_by_key(rank) } else { numbers.min_by_key(rank) };
        chosen.map_or(Expected::Nan(format), |bits| Expected::Bits(bits | sign))
    }
}

pub type Property = fn(Format, u64) -> bool;

/// The properties that `testp` knows. Zero counts as normal.
pub const PROPERTIES: [(&str, Property); 6] = [
    ("finite", |format, a| format.magnitude(a) < format.infinity()),
    ("infinite", |format, a| format.magnitude(a) == format.infinity()),
    ("number", |format, a| !format.is_nan(a)),
    ("notanumber", Format::is_nan),
    ("normal", |format, a| format.magnitude(a) < format.infinity() && !format.is_subnormal(a)),
    ("subnormal", Format::is_subnormal),
];
