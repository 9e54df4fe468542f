//! Moves, logic, shifts and bit fields. The helpers serve the scalar ALU too.

use super::kernel::lane_operations;
use crate::machine::float::F16;
use crate::machine::isa::Operation;

pub fn operations() -> Vec<Operation> {
    lane_operations! { env;
        v_mov_b16(a: u16) -> u16 = a;
        v_mov_b32(a: u32) -> u32 = a;
        v_mov_b64(a: u64) -> u64 = a;
        // Floats only so that they may have `abs` and `neg`.
        v_cndmask_b16[IgnoresDenormalMode](a: F16, b: F16, second: bool) -> F16 = if second { b } else { a };
        v_cndmask_b32[IgnoresDenormalMode](a: f32, b: f32, second: bool) -> f32 = if second { b } else { a };

        v_not_b16(a: u16) -> u16 = !a;
        v_and_b16(a: u16, b: u16) -> u16 = a & b;
        v_or_b16(a: u16, b: u16) -> u16 = a | b;
        v_xor_b16(a: u16, b: u16) -> u16 = a ^ b;
        v_not_b32(a: u32) -> u32 = !a;
        v_and_b32(a: u32, b: u32) -> u32 = a & b;
        v_or_b32(a: u32, b: u32) -> u32 = a | b;
        v_xor_b32(a: u32, b: u32) -> u32 = a ^ b;
        v_xnor_b32(a: u32, b: u32) -> u32 = !(a ^ b);
        v_or3_b32(a: u32, b: u32, c: u32) -> u32 = a | b | c;
        v_xor3_b32(a: u32, b: u32, c: u32) -> u32 = a ^ b ^ c;
        v_and_or_b32(a: u32, b: u32, c: u32) -> u32 = a & b | c;
        v_lshl_or_b32(a: u32, by: u32, c: u32) -> u32 = a.wrapping_shl(by) | c;

        v_lshlrev_b16(by: u16, a: u16) -> u16 = a.wrapping_shl(by.into());
        v_lshrrev_b16(by: u16, a: u16) -> u16 = a.wrapping_shr(by.into());
        v_ashrrev_i16(by: u16, a: i16) -> i16 = a.wrapping_shr(by.into());
        v_lshlrev_b32(by: u32, a: u32) -> u32 = a.wrapping_shl(by);
        v_lshrrev_b32(by: u32, a: u32) -> u32 = a.wrapping_shr(by);
        v_ashrrev_i32(by: u32, a: i32) -> i32 = a.wrapping_shr(by);
        v_lshlrev_b64(by: u32, a: u64) -> u64 = a.wrapping_shl(by);
        v_lshrrev_b64(by: u32, a: u64) -> u64 = a.wrapping_shr(by);
        v_ashrrev_i64(by: u32, a: i64) -> i64 = a.wrapping_shr(by);
        v_alignbit_b32(high: u32, low: u32, by: u16) -> u32 = (join(high, low) >> (by & 31)) as u32;
        v_alignbyte_b32(high: u32, low: u32, by: u16) -> u32 = (join(high, low) >> (8 * (by & 3))) as u32;
        v_perm_b32(high: u32, low: u32, picks: u32) -> u32 = permute_bytes(join(high, low), picks);

        v_bfe_u32(a: u32, at: u32, width: u32) -> u32 = a.wrapping_shr(at) & !u32::MAX.wrapping_shl(width);
        v_bfe_i32(a: i32, at: u32, width: u32) -> i32 = signed_field(a.wrapping_shr(at).into(), width & 31) as i32;
        v_bfi_b32(mask: u32, a: u32, b: u32) -> u32 = mask & a | !mask & b;
        v_bfm_b32(width: u32, at: u32) -> u32 = (!u32::MAX.wrapping_shl(width)).wrapping_shl(at);
        v_bfrev_b32(a: u32) -> u32 = a.reverse_bits();
        v_bcnt_u32_b32(a: u32, addend: u32) -> u32 = a.count_ones().wrapping_add(addend);
        v_clz_i32_u32(a: u32) -> u32 = leading_zeros(join(a, 0));
        v_ctz_i32_b32(a: u32) -> u32 = trailing_zeros(a.into());
        v_cls_i32(a: i32) -> u32 = leading_sign_bits(a);
    }
}

#[inline(always)]
fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// A number whose lowest `count` bits are set.
#[inline(always)]
pub fn ones(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// The lowest `width` bits of `value`, as a signed number.
#[inline(always)]
pub fn signed_field(value: i64, width: u32) -> i64 {
    let spare = 64u32.saturating_sub(width);
    value.unbounded_shl(spare).unbounded_shr(spare)
}

/// The counts give all ones where they find no bit.
#[inline(always)]
pub fn leading_zeros(value: u64) -> u32 {
    if value == 0 { u32::MAX } else { value.leading_zeros() }
}

#[inline(always)]
pub fn trailing_zeros(value: u64) -> u32 {
    if value == 0 { u32::MAX } else { value.trailing_zeros() }
}

#[inline(always)]
pub fn leading_sign_bits(value: i32) -> u32 {
    leading_zeros(join((value ^ value >> 31) as u32, 0))
}

#[inline(always)]
fn permute_bytes(bytes: u64, picks: u32) -> u32 {
    u32::from_le_bytes(picks.to_le_bytes().map(|pick| match pick {
        0..8 => (bytes >> (8 * pick)) as u8,
        8..12 => ((bytes >> (16 * (pick - 8))) as i16 >> 15) as u8,
        12 => 0,
        _ => 0xff,
    }))
}
