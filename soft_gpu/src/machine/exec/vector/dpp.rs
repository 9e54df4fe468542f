//! The data-parallel modifier, which moves an instruction's first source between lanes.

use super::cross_lane::{shuffle, whole_register};
use crate::machine::exec::Steps;
use crate::machine::isa::{Dpp, DppPattern, Operand};
use crate::machine::lanes::{LANES, LaneMask, Row, lanes_where};
use crate::machine::wave::{WRITTEN_LANES, row_of};

/// Moves `source` into the rows from `staged` on, for the whole wave, and leaves the lanes that go
/// on to write their result in [`WRITTEN_LANES`].
pub fn lower(dpp: &Dpp, source: &Operand, staged: u16, steps: &mut Steps) {
    let lower_word = if steps.halves == 1 { lower_word::<1> } else { lower_word::<2> };
    for word in 0..u16::from(source.dwords) {
        lower_word(dpp, [row_of(source) + word, staged + word], steps);
    }
}

/// The lane that `lane` reads, if there is one. Only waves of 64 lanes have patterns that leave a
/// row of 16.
fn source_of(pattern: DppPattern, lane: usize) -> Option<usize> {
    let (row_start, at) = (lane & !15, lane & 15);
    match pattern {
        DppPattern::Quad(picks) => Some(lane & !3 | usize::from(picks) >> (2 * (at & 3)) & 3),
        DppPattern::Octet(picks) => Some(lane & !7 | picks as usize >> (3 * (at & 7)) & 7),
        DppPattern::ShiftLeft(by) => Some(lane + usize::from(by)).filter(|&it| it < row_start + 16),
        DppPattern::ShiftRight(by) => lane.checked_sub(by.into()).filter(|&it| it >= row_start),
        DppPattern::RotateRight(by) => Some(row_start + (at + 16 - usize::from(by)) % 16),
        DppPattern::Mirror => Some(lane ^ 15),
        DppPattern::HalfMirror => Some(lane ^ 7),
        DppPattern::Share(from) => Some(row_start + usize::from(from)),
        DppPattern::Xor(mask) => Some(lane ^ usize::from(mask)),
        DppPattern::WaveShiftLeft => Some(lane + 1).filter(|&it| it < 64),
        DppPattern::WaveRotateLeft => Some((lane + 1) % 64),
        DppPattern::WaveShiftRight => lane.checked_sub(1),
        DppPattern::WaveRotateRight => Some((lane + 63) % 64),
        DppPattern::Broadcast15 => row_start.checked_sub(1),
        DppPattern::Broadcast31 => (lane > 31).then_some(31),
    }
}

fn lower_word<const HALVES: usize>(dpp: &Dpp, [from, to]: [u16; 2], steps: &mut Steps) {
    let plans: [_; HALVES] = std::array::from_fn(|half| {
        let source = |lane| source_of(dpp.pattern, LANES * half + lane);
        let row_mask = dpp.row_mask >> (2 * half);
        (
            Row::from_fn(|lane| source(lane).unwrap_or(0) as u32),
            lanes_where(|lane| source(lane).is_some()),
            lanes_where(|lane| row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4) & 1 == 1),
        )
    });
    let always_read = if dpp.fetch_inactive { u64::MAX } else { 0 };
    let always_written = if dpp.bound_control { LaneMask::MAX } else { 0 };
    steps.push_infallible(
        #[inline(always)]
        move |wave| {
            let (exec, data) = (wave.whole_exec(), whole_register::<HALVES>(wave, from));
            for (half, (sources, has_source, unmasked)) in plans.iter().enumerate() {
                let (mut moved, found) = shuffle(&data, exec | always_read, sources);
                moved.merge_bits(&Row::default(), !has_source, u32::MAX);
                wave.rows_of_mut(half)[usize::from(to)] = moved;
                let active = (exec >> (LANES * half)) as LaneMask;
                let written = active & unmasked & (found & has_source | always_written);
                wave.set_sgpr(WRITTEN_LANES + half as u8, written);
            }
        },
    );
}
