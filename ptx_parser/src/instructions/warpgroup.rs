//! Asynchronous matrix operations by four warps: `wgmma`.

use ptx_parser_macros::instructions;

use super::matrix::numbers;
use crate::OperandType::{Any, Immediate};
use crate::Type::{B32, B64, Pred};
use crate::format::Format;

instructions! {
    /// Asynchronous matrix operations by a group of four warps.
    family Warpgroup;
    set dense = "wgmma.mma_async.sync.aligned";
    set sparse = "wgmma.mma_async.sp.sync.aligned";
    set halves = "to(f16|f32).a_type(f16|bf16).b_type(f16|bf16)";
    set tf32 = "to(f32).a_type(tf32).b_type(tf32)";
    set fp8 = "to(f16|f32).a_type(e4m3|e5m2).b_type(e4m3|e5m2)";
    set bytes = "to(s32).a_type(u8|s8).b_type(u8|s8){.satfinite}";
    set signs = "accumulate, a_sign, b_sign";

    /// Starts a product. `b`, and `a` unless it is a fragment, describe matrices in shared memory.
    Multiply {
        forms {
            "$dense.shape(m64n<8..256>k16).$halves d, a, b, $signs{, a_transposed}, b_transposed",
            "$dense.shape(m64n<8..256>k8).$tf32 d, a, b, $signs",
            "$dense.shape(m64n<8..256>k32).$fp8 d, a, b, $signs",
            "$dense.shape(m64n<8..256>k32).$bytes d, a, b, accumulate",
            "$dense.shape(m64n<8..256>k256).to(s32).a_type(b1).b_type(b1).and.popc \
             d, a, b, accumulate",
            "$sparse.shape(m64n<8..256>k32).$halves \
             d, a, b, metadata, selector, $signs{, a_transposed}, b_transposed",
            "$sparse.shape(m64n<8..256>k16).$tf32 d, a, b, metadata, selector, $signs",
            "$sparse.shape(m64n<8..256>k64).$fp8 d, a, b, metadata, selector, $signs",
            "$sparse.shape(m64n<8..256>k64).$bytes d, a, b, metadata, selector, accumulate",
        }
        modifiers { to: Format, a_type: Format, b_type: Format }
        writes { d: to.fragment(numbers::<2>(shape)[1] / 2) }
        reads {
            a: Any, b: B64, metadata: B32, selector: Immediate, accumulate: Pred,
            a_sign: Immediate, b_sign: Immediate, a_transposed: Immediate, b_transposed: Immediate,
        }
    }

    /// Orders register accesses with products, groups products, or waits for groups.
    Order {
        forms {
            "wgmma.action(fence|commit_group).sync{.aligned}",
            "wgmma.action(wait_group).sync{.aligned} pending",
        }
        reads { pending: Immediate }
    }
}
