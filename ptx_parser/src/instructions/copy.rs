//! Small copies from global to shared memory that may go on in the background.

use ptx_parser_macros::instructions;

use crate::OperandType::{Address, Immediate, SizeOrPredicate};
use crate::Type::B64;
use crate::modifiers::StateSpace;

instructions! {
    /// `cp.async` and its groups.
    family AsyncCopy;

    /// Copies 4, 8 or 16 bytes. `valid` is how many of them are read, or whether none are.
    CopySmall {
        forms {
            "cp.async.cache(ca|cg).to(shared|shared::cta).from(global){.hint(L2::cache_hint)}\
             {.prefetch(L2::64B|L2::128B|L2::256B)} [target], [source], size{, valid}{, policy}",
        }
        modifiers { to: StateSpace, from: StateSpace, hint: bool }
        reads {
            target: Address, source: Address, size: Immediate, valid: SizeOrPredicate, policy: B64,
        }
    }

    /// Groups the copies started so far, or waits until few enough groups are pending.
    Group {
        forms {
            "cp.async.action(commit_group|wait_all)",
            "cp.async.action(wait_group) pending",
        }
        reads { pending: Immediate }
    }
}
