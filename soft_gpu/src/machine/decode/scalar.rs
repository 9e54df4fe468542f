//! The fields of the scalar ALU and program-control formats.

use super::operand::{scalar, source, vcc};
use super::{Refusal, Words, field};
use crate::machine::isa::{Form, Format, Instruction, Operand, Type};

/// SOP1, SOP2 and SOPC.
pub fn alu(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    let word = words.get(0)?;
    let opcode = instruction.opcode;
    if let Some(ty) = opcode.operation.result {
        instruction.result = scalar(field(word, 22, 16), ty)?;
    }
    let codes = [field(word, 7, 0), field(word, 15, 8)];
    for (slot, (&ty, code)) in opcode.operation.sources.iter().zip(codes).enumerate() {
        instruction.sources[slot] = match opcode.form {
            Form::ImmediateFirst => Operand::immediate(code, ty),
            _ => source(code, ty, words)?,
        };
    }
    Ok(())
}

/// SOPK and SOPP, which hold a 16-bit number.
pub fn with_immediate(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    let word = words.get(0)?;
    let opcode = instruction.opcode;
    let register = |ty| scalar(field(word, 22, 16), ty);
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
        (Form::ImplicitVcc, &[a, ..]) => [number(a), vcc().implicit()],
        (Form::ImmediateFirst, &[a, b, ..]) => [number(a), register(b)?],
        (Form::LiteralAt(_), &[a, b, ..]) => [number(a), Operand::immediate(words.extension()?, b)],
        (Form::Accumulate, &[a, b, ..]) => [register(a)?.implicit(), number(b)],
        (_, &[a, b, ..]) => [register(a)?, number(b)],
    };
    instruction.sources[..2].copy_from_slice(&sources);
    Ok(())
}
