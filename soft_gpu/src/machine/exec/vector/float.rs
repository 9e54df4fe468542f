//! Floating-point arithmetic and conversions.

use super::kernel::{Bf16x2, Env, F16x2, lane_operations};
use crate::machine::float::{Exact, F16, Float, Rounding};
use crate::machine::isa::Operation;

pub fn operations() -> Vec<Operation> {
    [arithmetic(), extremes(), extremes_of_2019(), parts(), conversions()].concat()
}

fn arithmetic() -> Vec<Operation> {
    lane_operations! { env;
        v_add_f16(a: F16, b: F16) -> F16 = add(env, a, b);
        v_add_f32(a: f32, b: f32) -> f32 = add(env, a, b);
        v_add_f64(a: f64, b: f64) -> f64 = add(env, a, b);
        v_sub_f16(a: F16, b: F16) -> F16 = add(env, a, b.negated());
        v_sub_f32(a: f32, b: f32) -> f32 = add(env, a, -b);
        v_subrev_f16(a: F16, b: F16) -> F16 = add(env, b, a.negated());
        v_subrev_f32(a: f32, b: f32) -> f32 = add(env, b, -a);
        v_mul_f16(a: F16, b: F16) -> F16 = multiply(env, a, b);
        v_mul_f32(a: f32, b: f32) -> f32 = multiply(env, a, b);
        v_mul_f64(a: f64, b: f64) -> f64 = multiply(env, a, b);
        v_mul_dx9_zero_f32(a: f32, b: f32) -> f32 = if a == 0.0 || b == 0.0 { 0.0 } else { multiply(env, a, b) };
        v_fma_f16(a: F16, b: F16, c: F16) -> F16 = fma(env, a, b, c);
        v_fma_f32(a: f32, b: f32, c: f32) -> f32 = fma(env, a, b, c);
        v_fma_f64(a: f64, b: f64, c: f64) -> f64 = fma(env, a, b, c);
        v_fma_dx9_zero_f32(a: f32, b: f32, c: f32) -> f32 = if a == 0.0 || b == 0.0 { c } else { fma(env, a, b, c) };
        v_mad_f16(a: F16, b: F16, c: F16) -> F16 = multiply_then_add(env, a, b, c);
        v_mad_f32(a: f32, b: f32, c: f32) -> f32 = multiply_then_add(env, a, b, c);
        v_fma_mix_f32(a: u32, b: u32, c: u32) -> f32 = mixed(env, fma, [a, b, c]);
        v_fma_mix_f16(a: u32, b: u32, c: u32) -> F16 = narrow(env, mixed(env, fma, [a, b, c]));
        v_mad_mix_f32(a: u32, b: u32, c: u32) -> f32 = mixed(env, multiply_then_add, [a, b, c]);
        v_mad_mix_f16(a: u32, b: u32, c: u32) -> F16 = narrow(env, mixed(env, multiply_then_add, [a, b, c]));
        v_dot2_f32_f16(a: F16x2, b: F16x2, c: f32) -> f32 = dot(env, a.0, b.0, c, widen_half);
        v_dot2_f32_bf16(a: Bf16x2, b: Bf16x2, c: f32) -> f32 = dot(env, a.0, b.0, c, |bits| f32::from_bits(bits << 16));
        v_ldexp_f16(a: F16, by: i16) -> F16 = scale(env, a, by.into());
        v_ldexp_f32(a: f32, by: i32) -> f32 = scale(env, a, by);
        v_ldexp_f64(a: f64, by: i32) -> f64 = env.rounding::<f64>().scale(a, by);
    }
}

fn extremes() -> Vec<Operation> {
    lane_operations! { env;
        v_min_f16(a: F16, b: F16) -> F16 = min(env, a, b);
        v_min_f32(a: f32, b: f32) -> f32 = min(env, a, b);
        v_min_f64(a: f64, b: f64) -> f64 = min(env, a, b);
        v_max_f16(a: F16, b: F16) -> F16 = max(env, a, b);
        v_max_f32(a: f32, b: f32) -> f32 = max(env, a, b);
        v_max_f64(a: f64, b: f64) -> f64 = max(env, a, b);
        v_min3_f16(a: F16, b: F16, c: F16) -> F16 = min(env, min(env, a, b), c);
        v_min3_f32(a: f32, b: f32, c: f32) -> f32 = min(env, min(env, a, b), c);
        v_max3_f16(a: F16, b: F16, c: F16) -> F16 = max(env, max(env, a, b), c);
        v_max3_f32(a: f32, b: f32, c: f32) -> f32 = max(env, max(env, a, b), c);
        v_minmax_f16(a: F16, b: F16, c: F16) -> F16 = max(env, min(env, a, b), c);
        v_minmax_f32(a: f32, b: f32, c: f32) -> f32 = max(env, min(env, a, b), c);
        v_maxmin_f16(a: F16, b: F16, c: F16) -> F16 = min(env, max(env, a, b), c);
        v_maxmin_f32(a: f32, b: f32, c: f32) -> f32 = min(env, max(env, a, b), c);
        v_med3_f16(a: F16, b: F16, c: F16) -> F16 = median(|a, b| min(env, a, b), |a, b| max(env, a, b), [a, b, c]);
        v_med3_f32(a: f32, b: f32, c: f32) -> f32 = median(|a, b| min(env, a, b), |a, b| max(env, a, b), [a, b, c]);
    }
}

/// gfx12's, which are those of IEEE 754-2019 whatever MODE says.
fn extremes_of_2019() -> Vec<Operation> {
    lane_operations! { env;
        v_min_num_f16(a: F16, b: F16) -> F16 = min_number(a, b);
        v_min_num_f32(a: f32, b: f32) -> f32 = min_number(a, b);
        v_min_num_f64(a: f64, b: f64) -> f64 = min_number(a, b);
        v_max_num_f16(a: F16, b: F16) -> F16 = max_number(a, b);
        v_max_num_f32(a: f32, b: f32) -> f32 = max_number(a, b);
        v_max_num_f64(a: f64, b: f64) -> f64 = max_number(a, b);
        v_minimum_f16(a: F16, b: F16) -> F16 = minimum(a, b);
        v_minimum_f32(a: f32, b: f32) -> f32 = minimum(a, b);
        v_minimum_f64(a: f64, b: f64) -> f64 = minimum(a, b);
        v_maximum_f16(a: F16, b: F16) -> F16 = maximum(a, b);
        v_maximum_f32(a: f32, b: f32) -> f32 = maximum(a, b);
        v_maximum_f64(a: f64, b: f64) -> f64 = maximum(a, b);
        v_min3_num_f16(a: F16, b: F16, c: F16) -> F16 = min_number(min_number(a, b), c);
        v_min3_num_f32(a: f32, b: f32, c: f32) -> f32 = min_number(min_number(a, b), c);
        v_max3_num_f16(a: F16, b: F16, c: F16) -> F16 = max_number(max_number(a, b), c);
        v_max3_num_f32(a: f32, b: f32, c: f32) -> f32 = max_number(max_number(a, b), c);
        v_minmax_num_f16(a: F16, b: F16, c: F16) -> F16 = max_number(min_number(a, b), c);
        v_minmax_num_f32(a: f32, b: f32, c: f32) -> f32 = max_number(min_number(a, b), c);
        v_maxmin_num_f16(a: F16, b: F16, c: F16) -> F16 = min_number(max_number(a, b), c);
        v_maxmin_num_f32(a: f32, b: f32, c: f32) -> f32 = min_number(max_number(a, b), c);
        v_minimum3_f16(a: F16, b: F16, c: F16) -> F16 = minimum(minimum(a, b), c);
        v_minimum3_f32(a: f32, b: f32, c: f32) -> f32 = minimum(minimum(a, b), c);
        v_maximum3_f16(a: F16, b: F16, c: F16) -> F16 = maximum(maximum(a, b), c);
        v_maximum3_f32(a: f32, b: f32, c: f32) -> f32 = maximum(maximum(a, b), c);
        v_minimummaximum_f16(a: F16, b: F16, c: F16) -> F16 = maximum(minimum(a, b), c);
        v_minimummaximum_f32(a: f32, b: f32, c: f32) -> f32 = maximum(minimum(a, b), c);
        v_maximumminimum_f16(a: F16, b: F16, c: F16) -> F16 = minimum(maximum(a, b), c);
        v_maximumminimum_f32(a: f32, b: f32, c: f32) -> f32 = minimum(maximum(a, b), c);
        v_med3_num_f16(a: F16, b: F16, c: F16) -> F16 = median(min_number, max_number, [a, b, c]);
        v_med3_num_f32(a: f32, b: f32, c: f32) -> f32 = median(min_number, max_number, [a, b, c]);
    }
}

/// The whole and fractional parts of a number, and its significand and exponent.
fn parts() -> Vec<Operation> {
    lane_operations! { env;
        v_trunc_f16(a: F16) -> F16 = F16::nearest(a.wide().trunc());
        v_trunc_f32(a: f32) -> f32 = a.trunc();
        v_trunc_f64(a: f64) -> f64 = a.trunc();
        v_ceil_f16(a: F16) -> F16 = F16::nearest(a.wide().ceil());
        v_ceil_f32(a: f32) -> f32 = a.ceil();
        v_ceil_f64(a: f64) -> f64 = a.ceil();
        v_floor_f16(a: F16) -> F16 = F16::nearest(a.wide().floor());
        v_floor_f32(a: f32) -> f32 = a.floor();
        v_floor_f64(a: f64) -> f64 = a.floor();
        v_rndne_f16(a: F16) -> F16 = F16::nearest(a.wide().round_ties_even());
        v_rndne_f32(a: f32) -> f32 = a.round_ties_even();
        v_rndne_f64(a: f64) -> f64 = a.round_ties_even();
        v_fract_f16(a: F16) -> F16 = fraction(env, a);
        v_fract_f32(a: f32) -> f32 = fraction(env, a);
        v_fract_f64(a: f64) -> f64 = fraction(env, a);
        v_frexp_mant_f16(a: F16) -> F16 = significand(a);
        v_frexp_mant_f32(a: f32) -> f32 = significand(a);
        v_frexp_mant_f64(a: f64) -> f64 = significand(a);
        v_frexp_exp_i16_f16(a: F16) -> i16 = exponent(a) as i16;
        v_frexp_exp_i32_f32(a: f32) -> i32 = exponent(a);
        v_frexp_exp_i32_f64(a: f64) -> i32 = exponent(a);
    }
}

/// Like Rust's, the conversions to integers truncate, saturate, and take NaN to zero.
fn conversions() -> Vec<Operation> {
    lane_operations! { env;
        v_cvt_i16_f16(a: F16) -> i16 = a.wide() as i16;
        v_cvt_u16_f16(a: F16) -> u16 = a.wide() as u16;
        v_cvt_i32_f32(a: f32) -> i32 = a as i32;
        v_cvt_u32_f32(a: f32) -> u32 = a as u32;
        v_cvt_i32_f64(a: f64) -> i32 = a as i32;
        v_cvt_u32_f64(a: f64) -> u32 = a as u32;
        v_cvt_floor_i32_f32(a: f32) -> i32 = a.floor() as i32;
        v_cvt_nearest_i32_f32(a: f32) -> i32 = (a + 0.5).floor() as i32;

        v_cvt_f16_i16(a: i16) -> F16 = narrow(env, a);
        v_cvt_f16_u16(a: u16) -> F16 = narrow(env, a);
        v_cvt_f32_i32(a: i32) -> f32 = narrow(env, a);
        v_cvt_f32_u32(a: u32) -> f32 = narrow(env, a);
        v_cvt_f64_i32(a: i32) -> f64 = a.into();
        v_cvt_f64_u32(a: u32) -> f64 = a.into();
        v_cvt_f32_ubyte0(a: u32) -> f32 = (a as u8).into();
        v_cvt_f32_ubyte1(a: u32) -> f32 = ((a >> 8) as u8).into();
        v_cvt_f32_ubyte2(a: u32) -> f32 = ((a >> 16) as u8).into();
        v_cvt_f32_ubyte3(a: u32) -> f32 = ((a >> 24) as u8).into();
        v_cvt_off_f32_i4(a: i32) -> f32 = (a << 28 >> 28) as f32 / 16.0;

        v_cvt_f16_f32(a: f32) -> F16 = narrow(env, a);
        v_cvt_f32_f16(a: F16) -> f32 = a.wide() as f32;
        v_cvt_hi_f32_f16(a: u32) -> f32 = widen_half(a >> 16);
        // LLVM sets the double-precision field to direct this rounding.
        v_cvt_f32_f64(a: f64) -> f32 = env.rounding::<f64>().narrow(a);
        v_cvt_f64_f32(a: f32) -> f64 = a.into();
        v_cvt_pk_rtz_f16_f32(a: f32, b: f32) -> u32 = pack(Rounding::Zero.narrow(a.into()), Rounding::Zero.narrow(b.into()));
        v_pack_b32_f16(a: F16, b: F16) -> u32 = pack(a, b);
    }
}

#[inline(always)]
fn add<F: Float>(env: Env, a: F, b: F) -> F {
    env.rounding::<F>().sum(a, b)
}

#[inline(always)]
fn multiply<F: Float>(env: Env, a: F, b: F) -> F {
    env.rounding::<F>().product(a, b)
}

#[inline(always)]
fn fma<F: Float>(env: Env, a: F, b: F, c: F) -> F {
    env.rounding::<F>().fma(a, b, c)
}

/// It rounds twice, and flushes denormals whatever MODE says.
#[inline(always)]
fn multiply_then_add<F: Float>(env: Env, a: F, b: F, c: F) -> F {
    add(env, multiply(env, a.flushed(), b.flushed()).flushed(), c.flushed()).flushed()
}

#[inline(always)]
fn narrow<F: Float>(env: Env, value: impl Into<f64>) -> F {
    env.rounding::<F>().narrow(value.into())
}

/// `value * 2^by` for the formats in which a double holds that exactly.
#[inline(always)]
fn scale<F: Float>(env: Env, value: F, by: i32) -> F {
    let power = f64::from_bits(((by.clamp(-400, 400) + f64::BIAS) as u64) << f64::FRACTION_BITS);
    narrow(env, value.wide() * power)
}

#[inline(always)]
fn widen_half(bits: u32) -> f32 {
    F16(bits as u16).wide() as f32
}

#[inline(always)]
fn pack(low: F16, high: F16) -> u32 {
    u32::from(high.0) << 16 | u32::from(low.0)
}

/// The parameter has a bit for each source that is a half.
#[inline(always)]
fn mixed(env: Env, function: impl Fn(Env, f32, f32, f32) -> f32, [a, b, c]: [u32; 3]) -> f32 {
    let widen = |bits, slot: u8| match env.parameter >> slot & 1 {
        1 => widen_half(bits),
        _ => f32::from_bits(bits),
    };
    function(env, widen(a, 0), widen(b, 1), widen(c, 2))
}

#[inline(always)]
fn dot(env: Env, a: u32, b: u32, addend: f32, widen: impl Fn(u32) -> f32) -> f32 {
    fma(env, widen(a >> 16), widen(b >> 16), fma(env, widen(a), widen(b), addend))
}

/// `ordered` is the result if neither operand is a NaN.
#[inline(always)]
fn extreme<F: Float>(env: Env, a: F, b: F, ordered: F) -> F {
    let number = if b.not_a_number() {
        a
    } else if a.not_a_number() {
        b
    } else {
        ordered
    };
    let signalling = if a.is_signalling() { a } else { b };
    if env.mode.is_ieee() & signalling.is_signalling() { signalling.quieted() } else { number }
}

/// -0 counts as less than +0.
#[inline(always)]
fn is_less<F: Float>(a: F, b: F) -> bool {
    (a < b) | (a == b) & a.has_sign()
}

#[inline(always)]
fn min<F: Float>(env: Env, a: F, b: F) -> F {
    extreme(env, a, b, if is_less(a, b) { a } else { b })
}

#[inline(always)]
fn max<F: Float>(env: Env, a: F, b: F) -> F {
    extreme(env, a, b, if is_less(a, b) { b } else { a })
}

#[inline(always)]
fn minimum<F: Float>(a: F, b: F) -> F {
    unless_nan(a, b, if is_less(a, b) { a } else { b })
}

#[inline(always)]
fn maximum<F: Float>(a: F, b: F) -> F {
    unless_nan(a, b, if is_less(a, b) { b } else { a })
}

#[inline(always)]
fn unless_nan<F: Float>(a: F, b: F, ordered: F) -> F {
    let first = if a.not_a_number() { a } else { b };
    if first.not_a_number() { first.quieted() } else { ordered }
}

#[inline(always)]
fn min_number<F: Float>(a: F, b: F) -> F {
    minimum(number_of(a, b), number_of(b, a))
}

#[inline(always)]
fn max_number<F: Float>(a: F, b: F) -> F {
    maximum(number_of(a, b), number_of(b, a))
}

/// `first`, unless only the other is a number.
#[inline(always)]
fn number_of<F: Float>(first: F, other: F) -> F {
    if first.not_a_number() & !other.not_a_number() { other } else { first }
}

#[inline(always)]
fn median<F: Float>(min: impl Fn(F, F) -> F, max: impl Fn(F, F) -> F, [a, b, c]: [F; 3]) -> F {
    let largest = max(max(a, b), c);
    match () {
        () if a.not_a_number() | b.not_a_number() | c.not_a_number() => min(min(a, b), c),
        () if largest == a => max(b, c),
        () if largest == b => max(a, c),
        () => max(a, b),
    }
}

/// It stays below 1 even where the difference would round up to that.
#[inline(always)]
fn fraction<F: Float>(env: Env, value: F) -> F {
    let difference = add(env, value, F::nearest(-value.wide().floor()));
    let below_one = F::with_bits(F::nearest(1.0).bits() - 1);
    if difference > below_one { below_one } else { difference }
}

/// The exponent that leaves a significand in [0.5, 1); 0 for zeros, infinities and NaNs.
fn exponent<F: Float>(value: F) -> i32 {
    Exact::of(value.wide()).filter(|_| value.magnitude() != 0).map_or(0, Exact::ceiling_exponent)
}

fn significand<F: Float>(value: F) -> F {
    Rounding::Nearest.scale(value.wide(), -exponent(value))
}
