//! Operands, their types, and sets of the registers that they name.

use std::ops::Range;

/// Scalar registers with a job of their own, as gfx11 numbers them. Only gfx9 has the first.
pub const FLAT_SCRATCH: u8 = 102;
pub const VCC: u8 = 106;
pub const TTMP: u8 = 108;
pub const NULL: u8 = 124;
pub const M0: u8 = 125;
pub const EXEC: u8 = 126;

/// Where the vector registers start in the numbering that covers all the files, and where the
/// accumulation registers do.
pub const VGPR_BASE: u16 = 128;
pub const AGPR_BASE: u16 = VGPR_BASE + 256;
pub type RegisterRange = Range<u16>;

/// How an instruction reads an operand's bits. This decides the width, the meaning of constants
/// and which modifiers apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Type {
    B16,
    #[default]
    B32,
    I32,
    B64,
    I64,
    F16,
    F32,
    F64,
    B16x2,
    F16x2,
    Bf16x2,
    /// One bit for each lane, in a scalar register.
    Mask,
}

impl Type {
    pub fn dwords(self) -> u8 {
        if matches!(self, Self::B64 | Self::I64 | Self::F64) { 2 } else { 1 }
    }

    pub fn is_half(self) -> bool {
        matches!(self, Self::B16 | Self::F16)
    }

    pub fn is_pair(self) -> bool {
        matches!(self, Self::B16x2 | Self::F16x2 | Self::Bf16x2)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }
}

/// Where an operand's value is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Absent,
    Scalar,
    Vector,
    /// Reads as zero and discards writes.
    Null,
    /// One of the constants that have an operand code of their own.
    Inline,
    /// The word after the instruction, named by an operand code.
    Literal,
    /// A field that can hold nothing but a number.
    Immediate,
    Scc,
    SharedBase,
    PrivateBase,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Operand {
    /// A constant's bits, widened as its type demands.
    pub value: u64,
    pub place: Place,
    pub ty: Type,
    /// The first register, or an inline constant's operand code.
    pub index: u8,
    pub dwords: u8,
    /// The vector register is in the accumulation file.
    pub is_agpr: bool,
    /// A 16-bit value, or the first of a pair, is in the register's upper half. For a pair of
    /// 32-bit values, the first is in the upper register.
    pub high: bool,
    pub abs: bool,
    pub neg: bool,
    /// As `high` and `neg`, for the second value of a pair.
    pub second_high: bool,
    pub second_neg: bool,
    /// The assembly text leaves this operand out.
    pub implicit: bool,
}

impl Operand {
    pub fn new(place: Place, index: u8, ty: Type) -> Self {
        Self { place, index, ty, dwords: ty.dwords(), second_high: true, ..Self::default() }
    }

    pub fn immediate(value: u32, ty: Type) -> Self {
        Self { value: value.into(), ..Self::new(Place::Immediate, 0, ty) }
    }

    pub fn implicit(self) -> Self {
        Self { implicit: true, ..self }
    }

    pub fn is_present(&self) -> bool {
        self.place != Place::Absent
    }

    /// A vector operand's first register, where the accumulation registers follow the others.
    #[inline(always)]
    pub fn vgpr(&self) -> u16 {
        u16::from(self.index) + (AGPR_BASE - VGPR_BASE) * u16::from(self.is_agpr)
    }

    /// One word of an operand that has two.
    pub fn word(self, word: u8) -> Self {
        let is_register = matches!(self.place, Place::Scalar | Place::Vector);
        let index = if is_register { self.index + word } else { self.index };
        Self { index, dwords: 1, value: self.value >> (32 * word) & 0xffff_ffff, ..self }
    }

    #[inline(always)]
    pub fn registers(&self) -> RegisterRange {
        let first = match self.place {
            Place::Scalar => u16::from(self.index),
            Place::Vector => VGPR_BASE + self.vgpr(),
            _ => return 0..0,
        };
        first..first + u16::from(self.dwords)
    }
}

/// A set of scalar and vector registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct RegisterSet([u64; Self::CAPACITY / 64]);

impl RegisterSet {
    pub const CAPACITY: usize = AGPR_BASE as usize + 256;

    pub fn insert(&mut self, registers: RegisterRange) {
        registers.for_each(|register| self.0[usize::from(register / 64)] |= 1 << (register % 64));
    }

    #[inline(always)]
    pub fn has_any(&self, mut registers: RegisterRange) -> bool {
        registers.any(|register| self.0[usize::from(register / 64)] >> (register % 64) & 1 == 1)
    }
}
