//! The word after a vector instruction that says which lanes (DPP) or bits (SDWA) it works on.

use super::operand::FIRST_VGPR_CODE;
use super::{Refusal, Words, bit, field};
use crate::machine::Processor;
use crate::machine::isa::{
    Action, Dpp, DppPattern, Form, Format, Instruction, Sdwa, Select, Type, Unused,
};

/// What the first source's field holds to announce each.
const DPP8: u32 = 233;
const DPP8_FETCH_INACTIVE: u32 = 234;
pub const SDWA: u32 = 249;
pub const DPP16: u32 = 250;

/// If `code` announces DPP, reads the modifier. Gives the first source's real code.
pub fn take_dpp(
    instruction: &mut Instruction,
    code: u32,
    words: &mut Words,
) -> Result<u32, Refusal> {
    let processor = words.processor;
    let is_dpp =
        code == DPP16 || [DPP8, DPP8_FETCH_INACTIVE].contains(&code) && !processor.is_gfx9();
    if !is_dpp || words.fixed > 1 && processor < Processor::Gfx1100 {
        return Ok(code);
    }
    let word = words.extension()?;
    let operation = instruction.opcode.operation;
    if !matches!(operation.action, Action::Lanes(_))
        || matches!(instruction.opcode.form, Form::LiteralAt(_) | Form::Agprs { .. })
        || operation.sources[0].dwords() > 1
            && !(processor.is_cdna() && field(word, 16, 12) == 0x15)
    {
        return Err("DPP".into());
    }
    instruction.dpp = Some(match code {
        DPP16 => Dpp {
            pattern: row_pattern(processor, field(word, 16, 8))?,
            row_mask: field(word, 31, 28) as u8,
            bank_mask: field(word, 27, 24) as u8,
            bound_control: bit(word, 19),
            fetch_inactive: bit(word, 18) && !processor.is_gfx9(),
        },
        _ => Dpp {
            pattern: DppPattern::Octet(word >> 8),
            row_mask: 0xf,
            bank_mask: 0xf,
            bound_control: true,
            fetch_inactive: code == DPP8_FETCH_INACTIVE,
        },
    });
    Ok(FIRST_VGPR_CODE + field(word, 7, 0))
}

fn row_pattern(processor: Processor, control: u32) -> Result<DppPattern, Refusal> {
    let low = control as u8 & 15;
    Ok(match control {
        0x000..=0x0ff => DppPattern::Quad(control as u8),
        0x101..=0x10f => DppPattern::ShiftLeft(low),
        0x111..=0x11f => DppPattern::ShiftRight(low),
        0x121..=0x12f => DppPattern::RotateRight(low),
        0x140 => DppPattern::Mirror,
        0x141 => DppPattern::HalfMirror,
        0x150..=0x15f if processor > Processor::Gfx906 => DppPattern::Share(low),
        0x160..=0x16f if !processor.is_gfx9() => DppPattern::Xor(low),
        0x130 if processor.is_gfx9() => DppPattern::WaveShiftLeft,
        0x134 if processor.is_gfx9() => DppPattern::WaveRotateLeft,
        0x138 if processor.is_gfx9() => DppPattern::WaveShiftRight,
        0x13c if processor.is_gfx9() => DppPattern::WaveRotateRight,
        0x142 if processor.is_gfx9() => DppPattern::Broadcast15,
        0x143 if processor.is_gfx9() => DppPattern::Broadcast31,
        _ => return Err(format!("DPP control {control:#x}")),
    })
}

/// The operand codes of an SDWA instruction's sources. `second` is the instruction's own field.
pub fn sdwa_sources(
    instruction: &Instruction,
    second: u32,
    words: &mut Words,
) -> Result<[u32; 2], Refusal> {
    let (word, operation) = (words.extension()?, instruction.opcode.operation);
    let is_plain =
        matches!(instruction.opcode.form, Form::Usual | Form::WritesExec | Form::AlsoWritesExec);
    let is_narrow = operation.sources.iter().chain(&operation.result).all(|ty| ty.dwords() == 1);
    let codes = [(field(word, 7, 0), bit(word, 23)), (second, bit(word, 31))]
        .map(|(code, is_scalar)| if is_scalar { code } else { FIRST_VGPR_CODE + code });
    if !matches!(operation.action, Action::Lanes(_))
        || !is_plain
        || !is_narrow
        || codes.contains(&255)
    {
        return Err("SDWA".into());
    }
    Ok(codes)
}

pub fn apply_sdwa(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    const WHOLE: Select = Select { shift: 0, bits: 32, sign_extends: false };
    let word = words.extension()?;
    let select = |at: u32, sign_extends| match field(word, at + 2, at) as u8 {
        byte @ 0..4 => Ok(Select { shift: 8 * byte, bits: 8, sign_extends }),
        half @ 4..6 => Ok(Select { shift: 16 * (half - 4), bits: 16, sign_extends }),
        6 => Ok(Select { sign_extends, ..WHOLE }),
        _ => Err("SDWA selector 7".to_owned()),
    };
    let mut sdwa = Sdwa { sources: [WHOLE; 2], result: WHOLE, unused: Unused::Cleared };
    let sources = instruction.sources.iter_mut().zip(&mut sdwa.sources).zip([16, 24]);
    for ((operand, picked), at) in sources.filter(|((operand, _), _)| operand.is_present()) {
        *picked = select(at, bit(word, at + 3))?;
        (operand.neg, operand.abs) = (bit(word, at + 4), bit(word, at + 5));
    }
    if instruction.format != Format::Vopc {
        let unused = [Unused::Cleared, Unused::SignExtended, Unused::Kept];
        sdwa.unused = *unused.get(field(word, 12, 11) as usize).ok_or("SDWA's fourth padding")?;
        sdwa.result = select(8, false)?;
        (instruction.clamp, instruction.omod) = (bit(word, 13), field(word, 15, 14) as u8);
    } else if bit(word, 15) && instruction.opcode.form != Form::WritesExec {
        instruction.mask_result = words.scalar(field(word, 14, 8), Type::Mask)?;
    }
    instruction.sdwa = Some(sdwa);
    Ok(())
}
