//! Barriers that live in shared memory.

use ptx_parser_macros::instructions;

use crate::OperandType::{Address, Any};
use crate::Type::{B32, B64, Pred};

instructions! {
    /// Barriers in shared memory, which count arrivals and bytes phase by phase.
    family Mbarrier;
    set own = "{.space(shared|shared::cta)}.b64";
    set any = "{.space(shared|shared::cta|shared::cluster)}.b64";
    set scope = "{.scope(cta|cluster)}";
    set arrive = "mbarrier.action(arrive|arrive_drop)";
    set acquire = "{.semantics(acquire|relaxed)}{.scope(cta|cluster)}";

    /// Begins or ends a barrier's life, or changes how many bytes it waits for.
    Update {
        forms {
            "mbarrier.action(init)$own [barrier], count",
            "mbarrier.action(inval)$own [barrier]",
            "mbarrier.action(expect_tx|complete_tx){.semantics(relaxed)}$scope$any \
             [barrier], count",
        }
        reads { barrier: Address, count: B32 }
    }

    /// Arrives, and gives the state of the phase.
    Arrive {
        forms {
            "$arrive{.semantics(release|relaxed)}$scope$any state, [barrier]{, count}",
            "$arrive.variant(expect_tx|noComplete){.semantics(release|relaxed)}$scope$any \
             state, [barrier], count",
        }
        writes { state: B64 }
        reads { barrier: Address, count: Any }
    }

    /// Arrives once the thread's asynchronous copies are done.
    ArriveAfterCopies {
        forms { "cp.async.mbarrier.arrive{.noinc}$own [barrier]" }
        reads { barrier: Address }
    }

    /// Tests whether a phase, given by its state or its parity, is over.
    Wait {
        forms {
            "mbarrier.action(test_wait){.parity}$acquire$own done{|report}, [barrier], phase",
            "mbarrier.action(try_wait){.parity}$acquire$own \
             done{|report}, [barrier], phase{, patience}",
        }
        writes { done: Pred, report: Pred }
        reads { barrier: Address, phase: if parity { B32 } else { B64 }, patience: B32 }
    }

    /// How many arrivals a state still waited for.
    PendingCount {
        forms { "mbarrier.pending_count.b64 count, state" }
        writes { count: B32 }
        reads { state: B64 }
    }
}
