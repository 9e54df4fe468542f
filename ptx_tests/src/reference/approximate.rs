//! Approximate instructions: the manual's error bounds around a value that MPFR computes.

use std::cmp::Ordering;
use std::f64::consts::PI;

use rug::Float;
use rug::float::Round as Direction;
use rug::ops::DivAssignRound;
use rustc_apfloat::Round;

use super::Format;
use crate::expected::Expected;
use crate::types::low_bits;

/// The greatest error allowed. `Absolute` and `Relative` hold its base-2 logarithm.
#[derive(Clone, Copy, Debug)]
enum Bound {
    /// Steps away from the correctly rounded result.
    Ulps(u64),
    Absolute(f64),
    Relative(f64),
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Rcp,
    Sqrt,
    Rsqrt,
    Sin,
    Cos,
    Lg2,
    Ex2,
    Tanh,
}

impl Function {
    pub fn expected(self, format: Format, ftz: bool, a: u64) -> Expected {
        // The flushing `.f64` forms read and write the high word only.
        let ignored = if format == Format::F64 && ftz { low_bits(32) } else { 0 };
        let a = format.flush(ftz, a & !ignored);
        let x = format.decode(a);
        let exact = self.evaluate(format, x);
        if ignored != 0 && x.is_nan() {
            Expected::Bits(0x7fff_ffff_0000_0000)
        } else if self == Function::Tanh && format == Format::F32 && format.is_subnormal(a) {
            Expected::Bits(a)
        } else if is_special(x) || exact.is_nan() {
            Expected::float(format, format.nearest(exact))
        } else {
            within(format, ftz, ignored, exact, self.bound(format, ftz, x))
        }
    }

    /// The function's value, to be rounded to `format`.
    pub fn evaluate(self, format: Format, x: f64) -> f64 {
        let function = match self {
            // MPFR gives +infinity for both zeros.
            Function::Rsqrt if x == 0.0 => Float::recip_round,
            Function::Rcp => Float::recip_round,
            Function::Sqrt => Float::sqrt_round,
            Function::Rsqrt => Float::recip_sqrt_round,
            Function::Sin => Float::sin_round,
            Function::Cos => Float::cos_round,
            Function::Lg2 => Float::log2_round,
            Function::Ex2 => Float::exp2_round,
            Function::Tanh => Float::tanh_round,
        };
        with_mpfr(format, x, function)
    }

    fn bound(self, format: Format, ftz: bool, x: f64) -> Bound {
        match (self, format) {
            // The manual gives no bound for `.f64`. These allow the last two bits that are
            // written to be wrong.
            (_, Format::F64) if ftz => Bound::Relative(-19.0),
            (_, Format::F64) => Bound::Ulps(3),
            (Function::Rcp, _) => Bound::Ulps(1),
            (Function::Sqrt, _) => Bound::Relative(-23.0),
            (Function::Rsqrt, _) => Bound::Relative(-22.9),
            (Function::Sin | Function::Cos, _) if x.abs() <= 2.0 * PI => Bound::Absolute(-20.5),
            (Function::Sin | Function::Cos, _) if x.abs() <= 100.0 * PI => Bound::Absolute(-14.7),
            (Function::Sin | Function::Cos, _) => Bound::None,
            (Function::Lg2, _) if 0.5 < x && x < 2.0 => Bound::Absolute(-22.0),
            (Function::Lg2, _) => Bound::Relative(-22.0),
            (Function::Ex2, Format::F32) => Bound::Ulps(2),
            (Function::Ex2, Format::F16) => Bound::Relative(-9.9),
            (Function::Ex2, Format::BF16) => Bound::Relative(-7.0),
            (Function::Tanh, Format::F32) => Bound::Relative(-11.0),
            (Function::Tanh, Format::F16) => Bound::Absolute(-10.987),
            (Function::Tanh, Format::BF16) => Bound::Absolute(-8.0),
        }
    }
}

/// `div.full.f32`
pub fn div_full(ftz: bool, a: u64, b: u64) -> Expected {
    let format = Format::F32;
    let [x, y] = [a, b].map(|bits| format.decode(format.flush(ftz, bits)));
    let quotient = with_mpfr(format, x, |value, direction| value.div_assign_round(y, direction));
    if is_special(x) || is_special(y) {
        return Expected::float(format, format.nearest(quotient));
    }
    within(format, ftz, 0, quotient, Bound::Ulps(2))
}

/// `div.approx.f32`, which multiplies by a reciprocal that may leave the normal range.
pub fn div_approx(ftz: bool, a: u64, b: u64) -> Expected {
    let format = Format::F32;
    let divisor = format.decode(b);
    if divisor.abs() > 126_f64.exp2() {
        Expected::float(format, format.nearest(format.decode(a) * 0_f64.copysign(divisor)))
    } else if format.is_subnormal(b) && !ftz {
        Expected::Unspecified
    } else {
        div_full(ftz, a, b)
    }
}

/// For a narrower format, the result is rounded to odd, so that rounding it again does no harm.
fn with_mpfr(format: Format, x: f64, function: impl Fn(&mut Float, Direction) -> Ordering) -> f64 {
    let direction = if format == Format::F64 { Direction::Nearest } else { Direction::Zero };
    let mut value = Float::with_val(f64::MANTISSA_DIGITS, x);
    let is_cut = function(&mut value, direction).is_ne() && direction == Direction::Zero;
    f64::from_bits(value.to_f64_round(direction).to_bits() | u64::from(is_cut))
}

/// The manual lists the results for these inputs, and they are those of IEEE 754.
fn is_special(x: f64) -> bool {
    x == 0.0 || !x.is_finite()
}

fn within(format: Format, flushed: bool, zeroed: u64, exact: f64, bound: Bound) -> Expected {
    let nearest = format.nearest(exact);
    let inward = |low: f64, high: f64| {
        [format.encode(low, Round::TowardPositive), format.encode(high, Round::TowardNegative)]
    };
    let signed = |magnitudes: [u64; 2]| magnitudes.map(|bits| bits | nearest & format.sign());
    let magnitude = format.magnitude(nearest);
    let ends = match bound {
        Bound::None => return Expected::Unspecified,
        Bound::Ulps(steps) => {
            signed([magnitude.saturating_sub(steps), (magnitude + steps).min(format.infinity())])
        }
        Bound::Absolute(exponent) => inward(exact - exponent.exp2(), exact + exponent.exp2()),
        Bound::Relative(_) if magnitude == format.infinity() => [nearest; 2],
        Bound::Relative(exponent) => {
            // Subnormals are spaced evenly, so their error is relative to the least normal value.
            let error = exponent.exp2() * exact.abs().max(format.decode(format.least_normal()));
            signed(inward((exact.abs() - error).max(0.0), exact.abs() + error))
        }
    };
    let mut ends = ends.map(|end| format.flush(flushed, end));
    ends.sort_by_key(|&end| format.rank(end));
    let [low, high] = ends;
    Expected::Between { format, low, high, zeroed, flushed }
}
