//! Operations across the lanes of a warp.

use ptx_parser_macros::instructions;

use crate::Type::{self, B32, Pred};
use crate::modifiers::modifier;

modifier! {
    ShuffleMode { Up = "up", Down = "down", Butterfly = "bfly", Index = "idx" }

    VoteMode { All = "all", Any = "any", Uniform = "uni", Ballot = "ballot" }

    MatchMode { Any = "any", All = "all" }

    Reduction { Add = "add", Min = "min", Max = "max", And = "and", Or = "or", Xor = "xor" }
}

instructions! {
    /// Operations among the lanes in `members`. The forms from before `sm_70` have no such
    /// operand, and work on the active lanes.
    family Warp;

    /// Reads `a` from the lane that `b` picks, within the segment and bound that `c` packs.
    Shuffle {
        forms { "shfl.sync.mode.b32 d{|p}, a, b, c, members", "shfl.mode.b32 d{|p}, a, b, c" }
        modifiers { mode: ShuffleMode }
        writes { d: B32, p: Pred }
        reads { a: B32, b: B32, c: B32, members: B32 }
    }

    /// Combines a predicate over the lanes.
    Vote {
        forms {
            "vote.sync.mode(all|any|uni).ty(pred) d, {!}a, members",
            "vote.sync.mode(ballot).ty(b32) d, {!}a, members",
            "vote.mode(all|any|uni).ty(pred) d, {!}a",
            "vote.mode(ballot).ty(b32) d, {!}a",
        }
        modifiers { mode: VoteMode, ty: Type }
        writes { d: ty }
        reads { a: Pred, members: B32 }
    }

    /// Finds the lanes that hold the same value.
    Match {
        forms {
            "match.mode(any).sync.ty(b32|b64) d, a, members",
            "match.mode(all).sync.ty(b32|b64) d{|p}, a, members",
        }
        modifiers { mode: MatchMode, ty: Type }
        writes { d: B32, p: Pred }
        reads { a: ty, members: B32 }
    }

    /// Combines an integer over the lanes.
    Reduce {
        forms {
            "redux.sync.op(add|min|max).ty(u32|s32) d, a, members",
            "redux.sync.op(and|or|xor).ty(b32) d, a, members",
        }
        modifiers { op: Reduction, ty: Type }
        writes { d: ty }
        reads { a: ty, members: B32 }
    }

    /// Picks one of the lanes.
    Elect {
        forms { "elect.sync lane|chosen, members" }
        writes { lane: B32, chosen: Pred }
        reads { members: B32 }
    }

    /// The lanes that execute this instruction together.
    ActiveMask {
        forms { "activemask.b32 d" }
        writes { d: B32 }
    }

    /// Meets the other lanes, and orders memory among them.
    WarpBarrier {
        forms { "bar.warp.sync members" }
        reads { members: B32 }
    }
}
