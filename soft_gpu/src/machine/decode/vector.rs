//! The fields of the vector ALU formats.

use super::modifier::{self, take_dpp};
use super::operand::FIRST_VGPR_CODE;
use super::{Refusal, Words, bit, field, opcode};
use crate::machine::Processor;
use crate::machine::isa::{
    Action, EXEC, Form, Format, Instruction, M0, Operand, Place, Second, Trait, Type, VCC,
};

/// VOP1, VOP2 and VOPC.
pub fn short(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    let word = words.get(0)?;
    let (result, second) = (field(word, 24, 17), field(word, 16, 9));
    if field(word, 8, 0) == modifier::SDWA && words.processor <= Processor::Gfx1030 {
        let codes = modifier::sdwa_sources(instruction, second, words)?;
        fill_short(instruction, result, codes, words)?;
        modifier::apply_sdwa(instruction, words)?;
    } else {
        let first = take_dpp(instruction, field(word, 8, 0), words)?;
        fill_short(instruction, result, [first, FIRST_VGPR_CODE + second], words)?;
    }
    if field(word, 8, 0) == modifier::DPP16 {
        let extension = words.extension()?;
        for (operand, at) in instruction.sources.iter_mut().zip([20, 22]) {
            (operand.neg, operand.abs) = (bit(extension, at), bit(extension, at + 1));
        }
    }
    choose_files(instruction)?;
    if instruction.opcode.form == Form::PackedAccumulate {
        // With no `op_sel_hi` to choose, a constant serves both halves.
        let first = &mut instruction.sources[0];
        first.second_high = first.place != Place::Inline;
        first.second_neg = first.neg;
        instruction.sources[1].second_neg = instruction.sources[1].neg;
        add_upper_half(instruction);
    }
    check_modifiers(instruction)
}

/// VOPD: two short instructions, issued together.
pub fn dual(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    let (x, y) = (words.get(0)?, words.get(1)?);
    let codes = |word| [field(word, 8, 0), FIRST_VGPR_CODE + field(word, 16, 9)];
    let x_result = field(y, 31, 24);
    fill_short(instruction, x_result, codes(x), words)?;

    let opcode = opcode(words.processor, Format::Vopd, field(x, 21, 17))?;
    let mut second = Instruction::new(words.processor, Format::Vopd, opcode);
    fill_short(&mut second, field(y, 23, 17) << 1 | !x_result & 1, codes(y), words)?;
    instruction.second = Some(Second::DualIssue(Box::new(second)));
    Ok(())
}

fn fill_short(
    instruction: &mut Instruction,
    result: u32,
    codes: [u32; 2],
    words: &mut Words,
) -> Result<(), Refusal> {
    let form = instruction.opcode.form;
    // From gfx11 on, the top bit of a 16-bit operand's register number picks the half.
    let has_halves = words.processor >= Processor::Gfx1100 && form != Form::PackedAccumulate;
    let split = |operand: Operand| match operand.place {
        Place::Vector if operand.ty.is_half() && has_halves => {
            Operand { index: operand.index & 127, high: operand.index > 127, ..operand }
        }
        _ => operand,
    };
    fill_results(instruction, result, VCC.into(), words)?;
    instruction.result = split(instruction.result);

    let mut codes = codes.into_iter();
    for (slot, &ty) in instruction.opcode.operation.sources.iter().enumerate() {
        instruction.sources[slot] = match implied_source(instruction, slot, words) {
            Some(operand) => operand,
            None if ty == Type::Mask => words.vcc(),
            None if form == Form::LiteralAt(slot) => Operand::immediate(words.extension()?, ty),
            None => split(words.source(codes.next().expect("two source fields"), ty)?),
        };
    }
    Ok(())
}

/// VOP3, and its variant with a second, scalar destination.
pub fn long(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    let (first, second) = (words.get(0)?, words.get(1)?);
    let operation = instruction.opcode.operation;
    let has_two_results = operation.yields_mask && operation.result.is_some();
    let mask_code = if has_two_results { field(first, 14, 8) } else { field(first, 7, 0) };
    fill_results(instruction, field(first, 7, 0), mask_code, words)?;
    instruction.clamp = bit(first, 15);
    instruction.omod = field(second, 28, 27) as u8;

    let (abs, mut select) = match has_two_results {
        true => (0, 0),
        false => (field(first, 10, 8), field(first, 14, 11)),
    };
    if instruction.opcode.form == Form::Permute {
        instruction.parameter = select as u8 & 3;
        select &= !3;
    }
    instruction.result.high = bit(select, 3);
    fill_long_sources(instruction, words, |slot, ty| {
        let (high, abs, neg) = (bit(select, slot), bit(abs, slot), bit(second, 29 + slot));
        Operand { high, abs, neg, ..Operand::new(Place::Absent, 0, ty) }
    })?;
    check_modifiers(instruction)
}

/// VOP3P.
pub fn packed(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    let (first, second) = (words.get(0)?, words.get(1)?);
    let form = instruction.opcode.form;
    fill_results(instruction, field(first, 7, 0), VCC.into(), words)?;
    instruction.clamp = bit(first, 15);

    let select_second = field(second, 28, 27) | field(first, 14, 14) << 2;
    let mut negate = field(second, 31, 29);
    match form {
        Form::Mixed { high } => {
            instruction.result.high = high;
            instruction.parameter = select_second as u8;
        }
        Form::SignSelect => {
            instruction.parameter = negate as u8 & 3;
            negate &= !3;
        }
        _ => {}
    }
    fill_long_sources(instruction, words, |slot, ty| {
        let (high, neg) = (bit(first, 11 + slot), bit(negate, slot));
        let (second_high, second_neg) = (bit(select_second, slot), bit(first, 8 + slot));
        let of_type = |ty| Operand { high, neg, ..Operand::new(Place::Absent, 0, ty) };
        match form {
            Form::Mixed { .. } if second_high => Operand { abs: second_neg, ..of_type(Type::F16) },
            Form::Mixed { .. } => Operand { abs: second_neg, ..of_type(Type::F32) },
            _ => Operand { second_high, second_neg, ..of_type(ty) },
        }
    })?;
    match form {
        Form::Packed => add_upper_half(instruction),
        Form::PackedWords | Form::PickedWords => return widen_to_pairs(instruction, words),
        _ => choose_files(instruction)?,
    }
    check_modifiers(instruction)
}

/// Gives the operands of an operation on two 32-bit values their second registers.
fn widen_to_pairs(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    let is_move = instruction.opcode.form == Form::PickedWords;
    if is_move {
        let (first, second) = (words.get(0)?, words.get(1)?);
        let picks = Operand {
            high: bit(first, 12),
            second_high: bit(second, 28),
            ..words.source(field(second, 17, 9), Type::B32)?
        };
        instruction.sources[1] = picks;
        if instruction.clamp || second >> 29 != 0 || field(first, 10, 8) != 0 {
            return Err("a modifier".into());
        }
    }
    for operand in [&mut instruction.result].into_iter().chain(&mut instruction.sources) {
        let code = operand.index.into();
        match operand.place {
            Place::Vector => operand.dwords = words.vectors(code, 2, operand.ty)?.dwords,
            Place::Scalar if operand.index == M0 => return Err("M0 as a pair".into()),
            Place::Scalar => operand.dwords = words.scalars(code, 2, operand.ty)?.dwords,
            Place::Absent => {}
            Place::Inline if operand.value == 0 => {}
            Place::Inline if !operand.high && (is_move || !operand.second_high) => {}
            _ => return Err("the upper word of a constant".into()),
        }
    }
    Ok(())
}

/// Moves operands to the accumulation registers, as the opcode's form says.
fn choose_files(instruction: &mut Instruction) -> Result<(), Refusal> {
    if let Form::Agprs { result, source } = instruction.opcode.form {
        if source && instruction.sources[0].place != Place::Vector {
            return Err("a scalar as an accumulation register".into());
        }
        (instruction.result.is_agpr, instruction.sources[0].is_agpr) = (result, source);
    }
    Ok(())
}

/// Reads the three source fields of a 64-bit format. `modifiers` gives each its type and modifiers.
fn fill_long_sources(
    instruction: &mut Instruction,
    words: &mut Words,
    modifiers: impl Fn(u32, Type) -> Operand,
) -> Result<(), Refusal> {
    let word = words.get(1)?;
    let first = take_dpp(instruction, field(word, 8, 0), words)?;
    let codes = [first, field(word, 17, 9), field(word, 26, 18)];
    for (slot, &ty) in instruction.opcode.operation.sources.iter().enumerate() {
        instruction.sources[slot] = match implied_source(instruction, slot, words) {
            Some(operand) => operand,
            None => {
                let modified = modifiers(slot as u32, ty);
                let Operand { value, place, index, dwords, .. } =
                    words.source(codes[slot], modified.ty)?;
                if place == Place::Literal && instruction.dpp.is_some() {
                    return Err("a literal together with DPP".into());
                }
                Operand { value, place, index, dwords, ..modified }
            }
        };
    }
    Ok(())
}

fn fill_results(
    instruction: &mut Instruction,
    code: u32,
    mask_code: u32,
    words: &Words,
) -> Result<(), Refusal> {
    let opcode = instruction.opcode;
    instruction.result = match opcode.operation.result {
        Some(ty) if opcode.form == Form::ScalarResult => words.scalar(code, ty)?,
        Some(ty) => words.vector(code, ty)?,
        None => Operand::default(),
    };
    if opcode.form == Form::WritesExec {
        instruction.mask_result = Operand::new(Place::Scalar, EXEC, Type::Mask).implicit();
    } else if opcode.operation.yields_mask {
        instruction.mask_result = words.scalar(mask_code, Type::Mask)?;
    }
    Ok(())
}

fn implied_source(instruction: &Instruction, slot: usize, words: &Words) -> Option<Operand> {
    let opcode = instruction.opcode;
    let is_last = slot + 1 == opcode.operation.sources.len();
    match opcode.form {
        Form::Accumulate | Form::PackedAccumulate if is_last => Some(instruction.result.implicit()),
        Form::ImplicitVcc if is_last => Some(words.vcc().implicit()),
        _ => None,
    }
}

fn add_upper_half(instruction: &mut Instruction) {
    let mut upper = instruction.clone();
    upper.result.high = true;
    for source in &mut upper.sources {
        (source.high, source.neg) = (source.second_high, source.second_neg);
    }
    instruction.second = Some(Second::UpperHalf(Box::new(upper)));
}

/// Refuses modifiers to which the executor gives no meaning.
fn check_modifiers(instruction: &Instruction) -> Result<(), Refusal> {
    let (opcode, result) = (instruction.opcode, instruction.result.ty);
    let is_packed = matches!(opcode.form, Form::Packed | Form::PackedAccumulate);
    for operand in instruction.operands() {
        let ty = operand.ty;
        if (operand.abs || operand.neg || operand.second_neg) && !ty.is_float() && !ty.is_pair() {
            return Err("abs or neg of an integer".into());
        }
        let has_halves = ty.is_pair() || is_packed;
        let picks_second = operand.is_present() && !operand.second_high;
        if operand.high && !ty.is_half() && !has_halves || picks_second && !has_halves {
            return Err("op_sel of a whole register".into());
        }
        if ty.is_pair() && instruction.format != Format::Vop3p && (operand.abs || operand.neg) {
            return Err("abs or neg of a pair".into());
        }
    }
    let is_scalar =
        opcode.form == Form::ScalarResult && matches!(instruction.action, Action::Lanes(_));
    if is_scalar && instruction.sources[0].place == Place::Vector {
        return Err("a vector register as a scalar".into());
    }
    if instruction.clamp && !result.is_float() && !opcode.operation.has(Trait::Saturates) {
        return Err("clamp".into());
    }
    if instruction.omod != 0 && !result.is_float() {
        return Err("an output modifier".into());
    }
    Ok(())
}
