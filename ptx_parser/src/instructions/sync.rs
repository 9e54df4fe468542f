//! Barriers and fences.

use ptx_parser_macros::instructions;

use crate::Type::{self, Pred, U32};
use crate::modifiers::{Scope, Semantics, modifier};

modifier! {
    /// `bar` is short for `barrier.aligned`.
    BarrierOpcode { Bar = "bar", Barrier = "barrier" }

    BarrierAction { Sync = "sync", Arrive = "arrive" }

    BarrierReduction { Count = "popc", And = "and", Or = "or" }

    Level { Cta = "cta", Global = "gl", Sys = "sys" }
}

instructions! {
    /// Barriers and fences.
    family Synchronize;

    /// Meets at one of a block's sixteen barriers: all threads, or as many as `threads`.
    Barrier {
        forms {
            "bar{.cta}.action(sync) id{, threads}",
            "bar{.cta}.action(arrive) id, threads",
            "barrier{.cta}.action(sync){.aligned} id{, threads}",
            "barrier{.cta}.action(arrive){.aligned} id, threads",
        }
        modifiers { opcode: BarrierOpcode, cta: bool, action: BarrierAction, aligned: bool }
        reads { id: U32, threads: U32 }
    }

    /// Meets at a barrier, and gives each thread the reduction of all their predicates.
    ReducingBarrier {
        forms {
            "bar{.cta}.red.op(popc).ty(u32) d, id{, threads}, {!}c",
            "bar{.cta}.red.op(and|or).ty(pred) d, id{, threads}, {!}c",
            "barrier{.cta}.red.op(popc){.aligned}.ty(u32) d, id{, threads}, {!}c",
            "barrier{.cta}.red.op(and|or){.aligned}.ty(pred) d, id{, threads}, {!}c",
        }
        modifiers { opcode: BarrierOpcode, cta: bool, op: BarrierReduction, aligned: bool, ty: Type }
        writes { d: ty }
        reads { id: U32, threads: U32, c: Pred }
    }

    /// Orders the thread's memory operations.
    Fence {
        forms { "fence{.semantics(sc|acq_rel|acquire|release)}.scope" }
        modifiers { semantics: Option<Semantics>, scope: Scope }
    }

    /// Orders accesses to one place through different virtual addresses.
    AliasFence {
        forms { "fence|membar.proxy.alias" }
    }

    /// The older spelling of `fence.sc`.
    MemoryBarrier {
        forms { "membar.level" }
        modifiers { level: Level }
    }
}
