//! Forms that `ptxas` accepts, and whose meaning the manual does not give.

use ptx_parser_macros::instructions;

use crate::OperandType::{Address, Any, Coordinates};
use crate::Type::{self, F64, Pred};

instructions! {
    /// Forms beyond the manual. They are declared so that they are not called invalid.
    family Undocumented;
    set many = "sync.aligned.shape(m8n8|m8n16|m16n8|m16n16).count(x8|x16|x32|x64|x128){.trans}\
                {.space(shared|shared::cta)}.ty(b8|b16|b8x16)";

    /// A link of a carry chain that has 16 bits, or saturates.
    OddCarry {
        forms {
            "addc|subc.ty(u16|s16) d, a, b",
            "addc|subc{.cc}.sat.ty(s32) d, a, b",
            "madc.part(lo|hi).ty(u16|s16) d, a, b, c",
        }
        modifiers { ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty, c: ty }
    }

    /// A rounded reciprocal that flushes doubles.
    FlushedReciprocal {
        forms { "rcp.rounding(rn|rz|rm|rp).ftz.f64 d, a" }
        writes { d: F64 }
        reads { a: F64 }
    }

    /// Multiplies and adds brain floats, and rounds other than to the nearest.
    DirectedFma {
        forms { "fma.rounding(rz|rm|rp){.relu}.ty(bf16|bf16x2) d, a, b, c" }
        modifiers { ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty, c: ty }
    }

    /// A test for no class of value.
    TestNothing {
        forms { "testp.ty(f32|f64) p, a" }
        modifiers { ty: Type }
        writes { p: Pred }
        reads { a: ty }
    }

    /// An asynchronous reduction that nothing tracks, other than a releasing sum.
    UntrackedReduce {
        forms {
            "red.async{.mmio}.semantics(relaxed|release).scope(gpu|sys){.global}\
             .op(and|or|xor|add|inc|dec|min|max).ty(b32|b64|u32|u64|s32|s64) [address], value",
        }
        modifiers { ty: Type }
        reads { address: Address, value: ty }
    }

    /// A bulk copy with a value where an address in shared memory belongs.
    CopyWithoutBrackets {
        forms {
            "cp.async.bulk.to(shared::cta|shared::cluster).from(global|shared::cta)\
             .mbarrier::complete_tx::bytes [target], [source], size, bare",
            "cp.async.bulk.tensor.rank(<1..5>d).global.shared::cta.bulk_group [tile, ..], bare",
        }
        reads { target: Address, source: Address, size: Any, tile: Coordinates, bare: Any }
    }

    /// A load or store of small matrices, with the count of a transfer to tensor memory.
    ManyMatrices {
        forms {
            "ldmatrix.$many d, [address]",
            "stmatrix.$many [address], value",
        }
        writes { d: Any }
        reads { address: Address, value: Any }
    }
}
