//! The usual load or store: its lanes lie in one piece of memory, and none breaks a rule.
//!
//! These steps only recognise that case, eight lanes at a time. Whatever else they meet, every
//! fault included, they leave untouched for the general step.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::port::{Request, Space};
use super::span::Span;
use super::{Direction, Plan};
use crate::machine::exec::steps::Step;
use crate::machine::host::{WideVectors, with_wide_vectors};
use crate::machine::isa::{Format, VGPR_BASE};
use crate::machine::lanes::{ALL_LANES, LANES, LaneMask, Row, first_lane};
use crate::machine::launch::Launch;
use crate::machine::wave::{STAGING_ROWS, Wave};

/// Puts the quick step for `plan`, if there is one, before the `general` one.
pub fn before(general: Step, plan: Plan, wide: Option<WideVectors>) -> Step {
    let Some(wide) = wide else { return general };
    let of_size = match (plan.format, plan.transfer.direction) {
        (_, Direction::Atomic(_)) | (Format::Scratch, _) => return general,
        (Format::Ds, Direction::Load) => of_size::<true, true>,
        (Format::Ds, Direction::Store) => of_size::<true, false>,
        (_, Direction::Load) => of_size::<false, true>,
        (_, Direction::Store) => of_size::<false, false>,
    };
    // SAFETY: `wide` proves that the host has the features that the function is compiled for.
    unsafe { of_size(plan.transfer.bytes)(plan, general, wide) }
}

fn of_size<const IS_LDS: bool, const LOADS: bool>(
    bytes: u8,
) -> unsafe fn(Plan, Step, WideVectors) -> Step {
    match bytes {
        1 => step::<IS_LDS, LOADS, 1>,
        2 => step::<IS_LDS, LOADS, 2>,
        4 => step::<IS_LDS, LOADS, 4>,
        8 => step::<IS_LDS, LOADS, 8>,
        12 => step::<IS_LDS, LOADS, 12>,
        16 => step::<IS_LDS, LOADS, 16>,
        _ => unreachable!("no transfer has {bytes} bytes"),
    }
}

/// A row, in a form that the compiler keeps in four vector registers.
#[derive(Clone, Copy)]
struct Vectors([__m256i; 4]);

with_wide_vectors! {
    fn step<const IS_LDS: bool, const LOADS: bool, const BYTES: u32>(
        plan: Plan,
        general: Step,
        wide: WideVectors,
    ) -> Step {
        Box::new(move |wave, launch| {
            let lanes = wave.exec();
            let request = Request { size: BYTES, ..plan.request };
            let found = match lanes {
                0 => None,
                _ if IS_LDS => find_in_lds(wave, &plan, lanes, request),
                _ => find_in_region(wave, &plan, lanes, request, launch),
            };
            let Some((base, offsets)) = found else { return general(wave, launch) };
            let is_contiguous = lanes == ALL_LANES && offsets.rise_by(BYTES);
            // SAFETY: every lane was checked against LDS, which lives as long as the block and is
            // only reached by its address, or against a region that allows the access, for which
            // the address map's maker vouches until the dispatch ends.
            let span = unsafe { Span::new(base, offsets.row(), lanes, BYTES, is_contiguous) };
            let space = if IS_LDS { Space::Lds } else { Space::Global };
            if !IS_LDS {
                wave.port.count_store(plan.is_counted);
            }
            if LOADS {
                plan.load(wave, space, &span, Some(wide));
            } else {
                plan.store(wave, space, &span);
            }
            if !IS_LDS && plan.format == Format::Flat {
                let first = VGPR_BASE + plan.data_row - STAGING_ROWS as u16;
                let result = if LOADS { first..first + span.dwords() as u16 } else { 0..0 };
                plan.count_flat(wave, result, [true, false, false]);
            }
            Ok(())
        })
    }

    /// Gives the base, and each lane's offset from it.
    #[inline]
    fn find_in_lds(wave: &Wave, plan: &Plan, lanes: LaneMask, request: Request) -> Option<(u64, Vectors)> {
        let (base, bytes) = wave.port.lds();
        let offsets = Vectors::filled(&wave.rows[usize::from(plan.address_row)], lanes).plus(plan.offset as u32);
        let reach = bytes.checked_sub(request.size)?;
        let flaws = _mm256_or_si256(offsets.beyond(reach), offsets.odd(0, request.alignment_mask));
        is_zero(flaws).then_some((base, offsets))
    }

    /// The lanes have to agree in the upper word of their vector address.
    #[inline]
    fn find_in_region(
        wave: &mut Wave,
        plan: &Plan,
        lanes: LaneMask,
        request: Request,
        launch: &Launch,
    ) -> Option<(u64, Vectors)> {
        let mut base = plan.base.pair(wave).wrapping_add_signed(plan.offset.into());
        let mut flaws = _mm256_setzero_si256();
        if plan.address_dwords == 2 {
            let row = &wave.rows[usize::from(plan.address_row) + 1];
            let high = row[first_lane(lanes)];
            base = base.wrapping_add(u64::from(high) << 32);
            flaws = Vectors::filled(row, lanes).plus(high.wrapping_neg()).any();
        }
        let row = &wave.rows[usize::from(plan.address_row)];
        let (offsets, low) = (Vectors::filled(row, lanes), row[first_lane(lanes)]);

        // The offsets that are valid lie around the first lane's.
        let first = base.wrapping_add(low.into());
        let region = wave.port.allowing_region(first, request, launch.memory)?;
        let below = (first - region.start).min(low.into()) as u32;
        let room = region.start + region.len - u64::from(request.size) - first;
        let above = room.min((u32::MAX - low).into()) as u32;
        flaws = _mm256_or_si256(flaws, offsets.plus(below.wrapping_sub(low)).beyond(below + above));
        flaws = _mm256_or_si256(flaws, offsets.odd(base as u32, request.alignment_mask));
        is_zero(flaws).then_some((base, offsets))
    }

    #[inline]
    fn is_zero(vector: __m256i) -> bool {
        _mm256_testz_si256(vector, vector) != 0
    }

    #[inline]
    fn splat(value: u32) -> __m256i {
        _mm256_set1_epi32(value as i32)
    }
}

impl Vectors {
    #[inline(always)]
    fn of(row: &Row) -> Self {
        // SAFETY: both are 32 words.
        unsafe { transmute(row.0) }
    }

    #[inline(always)]
    fn row(self) -> Row {
        // SAFETY: both are 32 words.
        Row(unsafe { transmute::<Self, [u32; LANES]>(self) })
    }

    with_wide_vectors! {
        /// As [`Row::filled`].
        #[inline]
        fn filled(row: &Row, lanes: LaneMask) -> Self {
            let mut vectors = Self::of(row);
            if lanes != ALL_LANES {
                let (spare, active) = (splat(row[first_lane(lanes)]), Self::of(&Row::of_mask(lanes)));
                for at in 0..4 {
                    vectors.0[at] = _mm256_blendv_epi8(spare, vectors.0[at], active.0[at]);
                }
            }
            vectors
        }

        #[inline]
        fn plus(mut self, addend: u32) -> Self {
            for at in 0..4 {
                self.0[at] = _mm256_add_epi32(self.0[at], splat(addend));
            }
            self
        }

        /// This and the next two are zero if no lane is what they look for.
        #[inline]
        fn any(self) -> __m256i {
            let [a, b, c, d] = self.0;
            _mm256_or_si256(_mm256_or_si256(a, b), _mm256_or_si256(c, d))
        }

        #[inline]
        fn beyond(self, most: u32) -> __m256i {
            let [a, b, c, d] = self.0;
            let largest = _mm256_max_epu32(_mm256_max_epu32(a, b), _mm256_max_epu32(c, d));
            _mm256_xor_si256(_mm256_max_epu32(largest, splat(most)), splat(most))
        }

        #[inline]
        fn odd(self, base: u32, alignment_mask: u32) -> __m256i {
            _mm256_and_si256(self.plus(base).any(), splat(alignment_mask))
        }

        /// Whether each lane is `step` more than the one before.
        #[inline]
        fn rise_by(mut self, step: u32) -> bool {
            let first = _mm256_cvtsi256_si32(self.0[0]) as u32;
            let rises = Self::of(&Row::from_fn(|lane| lane as u32 * step)).plus(first);
            for at in 0..4 {
                self.0[at] = _mm256_xor_si256(self.0[at], rises.0[at]);
            }
            is_zero(self.any()) && first.checked_add(LANES as u32 * step).is_some()
        }
    }
}
