//! Control flow.

use ptx_parser_macros::instructions;

use crate::OperandType::{Arguments, Callee, Label};
use crate::Type;

instructions! {
    /// Control flow. `.uni` promises that all active lanes go the same way.
    family Control;

    /// Jumps to a label.
    Branch {
        forms { "bra{.uni} target" }
        modifiers { uni: bool }
        reads { target: Label }
    }

    /// Jumps to one of the labels of a `.branchtargets` list.
    IndexedBranch {
        forms { "brx.idx{.uni} index, targets" }
        modifiers { uni: bool }
        reads { index: Type::U32, targets: Label }
    }

    /// Calls a function. A call through a pointer names a prototype or a list of targets.
    Call {
        forms {
            "call{.uni} callee{, (arguments)}{, targets}",
            "call{.uni} (results), callee{, (arguments)}{, targets}",
        }
        modifiers { uni: bool }
        writes { results: Arguments }
        reads { callee: Callee, arguments: Arguments, targets: Label }
    }

    /// Returns from a function, or ends the thread in a kernel.
    Return {
        forms { "ret{.uni}" }
        modifiers { uni: bool }
    }

    /// Ends the thread.
    Exit {
        forms { "exit" }
    }

    /// Ends the launch with an error.
    Trap {
        forms { "trap" }
    }

    /// Stops for a debugger.
    Breakpoint {
        forms { "brkpt" }
    }

    /// Sleeps for between none and twice the time given.
    Sleep {
        forms { "nanosleep.u32 nanoseconds" }
        reads { nanoseconds: Type::U32 }
    }
}
