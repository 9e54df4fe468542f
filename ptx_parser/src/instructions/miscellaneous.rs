//! Instructions that belong to no larger family.

use ptx_parser_macros::instructions;

use crate::OperandType::Immediate;
use crate::Type::{B32, F32};

instructions! {
    /// Instructions that belong to no larger family.
    family Miscellaneous;

    /// The smallest or the largest float of the lanes in `members`.
    ReduceFloats {
        forms { "redux.sync.op(min|max){.abs}{.nan(NaN)}.f32 d, a, members" }
        writes { d: F32 }
        reads { a: F32, members: B32 }
    }

    /// Changes how many registers the warp's threads own.
    SetRegisterLimit {
        forms { "setmaxnreg.action(inc|dec).sync.aligned.ty(u32|s32) count" }
        reads { count: Immediate }
    }
}
