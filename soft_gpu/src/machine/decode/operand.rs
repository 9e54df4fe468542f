//! Operand codes to operands.

use super::{Refusal, Words};
use crate::machine::Processor;
use crate::machine::float::{F16, Float};
use crate::machine::isa::{EXEC, FLAT_SCRATCH, M0, NULL, Operand, Place, TTMP, Type, VCC};

/// The operand code of v0 in a field that can also name scalars.
pub const FIRST_VGPR_CODE: u32 = 256;

/// Which registers there are, and which codes name them, depends on the processor.
impl Words<'_> {
    /// `dwords` scalar registers from `code` on, or null.
    pub fn scalars(&self, code: u32, dwords: u8, ty: Type) -> Result<Operand, Refusal> {
        let processor = self.processor;
        let index = match u8::try_from(code).unwrap_or(u8::MAX) {
            index @ (NULL | M0) if processor < Processor::Gfx1100 => index ^ NULL ^ M0,
            index => index,
        };
        let end = if processor.is_gfx9() { FLAT_SCRATCH } else { VCC };
        let is_aligned = index.is_multiple_of(dwords.next_power_of_two().min(4));
        let fits = match index {
            NULL if !processor.is_gfx9() => {
                return Ok(Operand { dwords, ..Operand::new(Place::Null, index, ty) });
            }
            _ if index < end => index + dwords <= end && is_aligned,
            FLAT_SCRATCH | 103 => dwords <= 2 && is_aligned && !processor.sets_up_scratch(),
            VCC | 107 | EXEC | 127 => dwords <= 2 && is_aligned,
            TTMP..NULL => dwords == 1 && processor == Processor::Gfx1201,
            M0 => dwords == 1,
            _ => false,
        };
        if !fits {
            return Err(format!("scalar operand {code} of {dwords} registers"));
        }
        Ok(Operand { dwords, ..Operand::new(Place::Scalar, index, ty) })
    }

    pub fn scalar(&self, code: u32, ty: Type) -> Result<Operand, Refusal> {
        self.scalars(code, if ty == Type::Mask { self.processor.halves() } else { ty.dwords() }, ty)
    }

    /// `dwords` vector registers from `index` on. None at all is an absent operand.
    pub fn vectors(&self, index: u32, dwords: u8, ty: Type) -> Result<Operand, Refusal> {
        match dwords {
            0 => Ok(Operand::default()),
            _ if index + u32::from(dwords) > 256 => Err("a register beyond v255".into()),
            2.. if self.processor.is_cdna() && index % 2 == 1 => {
                Err("several registers from an odd one on".into())
            }
            _ => Ok(Operand { dwords, ..Operand::new(Place::Vector, index as u8, ty) }),
        }
    }

    pub fn vector(&self, index: u32, ty: Type) -> Result<Operand, Refusal> {
        self.vectors(index, ty.dwords(), ty)
    }

    pub fn vcc(&self) -> Operand {
        Operand { dwords: self.processor.halves(), ..Operand::new(Place::Scalar, VCC, Type::Mask) }
    }

    /// The operand that a source field names.
    pub fn source(&mut self, code: u32, ty: Type) -> Result<Operand, Refusal> {
        let at = |place, value| Ok(Operand { value, ..Operand::new(place, code as u8, ty) });
        match code {
            0..128 => self.scalar(code, ty),
            128..=192 => at(Place::Inline, u64::from(code - 128)),
            193..=208 => at(Place::Inline, (192 - i64::from(code)) as u64),
            235 => at(Place::SharedBase, 0),
            237 => at(Place::PrivateBase, 0),
            240..=248 => at(Place::Inline, inline_float(code, ty)),
            253 => at(Place::Scc, 0),
            255 if !self.processor.is_gfx9() || self.fixed == 1 => {
                at(Place::Literal, widen_literal(self.extension()?, ty))
            }
            FIRST_VGPR_CODE.. if ty != Type::Mask => self.vector(code - FIRST_VGPR_CODE, ty),
            _ => Err(format!("operand code {code}")),
        }
    }
}

fn inline_float(code: u32, ty: Type) -> u64 {
    // The hardware's 1/2π is one step below the nearest double.
    const INVERSE_TAU: f64 = f64::from_bits(0x3fc4_5f30_6dc9_c882);
    let value = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, INVERSE_TAU][code as usize - 240];
    match ty {
        Type::F16 | Type::F16x2 => F16::nearest(value).bits(),
        Type::Bf16x2 => f32::nearest(value).bits() >> 16,
        Type::B64 | Type::I64 | Type::F64 => value.bits(),
        _ => f32::nearest(value).bits(),
    }
}

fn widen_literal(word: u32, ty: Type) -> u64 {
    match ty {
        Type::F64 => u64::from(word) << 32,
        Type::I64 => word as i32 as u64,
        _ => word.into(),
    }
}
