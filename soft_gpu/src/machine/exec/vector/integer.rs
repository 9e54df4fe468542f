//! Integer arithmetic.

use super::kernel::{Env, U16x2, lane_operations};
use crate::machine::isa::Operation;

pub fn operations() -> Vec<Operation> {
    [sums(), products(), extremes(), packed_fields()].concat()
}

fn sums() -> Vec<Operation> {
    lane_operations! { env;
        v_add_nc_u16[Saturates](a: u16, b: u16) -> u16 = fit(env, long(a) + long(b));
        v_sub_nc_u16[Saturates](a: u16, b: u16) -> u16 = fit(env, long(a) - long(b));
        v_subrev_nc_u16[Saturates](a: u16, b: u16) -> u16 = fit(env, long(b) - long(a));
        v_add_nc_i16[Saturates](a: i16, b: i16) -> i16 = fit(env, long(a) + long(b));
        v_sub_nc_i16[Saturates](a: i16, b: i16) -> i16 = fit(env, long(a) - long(b));
        v_add_nc_u32[Saturates](a: u32, b: u32) -> u32 = fit(env, long(a) + long(b));
        v_sub_nc_u32[Saturates](a: u32, b: u32) -> u32 = fit(env, long(a) - long(b));
        v_subrev_nc_u32[Saturates](a: u32, b: u32) -> u32 = fit(env, long(b) - long(a));
        v_add_nc_i32[Saturates](a: i32, b: i32) -> i32 = fit(env, long(a) + long(b));
        v_sub_nc_i32[Saturates](a: i32, b: i32) -> i32 = fit(env, long(a) - long(b));

        v_add_co_u32[Saturates](a: u32, b: u32) -> (u32, bool) = add(env, a, b, false);
        v_sub_co_u32[Saturates](a: u32, b: u32) -> (u32, bool) = subtract(env, a, b, false);
        v_subrev_co_u32[Saturates](a: u32, b: u32) -> (u32, bool) = subtract(env, b, a, false);
        v_add_co_ci_u32[Saturates](a: u32, b: u32, carry: bool) -> (u32, bool) = add(env, a, b, carry);
        v_sub_co_ci_u32[Saturates](a: u32, b: u32, borrow: bool) -> (u32, bool) = subtract(env, a, b, borrow);
        v_subrev_co_ci_u32[Saturates](a: u32, b: u32, borrow: bool) -> (u32, bool) = subtract(env, b, a, borrow);

        v_add3_u32(a: u32, b: u32, c: u32) -> u32 = a.wrapping_add(b).wrapping_add(c);
        v_xad_u32(a: u32, b: u32, c: u32) -> u32 = (a ^ b).wrapping_add(c);
        v_lshl_add_u32(a: u32, by: u32, c: u32) -> u32 = a.wrapping_shl(by).wrapping_add(c);
        v_lshl_add_u64(a: u64, by: u32, c: u64) -> u64 = (a << (by & 7)).wrapping_add(c);
        v_add_lshl_u32(a: u32, b: u32, by: u32) -> u32 = a.wrapping_add(b).wrapping_shl(by);
        v_sad_u32[Saturates](a: u32, b: u32, c: u32) -> u32 = fit(env, long(a.abs_diff(b)) + long(c));
        v_cvt_i32_i16(a: i16) -> i32 = a.into();
        v_cvt_u32_u16(a: u16) -> u32 = a.into();
    }
}

fn products() -> Vec<Operation> {
    lane_operations! { env;
        v_mul_lo_u16(a: u16, b: u16) -> u16 = a.wrapping_mul(b);
        v_mad_u16[Saturates](a: u16, b: u16, c: u16) -> u16 = fit(env, long(a) * long(b) + long(c));
        v_mad_i16[Saturates](a: i16, b: i16, c: i16) -> i16 = fit(env, long(a) * long(b) + long(c));
        v_mad_u32_u16[Saturates](a: u16, b: u16, c: u32) -> u32 = fit(env, long(a) * long(b) + long(c));
        v_mad_i32_i16[Saturates](a: i16, b: i16, c: i32) -> i32 = fit(env, long(a) * long(b) + long(c));

        v_mul_u32_u24[Saturates](a: u32, b: u32) -> u32 = fit(env, u24(a) * u24(b));
        v_mul_i32_i24[Saturates](a: i32, b: i32) -> i32 = fit(env, i24(a) * i24(b));
        v_mul_hi_u32_u24(a: u32, b: u32) -> u32 = ((u24(a) * u24(b)) >> 32) as u32;
        v_mul_hi_i32_i24(a: i32, b: i32) -> i32 = ((i24(a) * i24(b)) >> 32) as i32;
        v_mad_u32_u24[Saturates](a: u32, b: u32, c: u32) -> u32 = fit(env, u24(a) * u24(b) + long(c));
        v_mad_i32_i24[Saturates](a: i32, b: i32, c: i32) -> i32 = fit(env, i24(a) * i24(b) + long(c));

        v_mul_lo_u32(a: u32, b: u32) -> u32 = a.wrapping_mul(b);
        v_mul_hi_u32(a: u32, b: u32) -> u32 = a.carrying_mul(b, 0).1;
        v_mul_hi_i32(a: i32, b: i32) -> i32 = ((long(a) * long(b)) >> 32) as i32;
        v_mad_u64_u32(a: u32, b: u32, c: u64) -> (u64, bool) = (u64::from(a) * u64::from(b)).overflowing_add(c);
        // The mask is bit 64 of the signed sum.
        v_mad_i64_i32(a: i32, b: i32, c: i64) -> (i64, bool) = {
            let (sum, overflowed) = (long(a) * long(b)).overflowing_add(c);
            (sum, (sum < 0) != overflowed)
        };
    }
}

fn extremes() -> Vec<Operation> {
    lane_operations! { env;
        v_min_u16(a: u16, b: u16) -> u16 = a.min(b);
        v_min_i16(a: i16, b: i16) -> i16 = a.min(b);
        v_min_u32(a: u32, b: u32) -> u32 = a.min(b);
        v_min_i32(a: i32, b: i32) -> i32 = a.min(b);
        v_max_u16(a: u16, b: u16) -> u16 = a.max(b);
        v_max_i16(a: i16, b: i16) -> i16 = a.max(b);
        v_max_u32(a: u32, b: u32) -> u32 = a.max(b);
        v_max_i32(a: i32, b: i32) -> i32 = a.max(b);
        v_min3_u16(a: u16, b: u16, c: u16) -> u16 = a.min(b).min(c);
        v_min3_i16(a: i16, b: i16, c: i16) -> i16 = a.min(b).min(c);
        v_min3_u32(a: u32, b: u32, c: u32) -> u32 = a.min(b).min(c);
        v_min3_i32(a: i32, b: i32, c: i32) -> i32 = a.min(b).min(c);
        v_max3_u16(a: u16, b: u16, c: u16) -> u16 = a.max(b).max(c);
        v_max3_i16(a: i16, b: i16, c: i16) -> i16 = a.max(b).max(c);
        v_max3_u32(a: u32, b: u32, c: u32) -> u32 = a.max(b).max(c);
        v_max3_i32(a: i32, b: i32, c: i32) -> i32 = a.max(b).max(c);
        v_med3_u16(a: u16, b: u16, c: u16) -> u16 = median(a, b, c);
        v_med3_i16(a: i16, b: i16, c: i16) -> i16 = median(a, b, c);
        v_med3_u32(a: u32, b: u32, c: u32) -> u32 = median(a, b, c);
        v_med3_i32(a: i32, b: i32, c: i32) -> i32 = median(a, b, c);
        v_maxmin_u32(a: u32, b: u32, c: u32) -> u32 = a.max(b).min(c);
        v_maxmin_i32(a: i32, b: i32, c: i32) -> i32 = a.max(b).min(c);
        v_minmax_u32(a: u32, b: u32, c: u32) -> u32 = a.min(b).max(c);
        v_minmax_i32(a: i32, b: i32, c: i32) -> i32 = a.min(b).max(c);
    }
}

/// Operations on the nibbles, bytes or halves of a word.
fn packed_fields() -> Vec<Operation> {
    lane_operations! { env;
        v_dot4_u32_u8[Saturates](a: u32, b: u32, c: u32) -> u32 = fit(env, dot::<8>(a, b, 0) + long(c));
        v_dot8_u32_u4[Saturates](a: u32, b: u32, c: u32) -> u32 = fit(env, dot::<4>(a, b, 0) + long(c));
        v_dot4_i32_iu8[Saturates](a: u32, b: u32, c: i32) -> i32 = fit(env, dot::<8>(a, b, env.parameter) + long(c));
        v_dot8_i32_iu4[Saturates](a: u32, b: u32, c: i32) -> i32 = fit(env, dot::<4>(a, b, env.parameter) + long(c));
        v_dot4_i32_i8[Saturates](a: u32, b: u32, c: i32) -> i32 = fit(env, dot::<8>(a, b, 3) + long(c));
        v_dot8_i32_i4[Saturates](a: u32, b: u32, c: i32) -> i32 = fit(env, dot::<4>(a, b, 3) + long(c));
        v_dot2_u32_u16[Saturates](a: U16x2, b: U16x2, c: u32) -> u32 =
            fit(env, long(a.0 as u16) * long(b.0 as u16) + long(a.0 >> 16) * long(b.0 >> 16) + long(c));
        v_dot2_i32_i16[Saturates](a: U16x2, b: U16x2, c: i32) -> i32 =
            fit(env, long(a.0 as i16) * long(b.0 as i16) + long(a.0 as i32 >> 16) * long(b.0 as i32 >> 16) + long(c));
        v_sad_u8[Saturates](a: u32, b: u32, c: u32) -> u32 = fit(env, sum_over::<8>(a, b, distance) + long(c));
        v_sad_hi_u8[Saturates](a: u32, b: u32, c: u32) -> u32 = fit(env, (sum_over::<8>(a, b, distance) << 16) + long(c));
        v_sad_u16[Saturates](a: u32, b: u32, c: u32) -> u32 = fit(env, sum_over::<16>(a, b, distance) + long(c));
        v_msad_u8[Saturates](a: u32, b: u32, c: u32) -> u32 =
            fit(env, sum_over::<8>(a, b, |a, b| if b == 0 { 0 } else { distance(a, b) }) + long(c));
        // The mean of each pair of bytes, rounded up where the third's lowest bit is set.
        v_lerp_u8(a: u32, b: u32, c: u32) -> u32 = (a & b) + ((a ^ b) >> 1 & 0x7f7f_7f7f) + ((a ^ b) & c & 0x0101_0101);
        v_cvt_pk_u16_u32(a: u32, b: u32) -> u32 = a.min(0xffff) | b.min(0xffff) << 16;
        v_cvt_pk_i16_i32(a: i32, b: i32) -> i32 = a.clamp(-0x8000, 0x7fff) & 0xffff | b.clamp(-0x8000, 0x7fff) << 16;
        v_sat_pk_u8_i16(a: i32) -> i16 = (a as i16).clamp(0, 255) | ((a >> 16) as i16).clamp(0, 255) << 8;
    }
}

#[inline(always)]
fn long(value: impl Into<i64>) -> i64 {
    value.into()
}

#[inline(always)]
fn u24(value: u32) -> i64 {
    long(value & 0xff_ffff)
}

#[inline(always)]
fn i24(value: i32) -> i64 {
    long(value << 8 >> 8)
}

trait Narrow: Into<i64> {
    const RANGE: [Self; 2];
    fn wrap(value: i64) -> Self;
}

macro_rules! narrow {
    ($($ty:ty),*) => {$(
        impl Narrow for $ty {
            const RANGE: [Self; 2] = [Self::MIN, Self::MAX];
            #[inline(always)]
            fn wrap(value: i64) -> Self {
                value as Self
            }
        }
    )*};
}
narrow!(u16, i16, u32, i32);

/// Saturates under `clamp`, and otherwise wraps.
#[inline(always)]
fn fit<T: Narrow>(env: Env, value: i64) -> T {
    let [least, most] = T::RANGE;
    T::wrap(if env.clamp { value.clamp(least.into(), most.into()) } else { value })
}

#[inline(always)]
fn add(env: Env, a: u32, b: u32, carry: bool) -> (u32, bool) {
    let sum = a.wrapping_add(b).wrapping_add(carry.into());
    let carries = (a & b | (a | b) & !sum) >> 31 == 1;
    (if env.clamp && carries { u32::MAX } else { sum }, carries)
}

#[inline(always)]
fn subtract(env: Env, a: u32, b: u32, borrow: bool) -> (u32, bool) {
    let (complement, borrows) = add(env, !a, b, borrow);
    (!complement, borrows)
}

#[inline(always)]
fn median<T: Ord + Copy>(a: T, b: T, c: T) -> T {
    a.min(b).max(a.max(b).min(c))
}

/// The sum of `term` over the unsigned `BITS`-bit fields of `a` and `b`.
#[inline(always)]
fn sum_over<const BITS: u32>(a: u32, b: u32, term: impl Fn(i32, i32) -> i32) -> i64 {
    let field = |word: u32, index: u32| (word >> (index * BITS) & ((1 << BITS) - 1)) as i32;
    long((0..32 / BITS).fold(0, |sum, index| sum + term(field(a, index), field(b, index))))
}

#[inline(always)]
fn distance(a: i32, b: i32) -> i32 {
    (a - b).abs()
}

/// The two lowest bits of `signed` say whether the fields of `a` and of `b` are.
#[inline(always)]
fn dot<const BITS: u32>(a: u32, b: u32, signed: u8) -> i64 {
    let extend = |field: i32, slot: u8| {
        let sign = i32::from(signed >> slot & 1) << (BITS - 1);
        (field ^ sign) - sign
    };
    sum_over::<BITS>(a, b, |a, b| extend(a, 0) * extend(b, 1))
}
