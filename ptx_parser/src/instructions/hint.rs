//! Instructions that change no result.

use ptx_parser_macros::instructions;

use crate::OperandType::{Address, Immediate};
use crate::Type::{B32, B64, F32};

instructions! {
    /// Advice to the caches, the profiler and the scheduler of grids.
    family Hint;
    set priorities = "primary(L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged)\
                      {.secondary(L2::evict_first|L2::evict_unchanged)}";

    /// Makes a policy, for instructions that take `.L2::cache_hint`.
    CreatePolicy {
        forms {
            "createpolicy.kind(range){.global}.$priorities.b64 d, [address], primary_size, size",
            "createpolicy.kind(fractional).$priorities.b64 d{, fraction}",
            "createpolicy.kind(cvt).L2.b64 d, property",
        }
        writes { d: B64 }
        reads { address: Address, primary_size: B32, size: B32, fraction: F32, property: B64 }
    }

    /// Gives a line the ordinary priority.
    ApplyPriority {
        forms { "applypriority{.global}.L2::evict_normal [address], size" }
        reads { address: Address, size: Immediate }
    }

    /// Drops a line without writing it back.
    Discard {
        forms { "discard{.global}.L2 [address], size" }
        reads { address: Address, size: Immediate }
    }

    /// Asks for a tensor's descriptor to be brought into a cache.
    PrefetchTensorMap {
        forms { "prefetch{.space(const|param)}.tensormap [address]" }
        reads { address: Address }
    }

    /// Triggers events of the performance monitor.
    MonitorEvent {
        forms { "pmevent{.mask} events" }
        reads { events: Immediate }
    }

    /// Lets dependent grids start, or waits for the grids that this one depends on.
    GridDependency {
        forms { "griddepcontrol.action(launch_dependents|wait)" }
    }
}
