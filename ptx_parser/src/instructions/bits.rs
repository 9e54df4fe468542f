//! Logic, shifts and bit fields.

use ptx_parser_macros::instructions;

use crate::Type::{self, B32, Pred, U32};
use crate::modifiers::{BoolOp, Overflow, modifier};

modifier! {
    NotOpcode { Not = "not", LogicalNot = "cnot" }

    ShiftOpcode { Left = "shl", Right = "shr" }

    Side { Left = "l", Right = "r" }

    CountOpcode { Ones = "popc", LeadingZeros = "clz" }

    PermuteMode {
        Forward = "f4e", Backward = "b4e", ReplicateByte = "rc8",
        ClampLeft = "ecl", ClampRight = "ecr", ReplicateHalf = "rc16",
    }
}

instructions! {
    /// Logic, shifts and bit fields.
    family Bits;
    set bits = "b16|b32|b64";
    set long = "u32|s32|u64|s64";

    /// A bitwise operation on two values.
    Logic {
        forms { "and|or|xor.ty($bits) d, a, b", "and|or|xor.ty(pred) d, {!}a, {!}b" }
        modifiers { opcode: BoolOp, ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty }
    }

    /// Bitwise negation, or C's `!`.
    Not {
        forms { "not|cnot.ty($bits) d, a", "not.ty(pred) d, {!}a" }
        modifiers { opcode: NotOpcode, ty: Type }
        writes { d: ty }
        reads { a: ty }
    }

    /// Any bitwise function of three values, given by its truth table.
    Lop3 {
        forms { "lop3.b32 d, a, b, c, table", "lop3.op(and|or).b32 d|p, a, b, c, table, {!}q" }
        modifiers { op: Option<BoolOp> }
        writes { d: B32, p: Pred }
        reads { a: B32, b: B32, c: B32, table: U32, q: Pred }
    }

    /// Shifts. An amount above the width acts as the width.
    Shift {
        forms { "shl.ty($bits) d, a, b", "shr.ty($bits|u16|s16|$long) d, a, b" }
        modifiers { opcode: ShiftOpcode, ty: Type }
        writes { d: ty }
        reads { a: ty, b: U32 }
    }

    /// Shifts the pair `b:a` by `c`. Keeps the high word going left, the low word going right.
    FunnelShift {
        forms { "shf.side.mode.b32 d, a, b, c" }
        modifiers { side: Side, mode: Overflow }
        writes { d: B32 }
        reads { a: B32, b: B32, c: U32 }
    }

    /// Counts set bits or leading zeros.
    Count {
        forms { "popc|clz.ty(b32|b64) d, a" }
        modifiers { opcode: CountOpcode, ty: Type }
        writes { d: U32 }
        reads { a: ty }
    }

    /// Finds the highest bit that is not a sign bit.
    FindHighest {
        forms { "bfind{.shiftamt}.ty($long) d, a" }
        modifiers { shiftamt: bool, ty: Type }
        writes { d: U32 }
        reads { a: ty }
    }

    /// Finds the `offset`th set bit of `mask`, counting from `base`.
    FindNth {
        forms { "fns.b32 d, mask, base, offset" }
        writes { d: B32 }
        reads { mask: B32, base: B32, offset: B32 }
    }

    /// Reverses the bits.
    Reverse {
        forms { "brev.ty(b32|b64) d, a" }
        modifiers { ty: Type }
        writes { d: ty }
        reads { a: ty }
    }

    /// Extracts a bit field.
    Extract {
        forms { "bfe.ty($long) d, a, start, length" }
        modifiers { ty: Type }
        writes { d: ty }
        reads { a: ty, start: U32, length: U32 }
    }

    /// Inserts the low bits of `a` into `b`.
    Insert {
        forms { "bfi.ty(b32|b64) d, a, b, start, length" }
        modifiers { ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty, start: U32, length: U32 }
    }

    /// Extends the low `length` bits.
    Extend {
        forms { "szext.mode.ty(u32|s32) d, a, length" }
        modifiers { mode: Overflow, ty: Type }
        writes { d: ty }
        reads { a: ty, length: U32 }
    }

    /// Makes a run of set bits.
    Mask {
        forms { "bmsk.mode.b32 d, start, length" }
        modifiers { mode: Overflow }
        writes { d: B32 }
        reads { start: B32, length: B32 }
    }

    /// Picks four of the eight bytes of `b:a`.
    Permute {
        forms { "prmt.b32{.mode} d, a, b, selector" }
        modifiers { mode: Option<PermuteMode> }
        writes { d: B32 }
        reads { a: B32, b: B32, selector: B32 }
    }
}
