//! Loads and stores through a descriptor, of which two kinds are modelled.
//!
//! A raw buffer has a base, and a size beyond which loads give zero and stores are dropped. Each
//! access becomes a global one by the lanes that are in range. The other kind is the one for
//! scratch, which interleaves the lanes word by word.

use super::port::{SCRATCH_BASE, Space};
use super::{Direction, Plan, quick};
use crate::machine::exec::{Outcome, Steps};
use crate::machine::isa::{Instruction, Operand, Place, Type};
use crate::machine::lanes::{LaneMask, Row, lanes_where};
use crate::machine::wave::{STAGING_SGPRS, Wave};
use crate::machine::{FaultKind, Processor};

const OFFSETS_ROW: u16 = 0;
/// In the second word.
const SWIZZLES: u32 = 1 << 31;
/// In the last word.
const ADDS_LANE: u32 = 1 << 23;

/// What a kernel that sets up its own scratch starts with. It adds its wave's offset to the base.
pub fn scratch_descriptor(processor: Processor) -> [u32; 4] {
    let index_stride = processor.wave_size().ilog2() - 3;
    let high = (SCRATCH_BASE >> 32) as u32 | SWIZZLES;
    [SCRATCH_BASE as u32, high, u32::MAX, ADDS_LANE | index_stride << 21]
}

pub fn lower(instruction: &Instruction, plan: Plan, steps: &mut Steps) {
    let base = steps.uniform(&Operand::new(Place::Scalar, STAGING_SGPRS, Type::B64), 0);
    let staged = Plan { base, offset: 0, address_row: OFFSETS_ROW, address_dwords: 1, ..plan };
    let global = quick::before(staged.general_step(instruction), staged, steps.wide);
    let instruction = instruction.clone();
    steps.push_vectorised(
        #[inline(always)]
        move |wave, launch| {
            let first = instruction.sources[3].index;
            let words = [0, 1, 2, 3].map(|word| wave.sgpr(first + word));
            if words[1] & SWIZZLES != 0 && !plan.processor.sets_up_scratch() {
                return reach_scratch(wave, &instruction, &plan, words);
            }
            let exec = wave.exec();
            let inside = stage_addresses(wave, &instruction, &plan, words)?;
            wave.set_exec(exec & inside);
            global(wave, launch)?;
            wave.set_exec(exec);
            Ok(())
        },
    );
}

/// The base and the scalar offset count the bytes of all the lanes, and the other offsets one's.
fn reach_scratch(
    wave: &mut Wave,
    instruction: &Instruction,
    plan: &Plan,
    words: [u32; 4],
) -> Outcome {
    let lanes = u64::from(plan.processor.wave_size());
    let base = u64::from(words[1] & !SWIZZLES) << 32 | u64::from(words[0]);
    let start = base + u64::from(wave.scalar(&instruction.sources[2]) as u32);
    let distance = start.wrapping_sub(wave.port.scratch_address);
    let is_ours = words[2..] == scratch_descriptor(plan.processor)[2..] && distance >> 32 == 0;
    if !is_ours || !distance.is_multiple_of(4 * lanes) {
        return Err(FaultKind::ScratchNotSetUp("a buffer descriptor").into());
    }
    if plan.transfer.bytes > 4 {
        return Err(FaultKind::Unsupported("a swizzled access of several words".into()).into());
    }
    wave.port.count_store(plan.is_counted);
    plan.reach_local(wave, instruction, Space::Scratch, (distance / lanes) as u32)
}

/// Prepares a raw buffer's global access, and gives the lanes that are in range.
#[inline(always)]
fn stage_addresses(
    wave: &mut Wave,
    instruction: &Instruction,
    plan: &Plan,
    words: [u32; 4],
) -> Outcome<LaneMask> {
    let [address, _, scalar_offset, _] = &instruction.sources;
    let (base, size) = base_and_size(plan.processor, words)?;
    let (given, skipped) = (wave.row(address), wave.scalar(scalar_offset) as u32);
    let offsets = Row::from_fn(|lane| given[lane].wrapping_add_signed(plan.offset));
    let room = size.saturating_sub(skipped).checked_sub(plan.request.size);
    let inside = room.map_or(0, |room| lanes_where(|lane| offsets[lane] <= room));
    let outside = wave.exec() & !inside;
    if outside & lanes_where(|lane| offsets[lane] < size) != 0 {
        return Err(FaultKind::Unsupported("an access across a buffer's end".into()).into());
    }
    if outside != 0 && matches!(plan.transfer.direction, Direction::Load) {
        for row in &mut wave.rows[plan.data_row.into()..][..plan.transfer.dwords().into()] {
            row.merge_bits(&Row::default(), outside, plan.written_bits());
        }
    }
    wave.rows[usize::from(OFFSETS_ROW)] = offsets;
    wave.set_pair(STAGING_SGPRS, base + u64::from(skipped));
    Ok(inside)
}

#[inline(always)]
fn base_and_size(processor: Processor, [low, high, size, flags]: [u32; 4]) -> Outcome<(u64, u32)> {
    // The last word's type and, from gfx10 on, kind of range check. A format of zero is unbound.
    let (kind, raw, format) = match processor.is_gfx9() {
        true => (0xc000_0000, 0, 0xf << 15),
        false => (0xf000_0000, 0x3000_0000, 0x3f << 12),
    };
    if high >> 16 != 0 || flags & (kind | ADDS_LANE) != raw || flags & format == 0 {
        let what = "a buffer descriptor that is not a bound, raw one";
        return Err(FaultKind::Unsupported(what.into()).into());
    }
    Ok((u64::from(high) << 32 | u64::from(low), size))
}
