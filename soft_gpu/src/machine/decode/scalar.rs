//! The fields of the scalar ALU and program-control formats.

use super::{Refusal, Words, field};
use crate::machine::isa::{Form, Format, Instruction, Operand, Place, Type};

/// SOP1, SOP2 and SOPC.
pub fn alu(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    let word = words.get(0)?;
    let opcode = instruction.opcode;
    if let Some(ty) = opcode.operation.result {
        instruction.result = words.scalar(field(word, 22, 16), ty)?;
    }
    if opcode.operation.yields_mask {
        instruction.mask_result = Operand::new(Place::Scc, 0, Type::Mask).implicit();
    }
    let mut codes = [field(word, 7, 0), field(word, 15, 8)].into_iter();
    for (slot, &ty) in opcode.operation.sources.iter().enumerate() {
        let mut code = || codes.next().expect("two source fields");
        instruction.sources[slot] = match (opcode.form, slot) {
            (Form::ImmediateFirst, 0) | (Form::ImmediateSecond, 1) => {
                Operand::immediate(code(), ty)
            }
            (Form::Accumulate, 2) => instruction.result.implicit(),
            (Form::LiteralAt(at), _) if at == slot => Operand::immediate(words.extension()?, ty),
            _ => words.source(code(), ty)?,
        };
    }
    if opcode.form == Form::InlineOnly && instruction.sources[0].place != Place::Inline {
        return Err("a register or a literal".into());
    }
    Ok(())
}

/// SOPK and SOPP, which hold a 16-bit number.
pub fn with_immediate(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    let word = words.get(0)?;
    let opcode = instruction.opcode;
    let register = |ty| words.scalar(field(word, 22, 16), ty);
    let number = |ty| match ty {
        Type::I32 => Operand::immediate(word as i16 as u32, ty),
        _ => Operand::immediate(field(word, 15, 0), ty),
    };
    if let Some(ty) = opcode.operation.result {
        instruction.result = register(ty)?;
    }
    let sources = match (opcode.form, opcode.operation.sources.as_slice()) {
        (_, []) if instruction.format == Format::Sopp && word as u16 != 0 => {
            return Err("an operand".into());
        }
        (_, []) => return Ok(()),
        (_, &[a]) => [number(a), Operand::default()],
        (Form::ImplicitVcc, &[a, ..]) => [number(a), words.vcc().implicit()],
        (Form::ImmediateFirst, &[a, b, ..]) => [number(a), register(b)?],
        (Form::LiteralAt(_), &[a, b, ..]) => [number(a), Operand::immediate(words.extension()?, b)],
        (Form::Accumulate, &[a, b, ..]) => [register(a)?.implicit(), number(b)],
        (_, &[a, b, ..]) => [register(a)?, number(b)],
    };
    instruction.sources[..2].copy_from_slice(&sources);
    Ok(())
}
