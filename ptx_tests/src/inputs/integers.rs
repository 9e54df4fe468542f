//! Integer inputs, and the bit patterns from which significands are made.

use fastrand::Rng;
use itertools::Itertools;

use crate::types::low_bits;

/// Around each register width, and values that look small once they are cut.
pub const COUNTS: [u64; 20] =
    [0, 1, 2, 7, 8, 15, 16, 17, 24, 31, 32, 33, 63, 64, 65, 255, 256, 0x108, 0x1_0000, 0xffff_ffff];

/// Small values, and the ends of the range of this width and of each narrower one.
pub fn boundaries(bits: u32) -> Vec<u64> {
    let ends = [8, 16, 32, 64].into_iter().filter(|&width| width <= bits).flat_map(|width| {
        let half = 1_i128 << (width - 1);
        [half - 1, half, 2 * half - 1, 2 * half, -half, -half - 1]
    });
    let values = [0, 1, 2, 3, -1, -2].into_iter().chain(ends);
    values.map(|value| value as u64 & low_bits(bits)).unique().collect()
}

/// `value` or one of its neighbours.
pub fn nudge(rng: &mut Rng, value: u64) -> u64 {
    value.wrapping_add_signed(rng.i64(-1..=1))
}

/// Random bits that end, `dropped` bits from the right, at or next to a rounding tie.
pub fn near_tie(rng: &mut Rng, dropped: u32) -> u64 {
    let tie = (rng.u64(..) << 1 | 1) << (dropped - 1);
    nudge(rng, tie)
}

pub fn pattern(rng: &mut Rng, bits: u32) -> u64 {
    let length = rng.u32(1..=bits);
    let value = match rng.u8(..6) {
        0 => low_bits(length) ^ low_bits(rng.u32(..length)),
        1 => nudge(rng, 1 << (length - 1)),
        2 => rng.u64(..) & low_bits(length),
        3 => {
            let precision = [8, 11, 24, 53][rng.usize(..4)];
            near_tie(rng, length.saturating_sub(precision).max(1)) & low_bits(length)
                | 1 << (length - 1)
        }
        _ => rng.u64(..),
    };
    (if rng.u8(..4) == 0 { value.wrapping_neg() } else { value }) & low_bits(bits)
}
