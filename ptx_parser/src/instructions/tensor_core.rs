//! The fifth generation of tensor cores, and their memory: `tcgen05`.

use ptx_parser_macros::instructions;

use super::matrix::numbers;
use crate::OperandType::{self, Address, Any, Immediate};
use crate::Type::{self, B16, B32, B64};
use crate::modifiers::Word;

/// The registers that one lane moves: `count` times its share of a shape such as `.16x128b`.
fn registers(shape: Word, count: Word) -> OperandType {
    let ([lanes, bits, halves], [count]) = (numbers(shape), numbers(count));
    B32.several(lanes * bits * halves * count / (32 * 32))
}

instructions! {
    /// The fifth generation of tensor cores, which work on a memory of their own.
    family TensorCore;
    set group = "group(cta_group::1|cta_group::2)";
    set whole = "shape(16x64b|16x128b|16x256b|32x32b)";
    set count = "count(x1|x2|x4|x8|x16|x32|x64|x128)";
    set reduce = "op(min|max){.abs}{.nan(NaN)}.ty(f32|u32|s32)";
    set plain = "kind(kind::f16|kind::tf32|kind::f8f6f4|kind::i8)";
    set scaled = "kind(kind::mxf8f6f4|kind::mxf4|kind::mxf4nvf4).block_scale\
                  {.scales(scale_vec::1X|scale_vec::2X|scale_vec::4X|block16|block32)}";
    set keep_a = "{.collector(collector::a::fill|collector::a::use|collector::a::lastuse\
                  |collector::a::discard)}";
    set keep_b = "{.collector(collector::b<0..3>::fill|collector::b<0..3>::use\
                  |collector::b<0..3>::lastuse|collector::b<0..3>::discard)}";
    set masked = "descriptor{, disabled}, accumulate{, d_scale}";
    set scales = "descriptor, [a_scale], [b_scale], accumulate";
    set columns = "descriptor, accumulate{, zero_columns}";

    /// Takes columns of tensor memory, gives them back, or gives up the right to take more.
    Allocate {
        forms {
            "tcgen05.action(alloc).$group.sync.aligned{.space(shared::cta)}.b32 [result], columns",
            "tcgen05.action(dealloc).$group.sync.aligned.b32 start, columns",
            "tcgen05.action(relinquish_alloc_permit).$group.sync.aligned",
        }
        reads { result: Address, start: B32, columns: B32 }
    }

    /// Loads registers from tensor memory.
    Load {
        forms {
            "tcgen05.ld.sync.aligned.$whole.$count{.pack(pack::16b)}.b32 d, [address]",
            "tcgen05.ld.sync.aligned.shape(16x32bx2).$count{.pack(pack::16b)}.b32 \
             d, [address], split",
        }
        writes { d: registers(shape, count) }
        reads { address: Address, split: Immediate }
    }

    /// Loads registers from tensor memory, and their smallest or largest value.
    LoadAndReduce {
        forms {
            "tcgen05.ld.red.sync.aligned.shape(32x32b).$count.$reduce d, extremum, [address]",
            "tcgen05.ld.red.sync.aligned.shape(16x32bx2).$count.$reduce \
             d, extremum, [address], split",
        }
        modifiers { ty: Type }
        writes { d: registers(shape, count), extremum: ty }
        reads { address: Address, split: Immediate }
    }

    /// Stores registers to tensor memory.
    Store {
        forms {
            "tcgen05.st.sync.aligned.$whole.$count{.unpack(unpack::16b)}.b32 [address], value",
            "tcgen05.st.sync.aligned.shape(16x32bx2).$count{.unpack(unpack::16b)}.b32 \
             [address], split, value",
        }
        reads { address: Address, split: Immediate, value: registers(shape, count) }
    }

    /// Starts a copy from shared memory to tensor memory.
    CopyIn {
        forms {
            "tcgen05.cp.$group.shape(128x256b|4x256b|128x128b|64x128b|32x128b)\
             {.multicast(warpx2::02_13|warpx2::01_23|warpx4)}\
             {.to(b8x16)}{.from(b6x16_p32|b4x16_p64)} [address], source",
        }
        reads { address: Address, source: B64 }
    }

    /// Starts to move a matrix down by a row.
    Shift {
        forms { "tcgen05.shift.$group.down [address]" }
        reads { address: Address }
    }

    /// Starts a product. `a` is described in shared memory, or lies in tensor memory.
    Multiply {
        forms {
            "tcgen05.mma.$group.$plain$keep_a [d], a, b, $masked",
            "tcgen05.mma.$group.$plain{.ashift}$keep_a [d], [a_address], b, $masked",
            "tcgen05.mma.sp.$group.$plain$keep_a [d], a, b, [metadata], $masked",
            "tcgen05.mma.sp.$group.$plain{.ashift}$keep_a [d], [a_address], b, [metadata], $masked",
            "tcgen05.mma.$group.$scaled$keep_a [d], a, b, $scales",
            "tcgen05.mma.$group.$scaled$keep_a [d], [a_address], b, $scales",
            "tcgen05.mma.sp.$group.$scaled$keep_a [d], a, b, [metadata], $scales",
            "tcgen05.mma.sp.$group.$scaled$keep_a [d], [a_address], b, [metadata], $scales",
            "tcgen05.mma.ws.group(cta_group::1).$plain$keep_b [d], a, b, $columns",
            "tcgen05.mma.ws.group(cta_group::1).$plain$keep_b [d], [a_address], b, $columns",
            "tcgen05.mma.ws.sp.group(cta_group::1).$plain$keep_b [d], a, b, [metadata], $columns",
            "tcgen05.mma.ws.sp.group(cta_group::1).$plain$keep_b \
             [d], [a_address], b, [metadata], $columns",
        }
        modifiers { ws: bool }
        reads {
            d: Address, a: B64, a_address: Address, b: B64, metadata: Address, descriptor: B32,
            disabled: Any, accumulate: Any, d_scale: Immediate,
            a_scale: Address, b_scale: Address, zero_columns: B64,
        }
    }

    /// Waits for loads or stores, or orders operations around a barrier.
    Order {
        forms {
            "tcgen05.action(wait::ld|wait::st).sync.aligned",
            "tcgen05.action(fence::before_thread_sync|fence::after_thread_sync)",
        }
    }

    /// Has an `mbarrier` track the operations started so far.
    Commit {
        forms {
            "tcgen05.commit.$group.mbarrier::arrive::one{.space(shared::cluster)}\
             {.multicast(multicast::cluster)}.b64 [barrier]{, blocks}",
        }
        reads { barrier: Address, blocks: B16 }
    }
}
