//! Floating-point arithmetic, in every precision.

use ptx_parser_macros::instructions;

use crate::Type;
use crate::modifiers::{Extremum, Rounding, SignOp, modifier};

modifier! {
    ArithmeticOpcode { Add = "add", Sub = "sub", Mul = "mul" }

    FmaOpcode { Fma = "fma", Mad = "mad" }

    RootOpcode { Reciprocal = "rcp", SquareRoot = "sqrt" }

    Function {
        Reciprocal = "rcp", SquareRoot = "sqrt", ReciprocalSquareRoot = "rsqrt",
        Sine = "sin", Cosine = "cos", Log2 = "lg2", Exp2 = "ex2", Tanh = "tanh",
    }

    /// The range of divisors for which an approximate division holds its bound.
    DivisorRange { Limited = "approx", Full = "full" }

    Class {
        Finite = "finite", Infinite = "infinite", Number = "number",
        NotANumber = "notanumber", Normal = "normal", Subnormal = "subnormal",
    }
}

instructions! {
    /// Floating-point arithmetic.
    family Float;
    set half = "f16|f16x2";
    set brain = "bf16|bf16x2";

    /// Adds, subtracts or multiplies. With no rounding written, a product and a sum may fuse.
    Arithmetic {
        forms {
            "add|sub|mul{.rounding}{.ftz}{.sat}.ty(f32) d, a, b",
            "add|sub|mul{.rounding}{.ftz}.ty(f32x2) d, a, b",
            "add|sub|mul{.rounding}.ty(f64) d, a, b",
            "add|sub|mul{.rounding(rn)}{.ftz}{.sat}.ty($half) d, a, b",
            "add|sub|mul{.rounding(rn)}.ty($brain) d, a, b",
        }
        modifiers {
            opcode: ArithmeticOpcode, rounding: Option<Rounding>, ftz: bool, sat: bool, ty: Type,
        }
        writes { d: ty }
        reads { a: ty, b: ty }
    }

    /// Multiplies and adds, with one rounding.
    Fma {
        forms {
            "fma|mad.rounding{.ftz}{.sat}.ty(f32) d, a, b, c",
            "fma.rounding{.ftz}.ty(f32x2) d, a, b, c",
            "fma|mad.rounding.ty(f64) d, a, b, c",
            "fma.rounding(rn){.ftz}{.sat}.ty($half) d, a, b, c",
            "fma.rounding(rn){.ftz}.relu.ty($half) d, a, b, c",
            "fma.rounding(rn){.relu}.ty($brain) d, a, b, c",
        }
        modifiers {
            opcode: FmaOpcode, rounding: Rounding, ftz: bool, sat: bool, relu: bool, ty: Type,
        }
        writes { d: ty }
        reads { a: ty, b: ty, c: ty }
    }

    /// Divides, correctly rounded.
    Divide {
        forms { "div.rounding{.ftz}.ty(f32) d, a, b", "div.rounding.ty(f64) d, a, b" }
        modifiers { rounding: Rounding, ftz: bool, ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty }
    }

    /// Divides to within two units in the last place.
    FastDivide {
        forms { "div.range{.ftz}.f32 d, a, b" }
        modifiers { range: DivisorRange, ftz: bool }
        writes { d: Type::F32 }
        reads { a: Type::F32, b: Type::F32 }
    }

    /// The reciprocal or the square root, correctly rounded.
    Root {
        forms { "rcp|sqrt.rounding{.ftz}.ty(f32) d, a", "rcp|sqrt.rounding.ty(f64) d, a" }
        modifiers { opcode: RootOpcode, rounding: Rounding, ftz: bool, ty: Type }
        writes { d: ty }
        reads { a: ty }
    }

    /// A function, to within the manual's bound for it.
    Approximate {
        forms {
            "rcp|sqrt|rsqrt|sin|cos|lg2|ex2.approx{.ftz}.ty(f32) d, a",
            "rcp.approx.ftz.ty(f64) d, a",
            "rsqrt.approx{.ftz}.ty(f64) d, a",
            "ex2.approx.ty($half) d, a",
            "ex2.approx.ftz.ty($brain) d, a",
            "tanh.approx.ty(f32|$half|$brain) d, a",
        }
        modifiers { opcode: Function, ftz: bool, ty: Type }
        writes { d: ty }
        reads { a: ty }
    }

    /// The absolute value or the negation.
    Sign {
        forms { "abs|neg{.ftz}.ty(f32|$half) d, a", "abs|neg.ty(f64|$brain) d, a" }
        modifiers { opcode: SignOp, ftz: bool, ty: Type }
        writes { d: ty }
        reads { a: ty }
    }

    /// The magnitude of `b` with the sign of `a`.
    CopySign {
        forms { "copysign.ty(f32|f64) d, a, b" }
        modifiers { ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty }
    }

    /// The smallest or the largest value. A NaN loses, unless `.NaN` is written.
    MinMax {
        forms {
            "min|max{.ftz}{.nan(NaN)}.ty(f32|$half) d, a, b",
            "min|max{.ftz}{.nan(NaN)}.xorsign.abs.ty(f32|$half) d, a, b",
            "min|max{.ftz}{.nan(NaN)}{.abs}.ty(f32) d, a, b, c",
            "min|max{.nan(NaN)}.ty($brain) d, a, b",
            "min|max{.nan(NaN)}.xorsign.abs.ty($brain) d, a, b",
            "min|max.ty(f64) d, a, b",
        }
        modifiers { opcode: Extremum, ftz: bool, nan: bool, xorsign: bool, abs: bool, ty: Type }
        writes { d: ty }
        reads { a: ty, b: ty, c: ty }
    }

    /// Tests what kind of value `a` is.
    Test {
        forms { "testp.class.ty(f32|f64) p, a" }
        modifiers { class: Class, ty: Type }
        writes { p: Type::Pred }
        reads { a: ty }
    }
}
