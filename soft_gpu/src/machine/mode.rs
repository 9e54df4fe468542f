//! The MODE register: how a wave rounds, and what it does with denormals and NaNs.

use super::float::{Float, Rounding};
use super::isa::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mode(pub u32);

impl Mode {
    /// What LLVM starts kernels with, and what the host's own arithmetic gives.
    pub const ORDINARY: Self = Self(Self::DENORMALS | Self::DX10_CLAMP | Self::IEEE);

    pub const ROUNDING: u32 = 0x0f;
    pub const DENORMALS: u32 = 0xf0;
    const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    /// gfx12 has no such bits, and behaves much as if they were set.
    pub const NAN_HANDLING: u32 = Self::DX10_CLAMP | Self::IEEE;
    /// M0 is added to the numbers of vector registers.
    pub const INDEXING: u32 = 1 << 27;
    /// The bits that a kernel may set directly.
    pub const MODELLED: u32 = Self::ROUNDING | Self::ORDINARY.0;

    /// Whether any of `bits` differs from the ordinary mode.
    #[inline(always)]
    pub fn departs_in(self, bits: u32) -> bool {
        (self.0 ^ Self::ORDINARY.0) & bits != 0
    }

    /// f32 has fields of its own; f16 and f64 share the ones above them.
    #[inline(always)]
    pub fn rounding<F: Float>(self) -> Rounding {
        match if F::FRACTION_BITS == f32::FRACTION_BITS { self.0 & 3 } else { self.0 >> 2 & 3 } {
            0 => Rounding::Nearest,
            1 => Rounding::Up,
            2 => Rounding::Down,
            _ => Rounding::Zero,
        }
    }

    /// The bit that keeps denormal sources of type `ty`; none if it is not a float.
    pub fn source_denormal_bit(ty: Type) -> u32 {
        match ty {
            Type::F32 => 0x10,
            Type::F16 | Type::F64 => 0x40,
            _ => 0,
        }
    }

    pub fn result_denormal_bit(ty: Type) -> u32 {
        Self::source_denormal_bit(ty) << 1
    }

    #[inline(always)]
    pub fn is_ieee(self) -> bool {
        self.0 & Self::IEEE != 0
    }

    pub fn clamps_nan_to_zero(self) -> bool {
        self.0 & Self::DX10_CLAMP != 0
    }

    pub fn replace(&mut self, bits: u32, value: u32) {
        self.0 = self.0 & !bits | value & bits;
    }
}
