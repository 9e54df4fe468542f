//! Instructions that belong to no larger family.

use ptx_parser_macros::instructions;

use crate::OperandType::{Any, Immediate};
use crate::Type::{self, B32, F32, Pred};
use crate::modifiers::Vector;

instructions! {
    /// Instructions that belong to no larger family.
    family Miscellaneous;

    /// Copies a whole vector.
    MoveVector {
        forms { "mov.vector(v2|v4).ty(b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64) d, a" }
        modifiers { vector: Vector, ty: Type }
        writes { d: ty.vector(Some(vector)) }
        reads { a: Any }
    }

    /// Picks one of the lanes in `members`.
    Elect {
        forms { "elect.sync lane|chosen, members" }
        writes { lane: B32, chosen: Pred }
        reads { members: B32 }
    }

    /// The smallest or the largest float of the lanes in `members`.
    ReduceFloats {
        forms { "redux.sync.op(min|max){.abs}{.nan(NaN)}.f32 d, a, members" }
        writes { d: F32 }
        reads { a: F32, members: B32 }
    }

    /// Stops for a debugger.
    Breakpoint {
        forms { "brkpt" }
    }

    /// Triggers events of the performance monitor.
    MonitorEvent {
        forms { "pmevent{.mask} events" }
        reads { events: Immediate }
    }

    /// Changes how many registers the warp's threads own.
    SetRegisterLimit {
        forms { "setmaxnreg.action(inc|dec).sync.aligned.ty(u32|s32) count" }
        reads { count: Immediate }
    }
}
