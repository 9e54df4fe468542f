//! Accesses through addresses that stand for memory on several devices.

use ptx_parser_macros::instructions;

use crate::OperandType::{Address, Any};
use crate::Type::B32;
use crate::format::Format;
use crate::modifiers::{Scope, Vector};

instructions! {
    /// Accesses through addresses that stand for memory on several devices at once.
    family Multimem;
    set place = "{.scope}{.global}";
    set integer = "b32|b64|u32|u64|s32|s64";
    set float = "f16|f16x2|bf16|bf16x2|f32|f64";
    set fp8 = "e5m2|e5m2x2|e5m2x4|e4m3|e4m3x2|e4m3x4";
    set op = "min|max|add|and|or|xor";
    set bulk = "async.bulk.global.shared::cta.bulk_group";

    /// Loads from every device, and combines the values.
    Load {
        forms {
            "multimem.ld_reduce{.semantics(weak|relaxed|acquire)}$place.op($op).ty($integer) \
             d, [address]",
            "multimem.ld_reduce{.semantics(weak|relaxed|acquire)}$place.op(min|max|add)\
             {.precision(acc::f32|acc::f16)}{.vector}.ty($float|$fp8) d, [address]",
        }
        modifiers { scope: Option<Scope>, vector: Option<Vector>, ty: Format }
        writes { d: ty.register().relaxed(vector) }
        reads { address: Address }
    }

    /// Stores to every device.
    Store {
        forms {
            "multimem.st{.semantics(weak|relaxed|release)}$place{.vector}.ty($integer|$float|$fp8) \
             [address], value",
        }
        modifiers { scope: Option<Scope>, vector: Option<Vector>, ty: Format }
        reads { address: Address, value: ty.register().relaxed(vector) }
    }

    /// Updates every device's memory atomically.
    Reduce {
        forms {
            "multimem.red{.semantics(relaxed|release)}$place.op($op).ty($integer) [address], value",
            "multimem.red{.semantics(relaxed|release)}$place.op(add){.vector}.ty($float) \
             [address], value",
        }
        modifiers { scope: Option<Scope>, vector: Option<Vector>, ty: Format }
        reads { address: Address, value: ty.register().relaxed(vector) }
    }

    /// Copies or combines a run of shared memory into every device's memory.
    CopyBulk {
        forms {
            "multimem.cp.$bulk{.cp_mask} [target], [source], size{, mask}",
            "multimem.cp.reduce.$bulk.op($op|inc|dec){.noftz}.ty($integer|f16|bf16|f32|f64) \
             [target], [source], size",
        }
        reads { target: Address, source: Address, size: B32, mask: Any }
    }
}
