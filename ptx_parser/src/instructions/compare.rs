//! Comparison and selection.

use ptx_parser_macros::instructions;

use crate::Type::{self, Pred};
use crate::modifiers::{BoolOp, modifier};

modifier! {
    /// The first six are false on NaN, and their twins that end in `u` are true.
    Comparison {
        Eq = "eq", Ne = "ne", Lt = "lt", Le = "le", Gt = "gt", Ge = "ge",
        Lo = "lo", Ls = "ls", Hi = "hi", Hs = "hs",
        Equ = "equ", Neu = "neu", Ltu = "ltu", Leu = "leu", Gtu = "gtu", Geu = "geu",
        Num = "num", Nan = "nan",
    }
}

instructions! {
    /// Comparison and selection.
    family Compare;
    set equality = "eq|ne";
    set ordered = "eq|ne|lt|le|gt|ge";
    set unsigned = "eq|ne|lt|le|gt|ge|lo|ls|hi|hs";
    set partial = "eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan";
    set any = "b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64";
    set truth = "u32|s32|f32|f16|bf16";

    /// Compares into a predicate, combined with `c`. `q` gets the opposite comparison, or for a
    /// packed type that of the high halves.
    SetPredicate {
        forms {
            "setp.test($equality){.op}.ty(b16|b32|b64) p{|q}, a, b{, {!}c}",
            "setp.test($ordered){.op}.ty(s16|s32|s64) p{|q}, a, b{, {!}c}",
            "setp.test($unsigned){.op}.ty(u16|u32|u64) p{|q}, a, b{, {!}c}",
            "setp.test($partial){.op}{.ftz}.ty(f32|f16|f16x2) p{|q}, a, b{, {!}c}",
            "setp.test($partial){.op}.ty(f64|bf16|bf16x2) p{|q}, a, b{, {!}c}",
        }
        modifiers { test: Comparison, op: Option<BoolOp>, ftz: bool, ty: Type }
        writes { p: Pred, q: Pred }
        reads { a: ty, b: ty, c: Pred }
    }

    /// Compares into a number, combined with `c`: true is all ones, or 1.0.
    Set {
        forms {
            "set.test($equality){.op}{.ftz}.to($truth).ty(b16|b32|b64) d, a, b{, {!}c}",
            "set.test($ordered){.op}{.ftz}.to($truth).ty(s16|s32|s64) d, a, b{, {!}c}",
            "set.test($unsigned){.op}{.ftz}.to($truth).ty(u16|u32|u64) d, a, b{, {!}c}",
            "set.test($partial){.op}{.ftz}.to($truth).ty(f32|f64) d, a, b{, {!}c}",
            "set.test($partial){.op}{.ftz}.to(u16|s16|u32|s32|f16|bf16).ty(f16) d, a, b{, {!}c}",
            "set.test($partial){.op}.to(u16|s16|u32|s32|bf16).ty(bf16) d, a, b{, {!}c}",
            "set.test($partial){.op}{.ftz}.to(u32|s32|f16x2).ty(f16x2) d, a, b{, {!}c}",
            "set.test($partial){.op}.to(u32|s32|bf16x2).ty(bf16x2) d, a, b{, {!}c}",
        }
        modifiers { test: Comparison, op: Option<BoolOp>, ftz: bool, to: Type, ty: Type }
        writes { d: to }
        reads { a: ty, b: ty, c: Pred }
    }

    /// `a` if `c` is true, else `b`.
    Select {
        forms { "selp.ty($any) d, a, b, {!}c" }
        modifiers { ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty, c: Pred }
    }

    /// `a` if `c` is at least zero, else `b`.
    SelectBySign {
        forms { "slct.ty($any).by(s32) d, a, b, c", "slct{.ftz}.ty($any).by(f32) d, a, b, c" }
        modifiers { ftz: bool, ty: Type, by: Type }
        writes { d: ty }
        reads { a: ty, b: ty, c: by }
    }
}
