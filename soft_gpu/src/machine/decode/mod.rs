//! Machine words to [`Instruction`]s. Whatever is not understood is refused by name.

mod cdna;
mod gfx10;
mod gfx11;
mod gfx12;
mod gfx9;
mod matrix;
mod memory;
mod modifier;
mod operand;
mod scalar;
mod table;
mod vector;

use std::sync::OnceLock;

use super::isa::{Format, Instruction, Opcode};
use super::{Class, Processor};
use table::Table;

/// The name of the opcode, modifier or operand that stopped decoding.
pub(super) type Refusal = String;

/// The bits `high` down to `low` of `word`.
fn field(word: u32, high: u32, low: u32) -> u32 {
    word >> low & u32::MAX >> (31 - (high - low))
}

fn bit(word: u32, index: u32) -> bool {
    word >> index & 1 == 1
}

/// The words of one instruction, and how many of them it has turned out to have.
struct Words<'a> {
    processor: Processor,
    code: &'a [u32],
    /// The length without the word that a literal or a DPP modifier adds.
    fixed: usize,
    extended: bool,
}

impl Words<'_> {
    fn get(&self, index: usize) -> Result<u32, Refusal> {
        self.code.get(index).copied().ok_or_else(|| "an instruction that is cut short".into())
    }

    fn extension(&mut self) -> Result<u32, Refusal> {
        self.extended = true;
        self.get(self.fixed)
    }
}

/// Decodes the instruction that starts `code`, which lies at `address`. Also gives its length in
/// words, which for a refused instruction may be too small.
pub(super) fn decode(
    processor: Processor,
    code: &[u32],
    address: u64,
) -> (Result<Instruction, Refusal>, usize) {
    let fixed = match code[0] >> 26 {
        0b110001 | 0b111011 if processor == Processor::Gfx1201 => 3,
        0b110000.. => 2,
        _ => 1,
    };
    let mut words = Words { processor, code, fixed, extended: false };
    let decoded = decode_fields(&mut words);
    let length = (fixed + usize::from(words.extended)).min(code.len());
    let end = address + 4 * length as u64;
    (decoded.map(|instruction| Instruction { end, ..instruction }), length)
}

fn decode_fields(words: &mut Words) -> Result<Instruction, Refusal> {
    let processor = words.processor;
    let (format, code) = classify(processor, words.get(0)?)?;
    let mut instruction = Instruction::new(processor, format, opcode(processor, format, code)?);
    let fill = match format {
        Format::Sop1 | Format::Sop2 | Format::Sopc => scalar::alu,
        Format::Sopk | Format::Sopp => scalar::with_immediate,
        Format::Smem => memory::scalar,
        Format::Vop1 | Format::Vop2 | Format::Vopc => vector::short,
        Format::Vop3 => vector::long,
        Format::Vop3p if instruction.class == Class::Matrix => matrix::product,
        Format::Vop3p => vector::packed,
        Format::Vopd => vector::dual,
        Format::Ds => memory::lds,
        Format::Flat | Format::Scratch | Format::Global => memory::flat,
        Format::Mubuf => memory::buffer,
    };
    match fill(&mut instruction, words) {
        Ok(()) => Ok(instruction),
        Err(what) => Err(format!("{what} on {}", instruction.opcode.mnemonic)),
    }
}

/// The format and opcode number in an instruction's first word. Every family has the same formats
/// of one word.
fn classify(processor: Processor, word: u32) -> Result<(Format, u32), Refusal> {
    let (format, high, low) = match word >> 23 {
        0x000..=0x0f7 => (Format::Vop2, 30, 25),
        0x0f8..=0x0fb => (Format::Vopc, 24, 17),
        0x0fc..=0x0ff => (Format::Vop1, 16, 9),
        0x100..=0x15f => (Format::Sop2, 29, 23),
        0x160..=0x17c => (Format::Sopk, 27, 23),
        0x17d => (Format::Sop1, 15, 8),
        0x17e => (Format::Sopc, 22, 16),
        0x17f => (Format::Sopp, 22, 16),
        0x1e0..=0x1e7 if processor < Processor::Gfx1201 => {
            return Err("an image instruction".into());
        }
        _ => (family(processor).long_format)(word)
            .ok_or_else(|| format!("the instruction format {:#08b}", word >> 26))?,
    };
    Ok((format, field(word, high, low)))
}

/// How a family of processors encodes its instructions.
struct Family {
    /// The format of an instruction of several words, and the bits of the first that hold its opcode.
    long_format: fn(u32) -> Option<(Format, u32, u32)>,
    opcodes: fn(Processor) -> Table,
    memory: memory::Fields,
}

fn family(processor: Processor) -> &'static Family {
    match processor {
        Processor::Gfx900 | Processor::Gfx906 | Processor::Gfx90a | Processor::Gfx942 => {
            &gfx9::FAMILY
        }
        Processor::Gfx1030 => &gfx10::FAMILY,
        Processor::Gfx1100 | Processor::Gfx1151 => &gfx11::FAMILY,
        Processor::Gfx1201 => &gfx12::FAMILY,
    }
}

/// The flat format that a two-bit field names, with the same opcode bits as all of them.
fn flat_format(segment: u32, high: u32, low: u32) -> Option<(Format, u32, u32)> {
    Some((*[Format::Flat, Format::Scratch, Format::Global].get(segment as usize)?, high, low))
}

fn table(processor: Processor) -> &'static Table {
    static TABLES: [OnceLock<Table>; Processor::ALL.len()] = [const { OnceLock::new() }; _];
    TABLES[processor as usize].get_or_init(|| (family(processor).opcodes)(processor))
}

fn opcode(processor: Processor, format: Format, code: u32) -> Result<&'static Opcode, Refusal> {
    let name = || format!("{format:?}").to_uppercase();
    table(processor).0.get(&(format, code)).ok_or_else(|| format!("{} opcode {code}", name()))
}

/// The mnemonic of every opcode in the processor's tables.
pub fn mnemonics(processor: Processor) -> impl Iterator<Item = &'static str> {
    table(processor).0.values().map(|opcode| opcode.mnemonic.as_str())
}
