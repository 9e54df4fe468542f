//! The matrix units: D = A × B + C on matrices that a whole wave holds, whatever EXEC says.

mod element;
mod repeated;
mod spread;

pub use repeated::ACCUMULATOR_DWORDS;
pub use spread::{Product, lower};

use super::{Outcome, Steps};
use crate::machine::FaultKind;
use crate::machine::isa::{Instruction, Operand, Operation, RegisterRange, Type, VGPR_BASE};
use crate::machine::wave::Wave;

/// The last WMMA of a wave, whose result is not yet fit to be a factor.
#[derive(Default)]
pub struct LatestProduct {
    result: RegisterRange,
    /// How many other vector instructions the wave had executed by then.
    vector_operations: u64,
}

pub fn operations() -> Vec<Operation> {
    [repeated::operations(), spread::operations()].concat()
}

/// A 16-bit constant serves both halves.
#[inline(always)]
fn constant_word(c: &Operand) -> u32 {
    match c.ty {
        Type::F32 | Type::I32 => c.value as u32,
        _ => u32::from(c.value as u16) * 0x1_0001,
    }
}

/// The lowest vector register of `written` that one of `sources` also has.
#[inline(always)]
fn first_shared<const N: usize>(written: &RegisterRange, sources: [&Operand; N]) -> Option<u32> {
    sources.into_iter().map(Operand::registers).find_map(|read| {
        let first = read.start.max(written.start);
        (first < read.end.min(written.end)).then(|| (first - VGPR_BASE).into())
    })
}

/// Adds a step that faults if WMMA's result overlaps A, B or only a part of C.
fn refuse_overlap(instruction: &Instruction, steps: &mut Steps) {
    let Instruction { result, sources: [a, b, c, _], .. } = *instruction;
    let shifted_addend = if c.registers() == result.registers() { Operand::default() } else { c };
    if let Some(register) = first_shared(&result.registers(), [&a, &b, &shifted_addend]) {
        steps.push(move |_, _| Err(FaultKind::MatrixOverlap { register }.into()));
    }
}

/// WMMA's rules for when it may start.
#[inline(always)]
fn check_issue(
    wave: &mut Wave,
    factors: [&Operand; 2],
    result: &Operand,
    earlier_in_passage: u64,
) -> Outcome {
    if wave.exec() == 0 {
        return Err(FaultKind::MatrixWithoutLanes.into());
    }
    let vector_operations = wave.vector_operations_before + earlier_in_passage;
    let this = LatestProduct { result: result.registers(), vector_operations };
    let last = std::mem::replace(&mut wave.latest_product, this);
    match first_shared(&last.result, factors) {
        Some(register) if last.vector_operations == vector_operations => {
            Err(FaultKind::MatrixHazard { register }.into())
        }
        _ => Ok(()),
    }
}
