//! Barriers that live in shared memory.

use ptx_parser_macros::instructions;

use crate::OperandType::{Address, Unchecked};
use crate::Type::{B32, B64, Pred};
use crate::modifiers::{Scope, Semantics, StateSpace, modifier};

modifier! {
    Change { Init = "init", Invalidate = "inval", Expect = "expect_tx", Complete = "complete_tx" }

    Arrival { Arrive = "arrive", Drop = "arrive_drop" }

    ArrivalVariant { Expect = "expect_tx", NoComplete = "noComplete" }
}

instructions! {
    /// Barriers in shared memory, which count arrivals and bytes phase by phase.
    family Mbarrier;
    set own = "{.space(shared|shared::cta)}.b64";
    set any = "{.space(shared|shared::cta|shared::cluster)}.b64";
    set scope = "{.scope(cta|cluster)}";
    set acquire = "{.semantics(acquire|relaxed)}{.scope(cta|cluster)}";

    /// Begins or ends a barrier's life, or changes how many bytes it waits for.
    Update {
        forms {
            "mbarrier.action(init)$own [barrier], count",
            "mbarrier.action(inval)$own [barrier]",
            "mbarrier.action(expect_tx|complete_tx){.semantics(relaxed)}$scope$any \
             [barrier], count",
        }
        modifiers {
            action: Change, semantics: Option<Semantics>, scope: Option<Scope>,
            space: Option<StateSpace>,
        }
        reads { barrier: Address, count: B32 }
    }

    /// Arrives, and gives the state of the phase.
    Arrive {
        forms {
            "mbarrier.action{.semantics(release|relaxed)}$scope$any state, [barrier]{, count}",
            "mbarrier.action.variant{.semantics(release|relaxed)}$scope$any state, [barrier], count",
        }
        modifiers {
            action: Arrival, variant: Option<ArrivalVariant>, semantics: Option<Semantics>,
            scope: Option<Scope>, space: Option<StateSpace>,
        }
        writes { state: B64 }
        reads { barrier: Address, count: Unchecked { ty: B32, count: 1 } }
    }

    /// Arrives once the thread's asynchronous copies are done.
    ArriveAfterCopies {
        forms { "cp.async.mbarrier.arrive{.noinc}$own [barrier]" }
        modifiers { noinc: bool, space: Option<StateSpace> }
        reads { barrier: Address }
    }

    /// Tests whether a phase, given by its state or its parity, is over.
    Wait {
        forms {
            "mbarrier.action(test_wait){.parity}$acquire$own done{|report}, [barrier], phase",
            "mbarrier.action(try_wait){.parity}$acquire$own \
             done{|report}, [barrier], phase{, patience}",
        }
        modifiers {
            parity: bool, semantics: Option<Semantics>, scope: Option<Scope>,
            space: Option<StateSpace>,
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
