//! The three steps that surround Newton's iteration in a correctly rounded division.

use super::kernel::{Env, lane_operations};
use crate::machine::float::{F16, Float};
use crate::machine::isa::Operation;

pub fn operations() -> Vec<Operation> {
    lane_operations! { env;
        v_div_scale_f32(value: f32, divisor: f32, dividend: f32) -> (f32, bool) = prescale(env, value, divisor, dividend);
        v_div_scale_f64(value: f64, divisor: f64, dividend: f64) -> (f64, bool) = prescale(env, value, divisor, dividend);
        v_div_fmas_f32[IgnoresDenormalMode](a: f32, b: f32, estimate: f32, rescale: bool) -> f32 = finish(env, [a, b, estimate], rescale);
        v_div_fmas_f64[IgnoresDenormalMode](a: f64, b: f64, estimate: f64, rescale: bool) -> f64 = finish(env, [a, b, estimate], rescale);
        v_div_fixup_f16(quotient: F16, divisor: F16, dividend: F16) -> F16 = fix_up(env, quotient, divisor, dividend);
        v_div_fixup_f32(quotient: f32, divisor: f32, dividend: f32) -> f32 = fix_up(env, quotient, divisor, dividend);
        v_div_fixup_f64(quotient: f64, divisor: f64, dividend: f64) -> f64 = fix_up(env, quotient, divisor, dividend);
    }
}

trait Divisible: Float {
    /// The power of two by which operands are scaled.
    const SCALE: i32;
    /// The difference of exponents from which the quotient is close to overflowing.
    const HUGE_GAP: i32;
    /// The exponent field up to which the iteration's remainders could be denormal.
    const TINY_DIVIDEND: i32;
}

impl Divisible for f32 {
    const SCALE: i32 = 64;
    const HUGE_GAP: i32 = 96;
    const TINY_DIVIDEND: i32 = 23;
}

impl Divisible for f64 {
    const SCALE: i32 = 128;
    const HUGE_GAP: i32 = 768;
    const TINY_DIVIDEND: i32 = 53;
}

/// Scales `value`, which is one of the two operands, so that the iteration meets no denormals.
/// The flag says that only one operand is scaled, so that the quotient has to be scaled back.
#[inline(always)]
fn prescale<F: Divisible>(env: Env, value: F, divisor: F, dividend: F) -> (F, bool) {
    let smallest_normal = F::with_bits(1 << F::FRACTION_BITS).wide();
    let has_tiny_reciprocal = divisor.wide().abs() > 1.0 / smallest_normal;
    let has_tiny_quotient = (dividend.wide() / divisor.wide()).abs() < smallest_normal;
    let only = |operand: F, direction| (if value == operand { direction } else { 0 }, true);
    let (direction, rescale) = match () {
        () if divisor.magnitude() == 0 || dividend.magnitude() == 0 => {
            return (F::invalid(), false);
        }
        () if dividend.exponent_field() - divisor.exponent_field() >= F::HUGE_GAP => {
            only(divisor, 1)
        }
        () if divisor.exponent_field() == 0 => (1, false),
        // AMD's pseudocode scales up here, which would overflow.
        () if has_tiny_reciprocal && has_tiny_quotient => only(divisor, -1),
        () if has_tiny_reciprocal => (-1, false),
        () if has_tiny_quotient => only(dividend, 1),
        () => (i32::from(dividend.exponent_field() <= F::TINY_DIVIDEND), false),
    };
    let factor = F::with_bits(((F::BIAS + direction * F::SCALE) as u64) << F::FRACTION_BITS);
    (env.rounding::<F>().product(value, factor), rescale)
}

/// The last step of the iteration, which undoes the scaling before it rounds. A scaled quotient is
/// large if the true one is huge and small if that is tiny, which gives the direction.
#[inline(always)]
fn finish<F: Divisible>(env: Env, [a, b, estimate]: [F; 3], rescale: bool) -> F {
    let rounding = env.rounding::<F>();
    let scale = if estimate.exponent_field() > F::BIAS { F::SCALE } else { -F::SCALE };
    if rescale {
        rounding.scaled_fma([a, b, estimate], scale)
    } else {
        rounding.fma(a, b, estimate)
    }
}

/// Gives the quotient its sign, and replaces it where the iteration could not have found it.
#[inline(always)]
fn fix_up<F: Float>(env: Env, quotient: F, divisor: F, dividend: F) -> F {
    let sign = (divisor.bits() ^ dividend.bits()) & F::SIGN;
    let signed = |magnitude| F::with_bits(sign | magnitude);
    let beyond_range = |scale| env.rounding::<F>().scale(if sign == 0 { 1.0 } else { -1.0 }, scale);
    let (top, bottom) = (dividend.magnitude(), divisor.magnitude());
    let gap = dividend.exponent_field() - divisor.exponent_field();
    match () {
        () if dividend.not_a_number() => dividend.quieted(),
        () if divisor.not_a_number() => divisor.quieted(),
        () if top == bottom && (top == 0 || top == F::INFINITY) => F::invalid(),
        () if bottom == 0 || top == F::INFINITY => signed(F::INFINITY),
        () if top == 0 || bottom == F::INFINITY => signed(0),
        () if gap < -(F::BIAS + F::FRACTION_BITS as i32) => beyond_range(i32::MIN),
        () if quotient.magnitude() >= F::INFINITY => beyond_range(i32::MAX),
        () => signed(quotient.magnitude()),
    }
}
