//! Integer arithmetic.

use ptx_parser_macros::instructions;

use crate::Type;
use crate::modifiers::{Extremum, SignOp, modifier};

modifier! {
    AddOpcode { Add = "add", Sub = "sub" }

    CarryOpcode { Add = "add", AddCarry = "addc", Sub = "sub", SubCarry = "subc" }

    MadCarryOpcode { Mad = "mad", MadCarry = "madc" }

    DivideOpcode { Div = "div", Rem = "rem" }

    /// The part of a product that is kept.
    Part { Low = "lo", High = "hi", Wide = "wide" }
}

impl Part {
    fn of(self, ty: Type) -> Type {
        match (self, ty) {
            (Part::Wide, Type::U16) => Type::U32,
            (Part::Wide, Type::S16) => Type::S32,
            (Part::Wide, Type::U32) => Type::U64,
            (Part::Wide, Type::S32) => Type::S64,
            _ => ty,
        }
    }
}

instructions! {
    /// Integer arithmetic.
    family Integer;
    set int = "u16|u32|u64|s16|s32|s64";
    set word = "u32|s32";
    set long = "u32|s32|u64|s64";

    /// Adds or subtracts.
    Add {
        forms {
            "add|sub.ty($int) d, a, b",
            "add.ty(u16x2|s16x2) d, a, b",
            "add|sub.sat.ty(s32) d, a, b",
        }
        modifiers { opcode: AddOpcode, sat: bool, ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty }
    }

    /// Adds or subtracts as a link of a carry chain. `.cc` writes the carry flag.
    AddCarry {
        forms { "add|sub.cc.ty($long) d, a, b", "addc|subc{.cc}.ty($long) d, a, b" }
        modifiers { opcode: CarryOpcode, cc: bool, ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty }
    }

    /// Multiplies, and adds `c` if there is one.
    Mul {
        forms {
            "mul.part(lo|hi).ty($int) d, a, b",
            "mul.part(wide).ty(u16|s16|$word) d, a, b",
            "mad.part(lo|hi).ty($int) d, a, b, c",
            "mad.part(wide).ty(u16|s16|$word) d, a, b, c",
            "mad.part(hi).sat.ty(s32) d, a, b, c",
        }
        modifiers { part: Part, sat: bool, ty: Type }
        writes { d: part.of(ty) }
        reads { a: ty, b: ty, c: part.of(ty) }
    }

    /// Multiplies 24-bit values, and adds `c` if there is one.
    Mul24 {
        forms {
            "mul24.part(lo|hi).ty($word) d, a, b",
            "mad24.part(lo|hi).ty($word) d, a, b, c",
            "mad24.part(hi).sat.ty(s32) d, a, b, c",
        }
        modifiers { part: Part, sat: bool, ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty, c: ty }
    }

    /// Multiplies and adds as a link of a carry chain.
    MadCarry {
        forms {
            "mad.part(lo|hi).cc.ty($long) d, a, b, c",
            "madc.part(lo|hi){.cc}.ty($long) d, a, b, c",
        }
        modifiers { opcode: MadCarryOpcode, part: Part, cc: bool, ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty, c: ty }
    }

    /// Adds the absolute difference of `a` and `b` to `c`.
    Sad {
        forms { "sad.ty($int) d, a, b, c" }
        modifiers { ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty, c: ty }
    }

    /// The quotient or the remainder.
    Divide {
        forms { "div|rem.ty($int) d, a, b" }
        modifiers { opcode: DivideOpcode, ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty }
    }

    /// The absolute value or the negation.
    Sign {
        forms { "abs|neg.ty(s16|s32|s64) d, a" }
        modifiers { opcode: SignOp, ty: Type }
        writes { d: ty }
        reads { a: ty }
    }

    /// The smaller or the larger value.
    MinMax {
        forms { "min|max.ty($int|u16x2|s16x2) d, a, b", "min|max.relu.ty(s32|s16x2) d, a, b" }
        modifiers { opcode: Extremum, relu: bool, ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty }
    }

    /// Adds a dot product to `c`: of four bytes, or of two halves and the `part` bytes of `b`.
    Dot {
        forms {
            "dp4a.a_type($word).b_type($word) d, a, b, c",
            "dp2a.part(lo|hi).a_type($word).b_type($word) d, a, b, c",
        }
        modifiers { part: Option<Part>, a_type: Type, b_type: Type }
        writes { d: Type::U32 }
        reads { a: a_type, b: b_type, c: Type::U32 }
    }
}
