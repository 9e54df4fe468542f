//! Clusters of blocks.

use ptx_parser_macros::instructions;

use crate::OperandType::{Address, Parts};
use crate::Type::{self, B32, B128};
use crate::modifiers::Vector;

instructions! {
    /// Clusters of blocks.
    family Cluster;
    set query = "clusterlaunchcontrol.query_cancel";

    /// Arrives at, or waits for, the barrier of the whole cluster.
    Barrier {
        forms {
            "barrier.cluster.action(arrive){.semantics(release|relaxed)}{.aligned}",
            "barrier.cluster.action(wait){.semantics(acquire)}{.aligned}",
        }
    }

    /// The address of the same shared memory in another block.
    MapAddress {
        forms { "mapa{.space(shared::cluster)}.ty(u32|u64|s32|s64) d, address, rank" }
        modifiers { ty: Type }
        writes { d: ty }
        reads { address: ty, rank: B32 }
    }

    /// The rank of the block whose shared memory holds an address.
    Rank {
        forms { "getctarank{.space(shared::cluster)}.ty(u32|u64|s32|s64) d, address" }
        modifiers { ty: Type }
        writes { d: B32 }
        reads { address: ty }
    }

    /// Tries to cancel a cluster that has not begun, so as to do its work.
    TryCancel {
        forms {
            "clusterlaunchcontrol.try_cancel.async{.space(shared::cta)}\
             .mbarrier::complete_tx::bytes{.multicast(multicast::cluster::all)}.b128 \
             [response], [barrier]",
        }
        reads { response: Address, barrier: Address }
    }

    /// Reads the response to an attempt to cancel.
    QueryCancel {
        forms {
            "$query.query(is_canceled).ty(pred).b128 d, response",
            "$query.query(get_first_ctaid).vector(v4).ty(b32).b128 d, response",
            "$query.query(get_first_ctaid::x|get_first_ctaid::y|get_first_ctaid::z).ty(b32).b128 \
             d, response",
        }
        modifiers { vector: Option<Vector>, ty: Type }
        writes { d: ty.vector(vector) }
        reads { response: Parts(B128) }
    }
}
