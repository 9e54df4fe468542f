//! The approximate units.
//!
//! The f16 and f32 ones are promised to one unit in the last place: see [`Approximation`].
//! The f64 ones are promised only to 2^29 units, and are cut to that.

use std::f64::consts::TAU;

use super::kernel::lane_operations;
use crate::machine::approximation::{Approximation, EXEMPT};
use crate::machine::float::{F16, Float, Rounding};
use crate::machine::isa::Operation;

pub fn operations() -> Vec<Operation> {
    lane_operations! { env;
        v_rcp_f16(a: F16) -> F16 = evaluate(a, f64::recip);
        v_rsq_f16(a: F16) -> F16 = evaluate(a, reciprocal_root);
        v_sqrt_f16(a: F16) -> F16 = evaluate(a, f64::sqrt);
        v_exp_f16(a: F16) -> F16 = evaluate(a, f64::exp2);
        v_log_f16(a: F16) -> F16 = evaluate(a, f64::log2);
        v_sin_f16(a: F16) -> F16 = evaluate(a, sine);
        v_cos_f16(a: F16) -> F16 = evaluate(a, cosine);

        v_rcp_f32[Approximates](a: f32) -> f32 = {
            let approximation = if env.parameter == EXEMPT { Approximation::NEAREST } else { env.approximation };
            flushing(approximation, a, f64::recip)
        };
        // Integer division rests on this one, and a looser result would break it.
        v_rcp_iflag_f32(a: f32) -> f32 = flushing(Approximation::NEAREST, a, f64::recip);
        v_rsq_f32[Approximates](a: f32) -> f32 = flushing(env.approximation, a, reciprocal_root);
        v_sqrt_f32[Approximates](a: f32) -> f32 = flushing(env.approximation, a, f64::sqrt);
        v_exp_f32[Approximates](a: f32) -> f32 = flushing(env.approximation, a, f64::exp2);
        v_log_f32[Approximates](a: f32) -> f32 = flushing(env.approximation, a, f64::log2);
        v_sin_f32[Approximates](a: f32) -> f32 = rounded(env.approximation.rounding(a), a, sine);
        v_cos_f32[Approximates](a: f32) -> f32 = rounded(env.approximation.rounding(a), a, cosine);

        v_rcp_f64(a: f64) -> f64 = if defeats_iteration(a) { a.recip() } else { coarse(a, f64::recip) };
        v_rsq_f64(a: f64) -> f64 = coarse(a, reciprocal_root);
        v_sqrt_f64(a: f64) -> f64 = coarse(a, f64::sqrt);
        v_trig_preop_f64(angle: f64, segment: u32) -> f64 = two_over_pi_segment(angle, segment);
    }
}

#[inline(always)]
fn evaluate<F: Float>(value: F, function: impl Fn(f64) -> f64) -> F {
    rounded(Rounding::Nearest, value, function)
}

#[inline(always)]
fn rounded<F: Float>(rounding: Rounding, value: F, function: impl Fn(f64) -> f64) -> F {
    let result = function(value.wide());
    let nan = if value.not_a_number() { value.quieted() } else { F::invalid() };
    // Whatever the last bit, what overflows or vanishes still does.
    let nearest = F::nearest(result);
    let is_extreme = nearest.magnitude() == 0 || nearest.magnitude() == F::INFINITY;
    match () {
        () if result.is_nan() => nan,
        () if is_extreme => nearest,
        () => rounding.narrow(result),
    }
}

/// These units flush denormal sources and results whatever MODE says.
#[inline(always)]
fn flushing(approximation: Approximation, value: f32, function: impl Fn(f64) -> f64) -> f32 {
    rounded(approximation.rounding(value), value.flushed(), function).flushed()
}

#[inline(always)]
fn coarse(value: f64, function: impl Fn(f64) -> f64) -> f64 {
    let result = evaluate(value, function);
    if result.is_nan() { result } else { f64::from_bits(result.to_bits() >> 29 << 29) }
}

/// Newton's iteration never reaches the correctly rounded reciprocal of a significand of all ones
/// from any other start (Markstein, 1990), so a unit that supports exact division must give it.
#[inline(always)]
fn defeats_iteration(value: f64) -> bool {
    value.to_bits().trailing_ones() >= f64::FRACTION_BITS
}

#[inline(always)]
fn reciprocal_root(value: f64) -> f64 {
    value.sqrt().recip()
}

/// Angles are in turns. Reducing them to a quarter turn first makes the zeros exact.
fn sine(turns: f64) -> f64 {
    if turns == 0.0 {
        return turns;
    }
    let reduced = turns - turns.round();
    let folded = if reduced.abs() > 0.25 { 0.5f64.copysign(reduced) - reduced } else { reduced };
    (TAU * folded).sin()
}

fn cosine(turns: f64) -> f64 {
    sine(0.25 - (turns - turns.round()).abs())
}

/// The first 1201 bits of 2/π after the point.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529, 0xfc27_57d1_f534_ddc0, 0xdb62_9599_3c43_9041, 0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0, 0x0649_2eea_09d1_921c, 0xfe1d_eb1c_b129_a73e, 0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41, 0x3991_d639_8353_39f4, 0x9c84_5f8b_bdf9_283b, 0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f, 0x6d36_7ecf_27cb_09b7, 0x4f46_3f66_9e5f_ea2d, 0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea, 0x6bfb_5fb1_1f8d_5d08, 0x5603_3046_fc7b_0000,
];

/// 53 bits of 2/π, scaled to their place, for reducing `angle`. Bits whose product with the angle
/// is a whole number of turns are skipped.
fn two_over_pi_segment(angle: f64, segment: u32) -> f64 {
    let exponent = angle.exponent_field();
    let skipped = 53 * (segment as i32 & 31) + (exponent - 1077).max(0);
    let word =
        |index| u128::from(TWO_OVER_PI.get(skipped as usize / 64 + index).copied().unwrap_or(0));
    let bits = (word(0) << 64 | word(1)) << (skipped % 64) >> (128 - 53);
    let rescue_from_underflow = if exponent >= 1968 { 128 } else { 0 };
    Rounding::Zero.scale(bits as f64, rescue_from_underflow - 53 - skipped)
}
