//! The lanes of a wave: a row of values, and a mask of bits.

use std::arch::x86_64::{_mm256_loadu_ps, _mm256_movemask_ps};
use std::ops::{Deref, DerefMut};

use super::host::WideVectors;

pub const LANES: usize = 32;

/// One bit for each lane.
pub type LaneMask = u32;
pub const ALL_LANES: LaneMask = LaneMask::MAX;

/// One vector register.
#[derive(Clone, Copy, Debug, Default, Hash)]
#[repr(C, align(64))]
pub struct Row(pub [u32; LANES]);

impl Row {
    #[inline(always)]
    pub fn splat(value: u32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> u32) -> Self {
        let mut row = Self::default();
        for lane in 0..LANES {
            row[lane] = value(lane);
        }
        row
    }

    /// All ones in the lanes of `mask`. The table keeps the compiler from finding a slower way.
    #[inline(always)]
    pub fn of_mask(mask: LaneMask) -> Self {
        #[repr(align(32))]
        struct Table([[u32; 8]; 256]);
        static SPREAD: Table = {
            let (mut table, mut at) = ([[0; 8]; 256], 0);
            while at < 256 * 8 {
                table[at / 8][at % 8] = if (at / 8) >> (at % 8) & 1 == 1 { u32::MAX } else { 0 };
                at += 1;
            }
            Table(table)
        };
        let mut row = Self::default();
        for eighth in 0..LANES / 8 {
            row.as_chunks_mut().0[eighth] = SPREAD.0[usize::from((mask >> (8 * eighth)) as u8)];
        }
        row
    }

    /// Combines all the lanes, the first of them twice. Unlike `Iterator::reduce`, this is sure to
    /// be inlined and vectorised.
    #[inline(always)]
    pub fn reduce(&self, combine: impl Fn(u32, u32) -> u32) -> u32 {
        let mut result = self[0];
        for lane in 0..LANES {
            result = combine(result, self[lane]);
        }
        result
    }

    /// Repeats the first of `lanes` in all the lanes that are not among them.
    pub fn filled(&self, lanes: LaneMask) -> Self {
        let spare = self[first_lane(lanes)];
        Self::from_fn(|lane| if has_lane(lanes, lane) { self[lane] } else { spare })
    }

    /// The lanes whose top bit is set.
    #[inline(always)]
    pub fn signs(&self, _proof: WideVectors) -> LaneMask {
        let mut mask = 0;
        for (index, words) in self.as_chunks::<8>().0.iter().enumerate() {
            // SAFETY: the host is proved to have AVX, and a vector is eight words.
            let signs = unsafe { _mm256_movemask_ps(_mm256_loadu_ps(words.as_ptr().cast())) };
            mask |= (signs as LaneMask) << (8 * index);
        }
        mask
    }

    pub fn words_mut(rows: &mut [Self]) -> &mut [u32] {
        // SAFETY: a row is exactly its words, with no padding.
        unsafe { std::slice::from_raw_parts_mut(rows.as_mut_ptr().cast(), rows.len() * LANES) }
    }

    /// Takes the lanes of `new` that are in `mask`.
    #[inline(always)]
    pub fn merge(&mut self, new: &Self, mask: LaneMask) {
        if mask == ALL_LANES {
            *self = *new;
        } else {
            self.merge_bits(new, mask, u32::MAX);
        }
    }

    /// Takes `bits` of the lanes of `new` that are in `mask`.
    #[inline(always)]
    pub fn merge_bits(&mut self, new: &Self, mask: LaneMask, bits: u32) {
        let (old, lanes) = (*self, Self::of_mask(mask));
        *self = Self::from_fn(|lane| old[lane] ^ (old[lane] ^ new[lane]) & lanes[lane] & bits);
    }
}

impl Deref for Row {
    type Target = [u32; LANES];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Row {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

#[inline(always)]
pub fn has_lane(mask: LaneMask, lane: usize) -> bool {
    mask & 1 << lane != 0
}

#[inline(always)]
pub fn first_lane(mask: LaneMask) -> usize {
    mask.trailing_zeros() as usize % LANES
}

/// The lanes for which `test` holds.
#[inline(always)]
pub fn lanes_where(test: impl Fn(usize) -> bool) -> LaneMask {
    let mut mask = 0;
    for lane in 0..LANES {
        mask |= if test(lane) { 1 << lane } else { 0 };
    }
    mask
}

/// The lanes in `mask`, lowest first.
#[inline(always)]
pub fn lanes_in(mut mask: LaneMask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first_lane(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}
