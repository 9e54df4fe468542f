//! The fields of the scalar memory, LDS, flat and buffer formats.

use super::{Refusal, Words, family};
use crate::machine::Processor;
use crate::machine::exec::{Direction, Transfer};
use crate::machine::isa::{Action, EXEC, Form, Format, Instruction, M0, Operand, Place, Type};

/// Where a family keeps the fields that differ between families. A number is a field's lowest
/// bit, counted over all the instruction's words, and a pair is that and its width.
pub struct Fields {
    pub scalar_offset_width: u32,
    pub scalar_policy: Policy,
    pub gds: u32,
    pub flat: VectorFields,
    /// The scalar base of a flat instruction, and the code with which it has none.
    pub base: (u32, u32),
    /// Says that a scratch instruction has a vector address.
    pub scratch_has_address: u32,
    pub buffer: VectorFields,
    /// A buffer's descriptor, and how many registers one step of that field is.
    pub descriptor: ((u32, u32), u32),
    pub buffer_scalar_offset: (u32, u32),
    pub buffer_has_address: u32,
    /// `tfe`, `idxen` and `lds`.
    pub buffer_refused: &'static [u32],
}

pub struct VectorFields {
    pub offset: (u32, u32),
    pub policy: Policy,
    pub address: u32,
    pub data: u32,
    pub result: u32,
}

/// Where each bit of [`Instruction::cache_policy`] is, if the format has it.
pub type Policy = &'static [Option<u32>];

/// On CDNA, the bit that puts a vector memory instruction's data in accumulation registers.
const AGPR_BIT: u32 = 55;

/// All the words of an instruction.
#[derive(Clone, Copy)]
struct Bits(u128);

impl Bits {
    fn of(words: &Words) -> Result<(Self, &'static Fields), Refusal> {
        let word = |index| words.get(index).map(|word| u128::from(word) << (32 * index));
        let bits = (0..words.fixed).map(word).sum::<Result<_, _>>()?;
        Ok((Self(bits), &family(words.processor).memory))
    }

    fn field(self, (at, width): (u32, u32)) -> u32 {
        (self.0 >> at) as u32 & u32::MAX >> (32 - width)
    }

    fn signed(self, (at, width): (u32, u32)) -> i32 {
        (self.field((at, width)) << (32 - width)) as i32 >> (32 - width)
    }

    fn has(self, at: u32) -> bool {
        self.0 >> at & 1 == 1
    }

    fn policy(self, places: Policy) -> u8 {
        let bits = places.iter().rev().map(|place| place.is_some_and(|at| self.has(at)));
        bits.fold(0, |policy, bit| policy << 1 | u8::from(bit))
    }

    fn registers(self, at: u32, dwords: u8, words: &Words) -> Result<Operand, Refusal> {
        words.vectors(self.field((at, 8)), dwords, Type::B32)
    }
}

pub fn scalar(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    let (bits, fields) = Bits::of(words)?;
    let Some(ty) = instruction.opcode.operation.result else { return Ok(()) };
    let bytes = instruction.parameter;
    let dwords = if bytes == 0 { ty.dwords() } else { bytes.div_ceil(4) };
    instruction.result = words.scalars(bits.field((6, 7)), dwords, ty)?;
    if [M0, EXEC, EXEC + 1].contains(&instruction.result.index) {
        return Err("M0 or EXEC as the destination".into());
    }
    if bytes == 0 {
        return Ok(());
    }
    instruction.sources[3] = words.scalar(bits.field((0, 6)) * 2, Type::B64)?;
    instruction.cache_policy = bits.policy(fields.scalar_policy);
    // gfx9 has a bit for each kind of offset. With neither, the number's field names a register.
    let [has_register, has_number] = [14, 17].map(|at| !words.processor.is_gfx9() || bits.has(at));
    if has_register || !has_number {
        let code = bits.field((if has_register { 57 } else { 32 }, 7));
        instruction.sources[0] = words.scalar(code, Type::B32)?;
    }
    if has_number {
        instruction.offsets[0] = bits.signed((32, fields.scalar_offset_width));
        instruction.sources[1] = Operand::immediate(instruction.offsets[0] as u32, Type::I32);
    }
    Ok(())
}

/// How many registers each data operand has, and how many the result.
fn widths(transfer: Transfer, returns: bool) -> ([u8; 2], u8) {
    let dwords = transfer.dwords();
    match transfer.direction {
        Direction::Load => ([0, 0], dwords),
        Direction::Store => ([dwords, 0], 0),
        Direction::Atomic(atomic) => {
            ([dwords, dwords * u8::from(atomic.has_two_operands)], dwords * u8::from(returns))
        }
    }
}

/// Puts the data and the result in accumulation registers, if `chosen`.
fn choose_file(instruction: &mut Instruction, chosen: bool) -> Result<(), Refusal> {
    if chosen && !instruction.processor.is_cdna() {
        return Err("tfe or nv".into());
    }
    let Instruction { result, sources: [_, data, second, _], .. } = instruction;
    for operand in [result, data, second] {
        operand.is_agpr = chosen && operand.place == Place::Vector;
    }
    Ok(())
}

pub fn lds(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    let (bits, fields) = Bits::of(words)?;
    if bits.has(fields.gds) {
        return Err("gds".into());
    }
    let opcode = instruction.opcode;
    instruction.offsets[0] = bits.field((0, 16)) as i32;
    let (data, result) = match (instruction.action, opcode.form) {
        (Action::Transfer(transfer), Form::TwoAddresses { stride }) => {
            let unit = u32::from(stride) * u32::from(transfer.bytes);
            instruction.offsets = [0, 8].map(|at| (bits.field((at, 8)) * unit) as i32);
            let ([data, _], result) = widths(transfer, false);
            ([data; 2], 2 * result)
        }
        (Action::Transfer(transfer), form) => widths(transfer, form == Form::Returns),
        _ => ([opcode.operation.sources.len() as u8 - 1, 0], 1),
    };
    instruction.sources[0] = bits.registers(32, 1, words)?;
    instruction.sources[1] = bits.registers(40, data[0], words)?;
    instruction.sources[2] = bits.registers(48, data[1], words)?;
    instruction.result = bits.registers(56, result, words)?;
    choose_file(instruction, words.processor.is_gfx9() && bits.has(25))
}

/// The flat, global and scratch instructions.
pub fn flat(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    let (bits, fields) = Bits::of(words)?;
    let (flat, format, processor) = (&fields.flat, instruction.format, words.processor);
    instruction.cache_policy = bits.policy(flat.policy);
    let Action::Transfer(transfer) = instruction.action else { return Ok(()) };
    instruction.offsets[0] = bits.signed(flat.offset);

    let (at, off) = fields.base;
    let base = bits.field((at, 7));
    // gfx9's flat instructions leave the field zero, and gfx10 has a code for no address at all.
    let has_neither = processor == Processor::Gfx1030 && format == Format::Scratch && base == 0x7f;
    let has_base = base != off && !has_neither && !(format == Format::Flat && processor.is_gfx9());
    let has_scratch_address = match processor.sets_up_scratch() {
        true => bits.has(fields.scratch_has_address),
        false => base == off,
    };
    let is_flagged = processor <= Processor::Gfx1030 && bits.has(fields.scratch_has_address);
    let is_backward = instruction.offsets[0] < 0 && processor < Processor::Gfx1201;
    let (address_dwords, base_type) = match format {
        _ if is_flagged && !(format == Format::Scratch && processor.sets_up_scratch()) => {
            return Err("lds".into());
        }
        Format::Scratch => (u8::from(has_scratch_address), Type::B32),
        Format::Global if has_base => (1, Type::B64),
        Format::Flat if has_base => return Err("a scalar base".into()),
        Format::Flat if is_backward => return Err("a negative offset".into()),
        _ => (2, Type::B64),
    };
    let returning = if processor == Processor::Gfx1201 { 4 } else { 2 };
    let (data, result) = widths(transfer, instruction.cache_policy & returning != 0);
    let all_data = bits.registers(flat.data, data[0] + data[1], words)?;
    let part = |first: u8, dwords| match dwords {
        0 => Operand::default(),
        _ => Operand { index: all_data.index + first, dwords, ..all_data },
    };
    instruction.sources = [
        bits.registers(flat.address, address_dwords, words)?,
        part(0, data[0]),
        part(data[0], data[1]),
        if has_base { words.scalar(base, base_type)? } else { Operand::default() },
    ];
    instruction.result = bits.registers(flat.result, result, words)?;
    choose_file(instruction, processor.is_gfx9() && bits.has(AGPR_BIT))
}

pub fn buffer(instruction: &mut Instruction, words: &mut Words) -> Result<(), Refusal> {
    let (bits, fields) = Bits::of(words)?;
    let buffer = &fields.buffer;
    instruction.cache_policy = bits.policy(buffer.policy);
    let Action::Transfer(transfer) = instruction.action else { return Ok(()) };
    let scalar_offset = bits.field(fields.buffer_scalar_offset);
    if fields.buffer_refused.iter().any(|&at| bits.has(at)) || scalar_offset == 255 {
        return Err("tfe, idxen or a literal".into());
    }
    instruction.offsets[0] = bits.field(buffer.offset) as i32;
    let ([data, _], result) = widths(transfer, false);
    let descriptor =
        words.scalars(bits.field(fields.descriptor.0) * fields.descriptor.1, 4, Type::B32)?;
    if descriptor.place != Place::Scalar {
        return Err("a null descriptor".into());
    }
    instruction.sources = [
        bits.registers(buffer.address, bits.has(fields.buffer_has_address).into(), words)?,
        bits.registers(buffer.data, data, words)?,
        words.source(scalar_offset, Type::B32)?,
        descriptor,
    ];
    instruction.result = bits.registers(buffer.result, result, words)?;
    choose_file(instruction, words.processor.is_gfx9() && bits.has(AGPR_BIT))
}
