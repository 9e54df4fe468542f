//! Copies and stores that go on in the background.

use ptx_parser_macros::instructions;

use crate::OperandType::{Address, Any, Coordinates, Immediate};
use crate::Type::{self, B32, B64};
use crate::modifiers::{StateSpace, Vector};

instructions! {
    /// Copies and stores that go on in the background. A group or an `mbarrier` tracks each.
    family Asynchronous;
    set hint = "{.hint(L2::cache_hint)}";
    set tracked = "completion(mbarrier::complete_tx::bytes)";
    set inward = "to(shared::cta|shared::cluster).from(global).$tracked";
    set across = "to(shared::cluster).from(shared::cta).$tracked";
    set outward = "to(global).from(shared::cta).completion(bulk_group)";
    set multicast = "{.multicast(multicast::cluster)}";
    set op = "op(and|or|xor|add|inc|dec|min|max)";
    set tensor = "tensor.rank(<1..5>d)";
    set gather = "{.mode(tile|tile::gather4|im2col|im2col::w|im2col::w::128)}";
    set shared = "shared|shared::cta|shared::cluster";
    set words = "b32|b64|u32|u64|s32|s64";

    /// Groups the copies started so far, or waits until few enough groups are pending.
    Group {
        forms {
            "cp.async.bulk.action(commit_group)",
            "cp.async.bulk.action(wait_group){.read} pending",
        }
        reads { pending: Immediate }
    }

    /// Copies a run of bytes. Which of the last operands are there depends on the modifiers.
    CopyBulk {
        forms {
            "cp.async.bulk.$inward$multicast$hint \
             [target], [source], size, [barrier]{, mask}{, policy}",
            "cp.async.bulk.$inward$hint.ignore_oob \
             [target], [source], size{, left}{, right}, [barrier]{, policy}",
            "cp.async.bulk.$across [target], [source], size, [barrier]",
            "cp.async.bulk.$outward$hint{.cp_mask} [target], [source], size{, policy}{, mask}",
        }
        modifiers { to: StateSpace, from: StateSpace, ignore_oob: bool }
        reads {
            target: Address, source: Address, size: B32, left: B32, right: B32,
            barrier: Address, mask: Any, policy: Any,
        }
    }

    /// Combines a run of values into memory.
    ReduceBulk {
        forms {
            "cp.reduce.async.bulk.$across.$op.ty($words) [target], [source], size, [barrier]",
            "cp.reduce.async.bulk.$outward$hint.$op{.noftz}.ty($words|f16|bf16|f32|f64) \
             [target], [source], size{, policy}",
        }
        modifiers { to: StateSpace, from: StateSpace, ty: Type }
        reads { target: Address, source: Address, size: B32, barrier: Address, policy: B64 }
    }

    /// Asks for a run of bytes to be brought into the cache.
    PrefetchBulk {
        forms { "cp.async.bulk.prefetch.L2.global$hint [source], size{, policy}" }
        reads { source: Address, size: B32, policy: B64 }
    }

    /// Copies a tile of a tensor into shared memory.
    LoadTensor {
        forms {
            "cp.async.bulk.$tensor.$inward$gather$multicast\
             {.group(cta_group::1|cta_group::2)}$hint \
             [target], [tile, ..], [barrier]{, offsets}{, mask}{, policy}",
        }
        modifiers { to: StateSpace, from: StateSpace }
        reads {
            target: Address, tile: Coordinates, barrier: Address,
            offsets: Any, mask: Any, policy: Any,
        }
    }

    /// Copies or combines a tile from shared memory into a tensor.
    StoreTensor {
        forms {
            "cp.async.bulk.$tensor.$outward{.mode(tile|tile::scatter4|im2col_no_offs)}$hint \
             [tile, ..], [source]{, policy}",
            "cp.reduce.async.bulk.$tensor.$outward.$op{.mode(tile|im2col_no_offs)}$hint \
             [tile, ..], [source]{, policy}",
        }
        modifiers { to: StateSpace, from: StateSpace }
        reads { tile: Coordinates, source: Address, policy: B64 }
    }

    /// Asks for a tile of a tensor to be brought into the cache.
    PrefetchTensor {
        forms {
            "cp.async.bulk.prefetch.$tensor.L2.global$gather$hint [tile, ..]{, offsets}{, policy}",
        }
        reads { tile: Coordinates, offsets: Any, policy: Any }
    }

    /// Changes a field of a tensor's descriptor.
    EditTensorMap {
        forms {
            "tensormap.replace.tile.field(global_address|rank|elemtype|interleave_layout\
             |swizzle_mode|swizzle_atomicity|fill_mode)\
             {.space(global|shared|shared::cta)}.b1024.ty(b32|b64) [descriptor], value",
            "tensormap.replace.tile.field(box_dim|global_dim|global_stride|element_stride)\
             {.space(global|shared|shared::cta)}.b1024.ty(b32|b64) [descriptor], dimension, value",
        }
        modifiers { ty: Type }
        reads { descriptor: Address, dimension: B32, value: ty }
    }

    /// Stores without waiting.
    Store {
        forms {
            "st.async{.weak}{.scope(cluster)}{.space($shared)}.$tracked\
             {.vector(v2|v4)}.ty($words|b128|f32|f64) [address], value, [barrier]",
            "st.async{.mmio}.release.scope(gpu|sys){.space(global)}\
             .ty(b8|b16|u8|u16|s8|s16|$words|f32|f64) [address], value",
        }
        modifiers { vector: Option<Vector>, ty: Type }
        reads { address: Address, value: Any, barrier: Address }
    }

    /// Updates memory atomically without waiting.
    Reduce {
        forms {
            "red.async.relaxed.scope(cluster){.space(shared::cluster)}.$tracked.$op.ty($words) \
             [address], value{, [barrier]}",
            "red.async{.mmio}.release.scope(cluster|gpu|sys){.space(global)}.op(add)\
             .ty(u32|s32|u64|s64) [address], value",
        }
        modifiers { ty: Type }
        reads { address: Address, value: ty, barrier: Address }
    }

    /// Clears a run of shared memory.
    Clear {
        forms { "st.bulk{.weak}{.space(shared::cta)} [address], size, zero" }
        reads { address: Address, size: Any, zero: Immediate }
    }
}
