//! The vector ALU.
//!
//! An operation is a pure function of one lane, which `kernel` turns into a loop over rows. What
//! surrounds it is written once, here: a source that is not a plain register is first staged in a
//! spare row, and a result that cannot go straight to its register is staged and then merged. Each
//! of these is a step of its own, so the usual instruction is its kernel and nothing else.

pub(super) mod bits;
mod compare;
mod cross_lane;
mod division;
mod dpp;
mod float;
mod integer;
mod kernel;
mod modifiers;
mod transcendental;

pub use cross_lane::indexed_move;
use kernel::Env;
pub use kernel::{Batch, Call, Kernel};

use super::Steps;
use crate::machine::approximation::Approximation;
use crate::machine::isa::{
    Action, EXEC, Form, Instruction, Operand, Operation, Place, Second, Trait, Type,
};
use crate::machine::lanes::Row;
use crate::machine::mode::Mode;
use crate::machine::wave::{ONE_LANE, STAGED_MASK, STAGING_ROWS, WRITTEN_LANES, row_of, sgpr_for};

pub fn operations() -> Vec<Operation> {
    let groups = [
        bits::operations,
        compare::operations,
        cross_lane::operations,
        division::operations,
        float::operations,
        integer::operations,
        transcendental::operations,
    ];
    groups.into_iter().flat_map(|group| group()).collect()
}

/// Each source, each of an instruction's two results, and what DPP has moved has two staging rows.
const fn staging_row(slot: usize) -> u16 {
    2 * slot as u16
}
const FIRST_RESULT_SLOT: usize = 3;
const DPP_SLOT: usize = FIRST_RESULT_SLOT + 2;
const _: () = assert!(staging_row(DPP_SLOT + 1) as usize == STAGING_ROWS);

pub fn lower(instruction: &Instruction, steps: &mut Steps) {
    let Instruction { result, mask_result, sources, opcode, .. } = instruction;
    if matches!(opcode.form, Form::PackedWords | Form::PickedWords) && result.dwords == 2 {
        return lower(&word_by_word(instruction), steps);
    }
    if let Some(dpp) = &instruction.dpp {
        dpp::lower(dpp, &sources[0], staging_row(DPP_SLOT), steps);
    }
    // The mask is staged if one half's word of it would overwrite what the other half reads.
    let overlaps = |source: &Operand| {
        source.ty != Type::Mask
            && source.registers().any(|it| mask_result.registers().contains(&it))
    };
    let stages_mask = steps.halves == 2 && sources.iter().any(overlaps);
    steps.for_each_half(|steps, half| {
        let mask = match mask_result.place {
            Place::Scalar if !stages_mask => mask_result.index + half,
            Place::Scalar | Place::Scc => STAGED_MASK + half,
            _ => sgpr_for(mask_result),
        };
        let target = |part| Target { part, half, mask };
        let parts = instruction.parts().enumerate();
        let staged: Vec<_> = parts.filter_map(|(at, it)| compute(it, target(at), steps)).collect();
        staged.into_iter().rev().for_each(|result| result.write_back(steps));
    });
    let mask = mask_result.index;
    if stages_mask {
        steps.push_infallible(move |wave| wave.set_pair(mask, wave.pair(STAGED_MASK)));
    }
    if opcode.form == Form::AlsoWritesExec {
        steps.push_infallible(move |wave| wave.set_pair(EXEC, wave.pair(mask)));
    }
    if mask_result.place == Place::Scc {
        steps.push_infallible(|wave| wave.scc = wave.sgpr(STAGED_MASK) != 0);
    }
}

/// An operation on pairs of registers, as two on single ones.
fn word_by_word(instruction: &Instruction) -> Instruction {
    let part = |word: u8| {
        let pick = |source: Operand, high: bool, neg| Operand {
            high: false,
            neg,
            ..source.word(high.into())
        };
        let mut sources = instruction.sources.map(|it| match word {
            0 => pick(it, it.high, it.neg),
            _ => pick(it, it.second_high, it.second_neg),
        });
        if instruction.opcode.form == Form::PickedWords {
            let (source, absent) = (instruction.sources[usize::from(word)], Operand::default());
            sources = [pick(source, source.high, false), absent, absent, absent];
        }
        Instruction { result: instruction.result.word(word), sources, ..instruction.clone() }
    };
    Instruction { second: Some(Second::UpperHalf(Box::new(part(1)))), ..part(0) }
}

/// What a kernel is called for.
#[derive(Clone, Copy)]
struct Target {
    /// 1 for an instruction's second operation.
    part: usize,
    half: u8,
    /// The scalar register for the mask that it yields.
    mask: u8,
}

/// Whether `mode` flushes an operand of `instruction` that has the denormal bit `bit`.
fn flushes(instruction: &Instruction, mode: Mode, bit: u32) -> bool {
    mode.departs_in(bit) && !instruction.opcode.operation.has(Trait::IgnoresDenormalMode)
}

/// Adds the steps up to the kernel's.
fn compute<'a>(
    instruction: &'a Instruction,
    Target { part, half, mask: mask_result }: Target,
    steps: &mut Steps,
) -> Option<StagedResult<'a>> {
    let Instruction { action: Action::Lanes(kernel), result, .. } = instruction else {
        unreachable!("only lane functions are paired");
    };
    let (mode, operation) = (steps.mode, instruction.opcode.operation);
    let mut read_later = instruction.parts().skip(1).flat_map(|second| &second.sources);
    let is_staged = result.is_present()
        && (result.ty.is_half()
            || result.place != Place::Vector
            || instruction.sdwa.is_some()
            || result.ty.is_float() && (instruction.clamp || instruction.omod != 0)
            || flushes(instruction, mode, Mode::result_denormal_bit(result.ty))
            || read_later.any(|it| it.place == Place::Vector && it.index == result.index));

    // A scalar instruction borrows the vector one's function, for one lane.
    let is_scalar = result.is_present() && result.place != Place::Vector
        || instruction.mask_result.place == Place::Scc;
    let loses_exec = is_staged && mask_result == EXEC + half && instruction.dpp.is_none();
    let lanes = match () {
        () if is_scalar => ONE_LANE,
        () if loses_exec || instruction.dpp.is_some() => WRITTEN_LANES + half,
        () => EXEC + half,
    };
    if loses_exec {
        steps.push_infallible(move |wave| wave.set_sgpr(lanes, wave.exec()));
    }

    let (mut sources, mut mask) = ([0; 3], steps.uniform(&Operand::default(), 0));
    for (slot, source) in instruction.sources.iter().enumerate() {
        if source.ty == Type::Mask {
            mask = steps.uniform(&source.word(half), slot);
        } else if source.is_present() {
            sources[slot] = stage_source(instruction, slot, steps);
        }
    }

    let approximation = match operation.has(Trait::Approximates) {
        true => Approximation::configured(),
        false => Approximation::NEAREST,
    };
    let clamp = instruction.clamp && !result.ty.is_float();
    let has_odd_mode = result.ty.is_float() && mode.departs_in(Mode::ROUNDING | Mode::IEEE);
    let is_ordinary = !has_odd_mode && !clamp && approximation == Approximation::NEAREST;
    let row = if is_staged { staging_row(FIRST_RESULT_SLOT + part) } else { row_of(result) };
    let parameter = instruction.parameter;
    let call = Call { sources, result: row, mask, mask_result, lanes, parameter };
    match steps.wide.filter(|_| is_ordinary) {
        Some(wide) if operation.yields_mask => (kernel.ordinary)(&[call], wide, steps),
        Some(_) => steps.push_call(kernel.ordinary, call),
        None => (kernel.general)(call, Env { mode, approximation, clamp, parameter }, steps),
    }
    is_staged.then_some(StagedResult { instruction, row, lanes })
}

/// Gives the row in which the kernel finds a source.
fn stage_source(instruction: &Instruction, slot: usize, steps: &mut Steps) -> u16 {
    let (source, staged) = (instruction.sources[slot], staging_row(slot));
    let mut row = row_of(&source);
    if source.place != Place::Vector {
        broadcast(&source, slot, steps);
        row = staged;
    }
    if slot == 0 && instruction.dpp.is_some() {
        row = staging_row(DPP_SLOT);
    }
    if let Some(select) = instruction.sdwa.and_then(|sdwa| sdwa.sources.get(slot).copied())
        && select.bits < 32
    {
        modifiers::lower_select(select, [row, staged], steps);
        row = staged;
    }
    if source.abs || source.neg || source.high || source.ty.is_pair() {
        modifiers::lower_for_source(&source, [row, staged], steps);
        row = staged;
    }
    if flushes(instruction, steps.mode, Mode::source_denormal_bit(source.ty)) {
        modifiers::lower_flush(source.ty, [row, staged], steps);
        row = staged;
    }
    row
}

fn broadcast(source: &Operand, slot: usize, steps: &mut Steps) {
    let (value, row) = (steps.uniform(source, slot), usize::from(staging_row(slot)));
    if source.dwords == 1 {
        return steps.push_infallible(
            #[inline(always)]
            move |wave| wave.rows[row] = Row::splat(value.word(wave)),
        );
    }
    steps.push_infallible(
        #[inline(always)]
        move |wave| {
            let value = value.pair(wave);
            wave.rows[row] = Row::splat(value as u32);
            wave.rows[row + 1] = Row::splat((value >> 32) as u32);
        },
    );
}

/// What a kernel has left to be written back.
struct StagedResult<'a> {
    instruction: &'a Instruction,
    row: u16,
    /// The scalar register that holds the lanes to write.
    lanes: u8,
}

impl StagedResult<'_> {
    fn write_back(self, steps: &mut Steps) {
        let Self { instruction, row, lanes } = self;
        let result = &instruction.result;
        if result.ty.is_float() && (instruction.clamp || instruction.omod != 0) {
            modifiers::lower_for_result(instruction, row, steps);
        }
        if flushes(instruction, steps.mode, Mode::result_denormal_bit(result.ty)) {
            modifiers::lower_flush(result.ty, [row; 2], steps);
        }
        if result.place != Place::Vector {
            let register = sgpr_for(result);
            return steps.push_infallible(move |wave| {
                wave.set_sgpr(register, wave.rows[usize::from(row)][0])
            });
        }
        if let Some(sdwa) = instruction.sdwa {
            return modifiers::lower_placement(sdwa, [row, row_of(result)], lanes, steps);
        }
        let shift = 16 * u32::from(result.high);
        let keeps_rest = result.high || !instruction.opcode.clears_upper_half;
        let bits = if result.ty.is_half() && keeps_rest { 0xffff << shift } else { u32::MAX };
        for word in 0..u16::from(result.dwords) {
            let [from, to] = [row, row_of(result)].map(|first| usize::from(first + word));
            steps.push_infallible(
                #[inline(always)]
                move |wave| {
                    let (staged, lanes) = (&wave.rows[from], wave.sgpr(lanes));
                    let placed = Row::from_fn(|lane| staged[lane] << shift);
                    wave.rows[to].merge_bits(&placed, lanes, bits);
                },
            );
        }
    }
}
