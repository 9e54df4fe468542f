//! The lanes of a wave: a row of values, and a mask of bits.

use std::ops::{Deref, DerefMut};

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

    pub fn words_mut(rows: &mut [Self]) -> &mut [u32] {
        // SAFETY: a row is exactly its words, with no padding.
        unsafe { std::slice::from_raw_parts_mut(rows.as_mut_ptr().cast(), rows.len() * LANES) }
    }

    /// Takes the lanes of `new` that are in `mask`.
    #[inline(always)]
    pub fn merge(&mut self, new: &Self, mask: LaneMask) {
        self.merge_bits(new, mask, u32::MAX);
    }

    /// Takes `bits` of the lanes of `new` that are in `mask`.
    #[inline(always)]
    pub fn merge_bits(&mut self, new: &Self, mask: LaneMask, bits: u32) {
        for lane in 0..LANES {
            let taken = if has_lane(mask, lane) { bits } else { 0 };
            self[lane] = self[lane] & !taken | new[lane] & taken;
        }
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
