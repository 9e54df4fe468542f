//! Operand codes to operands.

use super::{Refusal, Words};
use crate::machine::float::{F16, Float};
use crate::machine::isa::{EXEC, M0, NULL, Operand, Place, Type, VCC};

/// The operand code of v0 in a field that can also name scalars.
pub const FIRST_VGPR_CODE: u32 = 256;

/// `dwords` scalar registers from `code` on, or null.
pub fn scalars(code: u32, dwords: u8, ty: Type) -> Result<Operand, Refusal> {
    let index = code as u8;
    let fits = match index {
        NULL => return Ok(Operand { dwords, ..Operand::new(Place::Null, index, ty) }),
        0..VCC => index + dwords <= VCC && index.is_multiple_of(dwords.min(4)),
        VCC | EXEC => dwords <= 2,
        107 | M0 | 127 => dwords == 1,
        _ => false,
    };
    if !fits {
        return Err(format!("scalar operand {code} of {dwords} registers"));
    }
    Ok(Operand { dwords, ..Operand::new(Place::Scalar, index, ty) })
}

pub fn scalar(code: u32, ty: Type) -> Result<Operand, Refusal> {
    scalars(code, ty.dwords(), ty)
}

/// `dwords` vector registers from `index` on. None at all is an absent operand.
pub fn vectors(index: u32, dwords: u8, ty: Type) -> Result<Operand, Refusal> {
    match dwords {
        0 => Ok(Operand::default()),
        _ if index + u32::from(dwords) > 256 => Err("a register beyond v255".into()),
        _ => Ok(Operand { dwords, ..Operand::new(Place::Vector, index as u8, ty) }),
    }
}

pub fn vector(index: u32, ty: Type) -> Result<Operand, Refusal> {
    vectors(index, ty.dwords(), ty)
}

pub fn vcc() -> Operand {
    Operand::new(Place::Scalar, VCC, Type::Mask)
}

/// The operand that a source field names.
pub fn source(code: u32, ty: Type, words: &mut Words) -> Result<Operand, Refusal> {
    let at = |place, value| Ok(Operand { value, ..Operand::new(place, code as u8, ty) });
    match code {
        0..128 => scalar(code, ty),
        128..=192 => at(Place::Inline, u64::from(code - 128)),
        193..=208 => at(Place::Inline, (192 - i64::from(code)) as u64),
        235 => at(Place::SharedBase, 0),
        237 => at(Place::PrivateBase, 0),
        240..=248 => at(Place::Inline, inline_float(code, ty)),
        253 => at(Place::Scc, 0),
        255 => at(Place::Literal, widen_literal(words.extension()?, ty)),
        FIRST_VGPR_CODE.. if ty != Type::Mask => vector(code - FIRST_VGPR_CODE, ty),
        _ => Err(format!("operand code {code}")),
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
