//! The vector ALU.
//!
//! An operation is a pure function of one lane, which `kernel` turns into a loop over rows. What
//! surrounds it is written once, here: a source that is not a plain register is first staged in a
//! spare row, and a result that cannot simply replace its register is staged and then merged.

pub(super) mod bits;
mod compare;
mod cross_lane;
mod division;
mod float;
mod integer;
mod kernel;
mod modifiers;
mod transcendental;

pub use kernel::Kernel;
use kernel::{Call, Env};

use super::Outcome;
use crate::machine::host::{WideVectors, vectorised};
use crate::machine::isa::{Action, Instruction, Operand, Operation, Place, Second, Trait, Type};
use crate::machine::lanes::{ALL_LANES, LaneMask, Row, lanes_in};
use crate::machine::mode::Mode;
use crate::machine::wave::{STAGING_ROWS, Wave};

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

/// Each source and each of an instruction's two results has two staging rows.
const fn staging_row(slot: usize) -> u16 {
    2 * slot as u16
}
const FIRST_RESULT_SLOT: usize = 3;
const _: () = assert!(staging_row(FIRST_RESULT_SLOT + 2) as usize == STAGING_ROWS);

/// How to feed an instruction's kernel, worked out when it is decoded.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plan {
    /// The row in which each source is found, once staged if it has to be.
    source_rows: [u16; 3],
    /// A bit for each source that is a 32-bit scalar with no modifiers.
    broadcast: u8,
    /// A bit for each other source that has to be staged.
    modified: u8,
    mask_source: Option<u8>,
    staged_result_row: u16,
    /// The result's own row, if the kernel may write there when all lanes are active.
    direct_result_row: Option<u16>,
    /// The bits of MODE that choose between the kernel's two versions.
    arithmetic_bits: u32,
    /// The bits of MODE that flush its operands.
    denormal_bits: u32,
    pub parameter: u8,
    yields_mask: bool,
    /// With all lanes active and the ordinary mode, only broadcasts have to be staged.
    is_simple: bool,
}

impl Plan {
    /// `part` is 1 for an instruction's second operation.
    pub fn new(instruction: &Instruction, part: usize) -> Self {
        let mut plan =
            Self { staged_result_row: staging_row(FIRST_RESULT_SLOT + part), ..Self::default() };
        if !matches!(instruction.action, Action::Lanes(_)) {
            return plan;
        }
        let own_row = |operand: &Operand| STAGING_ROWS as u16 + u16::from(operand.index);
        for (slot, source) in instruction.sources.iter().enumerate().filter(|it| it.1.is_present())
        {
            let is_moved = slot == 0 && instruction.dpp.is_some();
            let is_plain =
                !(source.abs || source.neg || source.high || source.ty.is_pair() || is_moved);
            match source.place {
                _ if source.ty == Type::Mask => plan.mask_source = Some(slot as u8),
                Place::Vector if is_plain => plan.source_rows[slot] = own_row(source),
                _ => {
                    plan.source_rows[slot] = staging_row(slot);
                    let is_simple = is_plain && source.dwords == 1;
                    *(if is_simple { &mut plan.broadcast } else { &mut plan.modified }) |=
                        1 << slot;
                }
            }
            plan.denormal_bits |= Mode::source_denormal_bit(source.ty);
        }

        let result = &instruction.result;
        plan.denormal_bits |= Mode::result_denormal_bit(result.ty);
        if instruction.opcode.operation.has(Trait::IgnoresDenormalMode) {
            plan.denormal_bits = 0;
        }
        if result.ty.is_float() {
            plan.arithmetic_bits = Mode::ROUNDING | Mode::IEEE;
        }
        let mut read_later = instruction.parts().skip(1).flat_map(|second| &second.sources);
        let is_read_later =
            read_later.any(|it| it.place == Place::Vector && it.index == result.index);
        let is_modified = instruction.clamp || instruction.omod != 0;
        if result.is_present() && !result.ty.is_half() && !is_modified && !is_read_later {
            plan.direct_result_row = Some(own_row(result));
        }
        plan.parameter = instruction.parameter;
        plan.yields_mask = instruction.mask_result.is_present();
        let needs_merging = result.is_present() && plan.direct_result_row.is_none();
        plan.is_simple = plan.modified == 0 && !needs_merging;
        plan
    }

    #[inline(always)]
    fn is_simple_in(&self, mode: Mode) -> bool {
        self.is_simple && !mode.departs_in(self.arithmetic_bits | self.denormal_bits)
    }
}

/// What a kernel has left to be written back.
#[derive(Clone, Copy)]
struct Computed {
    lanes: LaneMask,
    mask: LaneMask,
    is_staged: bool,
}

#[inline(always)]
pub fn execute(wave: &mut Wave, instruction: &Instruction, wide: Option<WideVectors>) -> Outcome {
    let second = instruction.second.as_ref().map(Second::instruction);
    let is_simple = wave.exec() == ALL_LANES
        && instruction.plan.is_simple_in(wave.mode)
        && second.is_none_or(|second| second.plan.is_simple_in(wave.mode));
    if !is_simple {
        return vectorised(
            wide,
            #[inline(always)]
            || execute_staged(wave, instruction, wide),
        );
    }
    execute_in_place(wave, instruction, wide);
    if let Some(second) = second {
        execute_in_place(wave, second, wide);
    }
    Ok(())
}

#[inline(always)]
fn execute_in_place(wave: &mut Wave, instruction: &Instruction, wide: Option<WideVectors>) {
    let (kernel, mut call) = prepare(wave, instruction);
    call.result = instruction.plan.direct_result_row.unwrap_or(call.result);
    let mask = kernel.run(&mut wave.rows, &call, wide);
    if instruction.plan.yields_mask {
        wave.set_scalar(&instruction.mask_result, mask.into());
    }
}

#[inline(always)]
fn execute_staged(
    wave: &mut Wave,
    instruction: &Instruction,
    wide: Option<WideVectors>,
) -> Outcome {
    let computed = compute(wave, instruction, wide);
    if let Some(second) = &instruction.second {
        let computed = compute(wave, second.instruction(), wide);
        write_back(wave, second.instruction(), computed)?;
    }
    write_back(wave, instruction, computed)
}

/// Stages the broadcast sources, and gives a call that would stage its result.
#[inline(always)]
fn prepare<'a>(wave: &mut Wave, instruction: &'a Instruction) -> (&'a Kernel, Call) {
    let (Action::Lanes(kernel), plan) = (&instruction.action, &instruction.plan) else {
        unreachable!("only lane functions are paired");
    };
    for slot in lanes_in(plan.broadcast.into()) {
        let value = wave.scalar(&instruction.sources[slot]) as u32;
        wave.rows[usize::from(staging_row(slot))] = Row::splat(value);
    }
    let mask = match plan.mask_source {
        Some(slot) => wave.scalar(&instruction.sources[usize::from(slot)]) as LaneMask,
        None => 0,
    };
    let env = Env {
        mode: wave.mode,
        approximation: wave.approximation,
        clamp: false,
        parameter: plan.parameter,
    };
    let (sources, result) = (plan.source_rows, plan.staged_result_row);
    (kernel, Call { env, sources, result, mask, lanes: wave.exec() })
}

#[inline(always)]
fn compute(wave: &mut Wave, instruction: &Instruction, wide: Option<WideVectors>) -> Computed {
    let plan = &instruction.plan;
    let (kernel, mut call) = prepare(wave, instruction);
    let flushes = wave.mode.departs_in(plan.denormal_bits);
    if plan.modified != 0 || flushes {
        stage_sources(wave, instruction, &mut call);
    }
    let direct = plan.direct_result_row.filter(|_| call.lanes == ALL_LANES && !flushes);
    call.result = direct.unwrap_or(call.result);

    call.env.clamp = instruction.clamp && !instruction.result.ty.is_float();
    let is_ordinary = !wave.mode.departs_in(plan.arithmetic_bits) && !call.env.clamp;
    let mask = kernel.run(&mut wave.rows, &call, wide.filter(|_| is_ordinary));
    Computed {
        lanes: call.lanes,
        mask,
        is_staged: direct.is_none() && instruction.result.is_present(),
    }
}

#[inline(always)]
fn stage_sources(wave: &mut Wave, instruction: &Instruction, call: &mut Call) {
    let plan = &instruction.plan;
    for (slot, source) in instruction.sources[..3].iter().enumerate() {
        let flushes =
            wave.mode.departs_in(plan.denormal_bits & Mode::source_denormal_bit(source.ty));
        if plan.modified >> slot & 1 == 0 && !flushes {
            continue;
        }
        call.sources[slot] = staging_row(slot);
        let first = usize::from(staging_row(slot));
        for word in 0..source.dwords {
            wave.rows[first + usize::from(word)] = match source.place {
                Place::Vector => *wave.vgpr(source.index + word),
                _ => Row::splat((wave.scalar(source) >> (32 * word)) as u32),
            };
        }
        let rows = &mut wave.rows[first..][..source.dwords.into()];
        if let (0, Some(dpp)) = (slot, &instruction.dpp) {
            call.lanes = cross_lane::apply_dpp(dpp, &mut rows[0], call.lanes);
        }
        modifiers::apply_to_source(source, rows);
        if flushes {
            modifiers::flush(source.ty, rows);
        }
    }
}

#[inline(always)]
fn write_back(wave: &mut Wave, instruction: &Instruction, computed: Computed) -> Outcome {
    let Instruction { result, plan, .. } = instruction;
    if computed.is_staged {
        let (staging, vgprs) = wave.rows.split_at_mut(STAGING_ROWS);
        let rows = &mut staging[plan.staged_result_row.into()..][..result.dwords.into()];
        if result.ty.is_float() && (instruction.clamp || instruction.omod != 0) {
            modifiers::apply_to_result(instruction, wave.mode, rows)?;
        }
        if wave.mode.departs_in(plan.denormal_bits & Mode::result_denormal_bit(result.ty)) {
            modifiers::flush(result.ty, rows);
        }
        let shift = 16 * u32::from(result.high);
        let bits = if result.ty.is_half() { 0xffff << shift } else { u32::MAX };
        for (register, row) in vgprs[result.index.into()..].iter_mut().zip(rows) {
            register.merge_bits(&Row::from_fn(|lane| row[lane] << shift), computed.lanes, bits);
        }
    }
    wave.set_scalar(&instruction.mask_result, (computed.mask & computed.lanes).into());
    Ok(())
}
