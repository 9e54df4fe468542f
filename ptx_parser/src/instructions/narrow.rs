//! Narrow numbers: conversions to and from them, and arithmetic that mixes them with wide ones.

use ptx_parser_macros::instructions;

use crate::Type::{self, B16, B32, F32};
use crate::format::Format;
use crate::modifiers::Rounding;

instructions! {
    /// Conversions and arithmetic on narrow numbers.
    family Narrow;
    set small = "e2m3x2|e3m2x2|e2m1x2";
    set pairs = "e4m3x2|e5m2x2|e2m3x2|e3m2x2|e2m1x2";
    set quads = "e4m3x4|e5m2x4|e2m3x4|e3m2x4|e2m1x4";
    set halves = "f16x2|bf16x2";
    set scaled = "{.scaled(scaled::n2::ue8m0)}";

    /// Converts to or from a pair of floats of eight bits or fewer.
    ConvertPair {
        forms {
            "cvt.rounding(rn).satfinite{.relu}.to($small).from(f32) d, a, b",
            "cvt.rounding(rn).satfinite{.relu}.to($small).from($halves) d, a",
            "cvt.rounding(rn){.relu}.to(f16x2).from($small) d, a",
            "cvt.rounding(rz|rp){.satfinite}.to(ue8m0x2).from(f32) d, a, b",
            "cvt.rounding(rz|rp){.satfinite}.to(ue8m0x2).from(bf16x2) d, a",
            "cvt.rounding(rn).to(bf16x2).from(ue8m0x2) d, a",
            "cvt.rounding(rn).satfinite{.relu}$scaled.to(s2f6x2).from(f32) d, a, b{, scale}",
            "cvt.rounding(rn).satfinite{.relu}$scaled.to(s2f6x2).from(bf16x2) d, a{, scale}",
            "cvt.rounding(rn){.satfinite}{.relu}$scaled.to(bf16x2).from($pairs|s2f6x2) \
             d, a{, scale}",
        }
        modifiers { rounding: Rounding, to: Format, from: Format }
        writes { d: to.register().relaxed(None) }
        reads { a: from.register().relaxed(None), b: from.register().relaxed(None), scale: B16 }
    }

    /// Converts two or four floats, and lets random bits decide which way each rounds.
    ConvertStochastically {
        forms {
            "cvt.rs{.relu}{.satfinite}.to($halves).from(f32) d, a, b, random",
            "cvt.rs{.relu}.satfinite.to($quads).from(f32) d, four, random",
        }
        modifiers { to: Format, from: Format }
        writes { d: to.register().relaxed(None) }
        reads { a: F32.relaxed(None), b: F32.relaxed(None), four: F32.several(4), random: B32 }
    }

    /// Arithmetic in f32, on sources of which all but `c` are halves.
    MixedPrecision {
        forms {
            "add|sub{.rounding}{.sat}.to(f32).from(f16|bf16) d, a, c",
            "fma.rounding{.sat}.to(f32).from(f16|bf16) d, a, b, c",
        }
        modifiers { rounding: Option<Rounding>, to: Type, from: Type }
        writes { d: to }
        reads { a: from, b: from, c: to }
    }

    /// Multiplies and adds, but gives zero for the NaN that marks a tensor's padding.
    FmaWithinBounds {
        forms {
            "fma.rounding(rn).oob{.relu}{.sat}.ty(f16|f16x2) d, a, b, c",
            "fma.rounding.oob{.relu}.ty(bf16|bf16x2) d, a, b, c",
        }
        modifiers { rounding: Rounding, ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty, c: ty }
    }

    /// Integer arithmetic on four bytes, and what `Integer` lacks for pairs and for saturation.
    PackedInteger {
        forms {
            "add|sub{.sat}.ty(u8x4|s8x4) d, a, b",
            "add.sat.ty(u16x2|s16x2|u32) d, a, b",
            "sub.ty(u16x2|s16x2) d, a, b",
            "min|max{.relu}.ty(u8x4|s8x4) d, a, b",
            "neg.ty(s8x4|u16x2|s16x2) d, a",
        }
        writes { d: B32 }
        reads { a: B32, b: B32 }
    }
}
