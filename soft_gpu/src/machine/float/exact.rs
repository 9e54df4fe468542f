//! Finite numbers before rounding.
//!
//! The differential suite's reference model rests on `rustc_apfloat` and must share no arithmetic
//! with the software GPU, so this is written out here and only tested against that crate.

use super::Float;

/// The rounding directions, in the order of MODE's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Up,
    Down,
    Zero,
}

/// `±significand * 2^exponent`. After a sum the lowest bit may stand for all that lay below it.
#[derive(Clone, Copy, Debug)]
pub struct Exact {
    negative: bool,
    significand: u128,
    exponent: i32,
}

impl Exact {
    /// `None` for an infinity or a NaN.
    pub fn of(value: f64) -> Option<Self> {
        let field = value.exponent_field();
        let fraction = value.to_bits() & ((1 << f64::FRACTION_BITS) - 1);
        value.is_finite().then(|| Self {
            negative: value.has_sign(),
            significand: (fraction | u64::from(field != 0) << f64::FRACTION_BITS).into(),
            exponent: field.max(1) - f64::BIAS - f64::FRACTION_BITS as i32,
        })
    }

    /// The exponent of the least power of two above the magnitude.
    pub fn ceiling_exponent(self) -> i32 {
        self.exponent + (u128::BITS - self.significand.leading_zeros()) as i32
    }

    pub fn scaled(self, by: i32) -> Self {
        // Beyond this, every number overflows or vanishes in every format.
        const FAR: i32 = 1 << 14;
        Self { exponent: self.exponent + by.clamp(-FAR, FAR), ..self }
    }

    pub fn times(self, other: Self) -> Self {
        Self {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }

    /// `rounding` decides the sign of an exact cancellation.
    pub fn plus(self, other: Self, rounding: Rounding) -> Self {
        let terms = [self, other].into_iter().filter(|term| term.significand != 0);
        let exponent = terms.map(Self::ceiling_exponent).max().unwrap_or(0) - 126;
        let signed = |term: Self| {
            let magnitude = term.in_units_of(exponent) as i128;
            if term.negative { -magnitude } else { magnitude }
        };
        let sum = signed(self) + signed(other);
        let negative = match sum {
            0 if self.negative == other.negative => self.negative,
            0 => rounding == Rounding::Down,
            _ => sum < 0,
        };
        Self { negative, significand: sum.unsigned_abs(), exponent }
    }

    /// The magnitude as a count of `2^exponent`, made odd if that loses anything.
    fn in_units_of(self, exponent: i32) -> u128 {
        let shift = exponent.abs_diff(self.exponent);
        if exponent <= self.exponent {
            return self.significand.unbounded_shl(shift);
        }
        let kept = self.significand.unbounded_shr(shift);
        kept | u128::from(kept.unbounded_shl(shift) != self.significand)
    }

    pub fn round<F: Float>(self, rounding: Rounding) -> F {
        let sign = if self.negative { F::SIGN } else { 0 };
        if self.significand == 0 {
            return F::with_bits(sign);
        }
        let binade = (self.ceiling_exponent() - 1).max(1 - F::BIAS);
        let quarters = self.in_units_of(binade - F::FRACTION_BITS as i32 - 2);
        let (steps, rest) = (quarters >> 2, quarters & 3);
        let outward = rounding == if self.negative { Rounding::Down } else { Rounding::Up };
        let (goes_up, largest) = match rounding {
            Rounding::Nearest => (rest + (steps & 1) > 2, F::INFINITY),
            _ if outward => (rest != 0, F::INFINITY),
            _ => (false, F::INFINITY - 1),
        };
        // A normal number's leading bit carries into the exponent field, as does rounding up.
        let field = (binade + F::BIAS - 1) as u128;
        let magnitude = (field << F::FRACTION_BITS) + steps + u128::from(goes_up);
        F::with_bits(sign | magnitude.min(largest.into()) as u64)
    }
}
