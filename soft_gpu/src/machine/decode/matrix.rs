//! The fields of WMMA and MFMA, whose operands are matrices of several registers each.

use super::{Refusal, Words, bit, field};
use crate::machine::exec::ACCUMULATOR_DWORDS;
use crate::machine::isa::{Action, Instruction, Operand, Place, Type};

pub fn product(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    let (first, second) = (words.get(0)?, words.get(1)?);
    let ([factor_dwords, sum_dwords], blocks) = match instruction.action {
        Action::Product(product) => (product.dwords(), product.blocks()),
        _ => ([instruction.parameter, ACCUMULATOR_DWORDS], 1),
    };
    let types = &instruction.opcode.operation.sources;
    instruction.result = words.vectors(field(first, 7, 0), sum_dwords, types[2])?;
    for (slot, dwords) in [factor_dwords, factor_dwords, sum_dwords].into_iter().enumerate() {
        let named = words.source(second >> (9 * slot) & 0x1ff, types[slot])?;
        instruction.sources[slot] = match named.place {
            Place::Vector => words.vectors(named.index.into(), dwords, named.ty)?,
            Place::Inline if slot == 2 => Operand { dwords, ..named },
            _ => return Err("a scalar as a matrix".into()),
        };
    }
    match words.processor.is_gfx9() {
        true => add_mfma_modifiers(instruction, [first, second], blocks),
        false => add_wmma_modifiers(instruction, [first, second]),
    }
}

fn add_mfma_modifiers(
    instruction: &mut Instruction,
    [first, second]: [u32; 2],
    blocks: usize,
) -> Result<(), Refusal> {
    let Instruction { result, sources: [a, b, c, _], broadcasts, .. } = instruction;
    [a.is_agpr, b.is_agpr] = [27, 28].map(|at| bit(second, at));
    [c.is_agpr, result.is_agpr] = [bit(first, 15); 2];
    *broadcasts =
        [field(first, 10, 8), field(first, 14, 11), field(second, 31, 29)].map(|it| it as u8);
    let [cbsz, abid, _] = *broadcasts;
    if 1 << cbsz > blocks || abid >> cbsz != 0 || c.ty == Type::F64 && *broadcasts != [0; 3] {
        return Err("a broadcast that the shape does not have".into());
    }
    Ok(())
}

/// Refuses what the manual does not allow the operands.
fn add_wmma_modifiers(
    instruction: &mut Instruction,
    [first, second]: [u32; 2],
) -> Result<(), Refusal> {
    let select_second = field(second, 28, 27) | field(first, 14, 14) << 2;
    for (slot, source) in (0..3).zip(&mut instruction.sources) {
        (source.high, source.second_high) = (bit(first, 11 + slot), bit(select_second, slot));
        (source.neg, source.second_neg) = (bit(second, 29 + slot), bit(first, 8 + slot));
    }
    instruction.clamp = bit(first, 15);
    let [a, b, c, _] = instruction.sources;
    let is_integer = c.ty == Type::I32;
    // Only gfx11 leaves half of each register of a 16-bit sum unused.
    let picks_half = c.ty.is_pair() && !matches!(instruction.action, Action::Product(_));
    if a.high || b.high || c.high && !picks_half || select_second != 7 {
        return Err("op_sel of a whole matrix".into());
    }
    if is_integer && (a.second_neg || b.second_neg || c.second_neg || c.neg) {
        return Err("abs or neg of an integer".into());
    }
    if !is_integer && !a.ty.is_pair() && (a.neg || b.neg || a.second_neg || b.second_neg) {
        return Err("neg of an 8-bit float".into());
    }
    if instruction.clamp && !is_integer {
        return Err("clamp".into());
    }
    Ok(())
}
