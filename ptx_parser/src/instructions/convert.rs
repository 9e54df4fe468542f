//! Moves and conversions.

use ptx_parser_macros::instructions;

use crate::modifiers::{Rounding, Vector, modifier};
use crate::{OperandType, Type};

modifier! {
    /// Rounding to a whole number.
    IntegerRounding { Nearest = "rni", Zero = "rzi", Down = "rmi", Up = "rpi" }

    Tf32Rounding { Nearest = "rn", TiesAway = "rna", Zero = "rz" }
}

instructions! {
    /// Moves and conversions.
    family Convert;
    set int = "u8|u16|u32|u64|s8|s16|s32|s64";

    /// Copies a value or an address, or packs or unpacks a vector.
    Move {
        forms { "mov.ty(pred|b16|b32|b64|b128|u16|u32|u64|s16|s32|s64|f32|f64) d, {!}a" }
        modifiers { ty: Type }
        writes { d: OperandType::Parts(ty) }
        reads { a: OperandType::Parts(ty) }
    }

    /// Copies a whole vector.
    MoveVector {
        forms { "mov.vector(v2|v4).ty(b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64) d, a" }
        modifiers { vector: Vector, ty: Type }
        writes { d: ty.vector(Some(vector)) }
        reads { a: OperandType::Unchecked { ty, count: vector.count() } }
    }

    /// Converts between integer types.
    IntegerToInteger {
        forms { "cvt{.sat}.to($int).from($int) d, a" }
        modifiers { sat: bool, to: Type, from: Type }
        writes { d: to.relaxed(None) }
        reads { a: from.relaxed(None) }
    }

    /// Converts an integer to a float.
    IntegerToFloat {
        forms {
            "cvt.rounding{.ftz}{.sat}.to(f32).from($int) d, a",
            "cvt.rounding{.sat}.to(f16|f64).from($int) d, a",
            "cvt.rounding.to(bf16).from($int) d, a",
        }
        modifiers { rounding: Rounding, ftz: bool, sat: bool, to: Type, from: Type }
        writes { d: to.relaxed(None) }
        reads { a: from.relaxed(None) }
    }

    /// Converts a float to an integer. It saturates whether or not `.sat` is written.
    FloatToInteger {
        forms {
            "cvt.rounding{.ftz}{.sat}.to($int).from(f32) d, a",
            "cvt.rounding{.sat}.to($int).from(f16|bf16|f64) d, a",
        }
        modifiers { rounding: IntegerRounding, ftz: bool, sat: bool, to: Type, from: Type }
        writes { d: to.relaxed(None) }
        reads { a: from.relaxed(None) }
    }

    /// Converts between floats, or rounds one to a whole number. A packed result has `a` in its
    /// high half and `b` in its low half.
    FloatToFloat {
        forms {
            "cvt{.whole}{.ftz}{.sat}.to(f32).from(f32) d, a",
            "cvt{.whole}{.sat}.to(f64).from(f64) d, a",
            "cvt{.whole}{.sat}.to(f16).from(f16) d, a",
            "cvt{.whole}.to(bf16).from(bf16) d, a",
            "cvt{.ftz}{.sat}.to(f32).from(f16) d, a",
            "cvt{.rounding}{.ftz}{.sat}.to(f32).from(bf16) d, a",
            "cvt{.ftz}{.sat}.to(f64).from(f32) d, a",
            "cvt{.sat}.to(f64).from(f16) d, a",
            "cvt{.rounding}{.sat}.to(f64).from(bf16) d, a",
            "cvt.rounding{.ftz}{.sat}.to(f32).from(f64) d, a",
            "cvt.rounding{.ftz}{.sat}.to(f16|bf16).from(f32) d, a",
            "cvt.rounding{.sat}.to(f16|bf16).from(f64) d, a",
            "cvt{.rounding}.to(f16).from(bf16) d, a",
            "cvt{.rounding}.to(bf16).from(f16) d, a",
            "cvt.rounding(rn|rz){.relu}{.satfinite}.to(f16|bf16).from(f32) d, a",
            "cvt.rounding(rn|rz){.relu}{.satfinite}.to(f16x2|bf16x2).from(f32) d, a, b",
        }
        modifiers {
            whole: Option<IntegerRounding>, rounding: Option<Rounding>,
            ftz: bool, sat: bool, relu: bool, satfinite: bool, to: Type, from: Type,
        }
        writes { d: to.relaxed(None) }
        reads { a: from.relaxed(None), b: from }
    }

    /// Rounds an f32 to the ten fraction bits of a tf32.
    ToTf32 {
        forms {
            "cvt.rounding(rna){.satfinite}.tf32.f32 d, a",
            "cvt.rounding(rn|rz){.satfinite}{.relu}.tf32.f32 d, a",
        }
        modifiers { rounding: Tf32Rounding, satfinite: bool, relu: bool }
        writes { d: Type::B32 }
        reads { a: Type::F32 }
    }
}
