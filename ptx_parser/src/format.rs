//! The formats of numbers that instructions name, whether or not a variable can have them.

use crate::modifiers::modifier;
use crate::{OperandType, Type};

modifier! {
    /// A format of one number, or of several packed together. Registers hold it as plain bits.
    Format {
        B1 = "b1", B32 = "b32", B64 = "b64",
        U2 = "u2", U4 = "u4", U8 = "u8", U16 = "u16", U32 = "u32", U64 = "u64",
        S2 = "s2", S4 = "s4", S8 = "s8", S16 = "s16", S32 = "s32", S64 = "s64",
        F16 = "f16", F16x2 = "f16x2", Bf16 = "bf16", Bf16x2 = "bf16x2",
        Tf32 = "tf32", F32 = "f32", F64 = "f64",
        E4m3 = "e4m3", E4m3x2 = "e4m3x2", E4m3x4 = "e4m3x4",
        E5m2 = "e5m2", E5m2x2 = "e5m2x2", E5m2x4 = "e5m2x4",
        E2m3 = "e2m3", E2m3x2 = "e2m3x2", E2m3x4 = "e2m3x4",
        E3m2 = "e3m2", E3m2x2 = "e3m2x2", E3m2x4 = "e3m2x4",
        E2m1 = "e2m1", E2m1x2 = "e2m1x2", E2m1x4 = "e2m1x4",
        Ue8m0x2 = "ue8m0x2", S2f6x2 = "s2f6x2",
    }
}

impl Format {
    /// The bits that it takes up. A float of six bits is padded to eight.
    pub fn bits(self) -> u32 {
        use Format::*;
        match self {
            B1 => 1,
            U2 | S2 => 2,
            U4 | S4 | E2m1 => 4,
            U8 | S8 | E4m3 | E5m2 | E2m3 | E3m2 | E2m1x2 => 8,
            U16 | S16 | F16 | Bf16 => 16,
            E4m3x2 | E5m2x2 | E2m3x2 | E3m2x2 | E2m1x4 | Ue8m0x2 | S2f6x2 => 16,
            B32 | U32 | S32 | F32 | Tf32 | F16x2 | Bf16x2 => 32,
            E4m3x4 | E5m2x4 | E2m3x4 | E3m2x4 => 32,
            B64 | U64 | S64 | F64 => 64,
        }
    }

    /// The type of the narrowest register that holds it.
    pub(crate) fn register(self) -> Type {
        match self.bits() {
            _ if self == Format::F32 => Type::F32,
            _ if self == Format::F64 => Type::F64,
            ..=8 => Type::B8,
            9..=16 => Type::B16,
            17..=32 => Type::B32,
            _ => Type::B64,
        }
    }

    /// The registers, of 32 bits at least, that hold this many elements of a matrix.
    pub(crate) fn fragment(self, elements: u32) -> OperandType {
        let ty = if self.bits() < 32 { Type::B32 } else { self.register() };
        ty.several(elements * self.bits() / ty.bits())
    }
}
