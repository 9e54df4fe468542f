//! Conversions that put two narrow numbers in one register, or take them out.

use ptx_parser_macros::instructions;

use crate::Type::{B16, B32, S32};
use crate::format::Format;

instructions! {
    /// Conversions of pairs. `a` goes above `b`.
    family Packed;
    set bytes = "e4m3x2|e5m2x2";

    /// Rounds two floats to eight bits each.
    ToBytes {
        forms {
            "cvt.rn.satfinite{.relu}.to($bytes).from(f32) d, a, b",
            "cvt.rn.satfinite{.relu}.to($bytes).from(f16x2|bf16x2) d, a",
        }
        modifiers { relu: bool, to: Format, from: Format }
        writes { d: B16.relaxed(None) }
        reads { a: from.register().relaxed(None), b: from.register().relaxed(None) }
    }

    /// Widens two floats of eight bits to halves.
    FromBytes {
        forms { "cvt.rn{.relu}.to(f16x2).from($bytes) d, a" }
        modifiers { relu: bool, to: Format, from: Format }
        writes { d: B32.relaxed(None) }
        reads { a: B16.relaxed(None) }
    }

    /// Saturates two integers and packs them, below the low bits of `c`.
    Pack {
        forms {
            "cvt.pack.sat.to(u16|s16).from(s32) d, a, b",
            "cvt.pack.sat.to(u2|s2|u4|s4|u8|s8).from(s32).b32 d, a, b, c",
        }
        modifiers { to: Format, from: Format }
        writes { d: B32.relaxed(None) }
        reads { a: S32.relaxed(None), b: S32.relaxed(None), c: B32.relaxed(None) }
    }
}
