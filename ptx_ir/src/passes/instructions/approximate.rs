//! The `.approx` instructions, from the hardware's estimates.
//!
//! An f32 estimate flushes subnormals, which is just what `.ftz` asks. Without `.ftz`, the argument
//! is scaled into the normal range and the result scaled back.

use std::f64::consts::TAU;

use ptx_parser::instructions::float::Function;

use crate::builder::Builder;
use crate::ir::Comparison::Lt;
use crate::ir::{Estimate, FloatMode, FloatOp, Scalar, Ty, Value};

const SMALLEST_NORMAL: f64 = f32::MIN_POSITIVE as f64;
/// Multiplying by two to this power makes any f32 subnormal normal.
const LIFT: i32 = 24;
/// Below this, `tanh(x)` is `x` to within 2^-13.
const TANH_IS_LINEAR: f64 = 1.0 / 64.0;

pub(super) fn function(b: &Builder, function: Function, x: Value, ftz: bool) -> Value {
    match b.ty(x).scalar {
        Scalar::F32 => of_f32(b, function, x, ftz),
        Scalar::F64 => of_f64(b, function, x, ftz),
        // What f32 flushes is too small for f16 anyway, and on bf16 `ex2` always has `.ftz`.
        half => {
            let result = of_f32(b, function, b.any_mode().resize(x, Scalar::F32), true);
            b.any_mode().resize(result, half)
        }
    }
}

/// `div.approx`: a divisor above 2^126 has a reciprocal of 0, as the manual says.
pub(super) fn quotient(b: &Builder, mut x: Value, mut y: Value, ftz: bool) -> Value {
    let f = b.floats(FloatMode::with_ftz(ftz));
    if !ftz {
        let factor = power_of_two_if(b, f.compare(Lt, b.abs(y), SMALLEST_NORMAL), LIFT);
        (x, y) = (f.mul(x, factor), f.mul(y, factor));
    }
    f.mul(x, b.estimate(Estimate::Reciprocal, y))
}

fn power_of_two_if(b: &Builder, condition: Value, exponent: i32) -> Value {
    b.select(condition, b.constant(Ty::F32, 2_f32.powi(exponent).to_bits().into()), 1.0)
}

fn of_f32(b: &Builder, function: Function, x: Value, ftz: bool) -> Value {
    let f = b.ieee();
    let estimate = match function {
        Function::Reciprocal => Estimate::Reciprocal,
        Function::SquareRoot => Estimate::Sqrt,
        Function::ReciprocalSquareRoot => Estimate::ReciprocalSqrt,
        Function::Log2 => Estimate::Log2,
        Function::Exp2 => Estimate::Exp2,
        // Their bounds are absolute, so a subnormal may be lost.
        Function::Sine => return b.flush_if(ftz, b.estimate(Estimate::Sin, turns(b, x))),
        Function::Cosine => return b.estimate(Estimate::Cos, turns(b, x)),
        Function::Tanh => return tanh(b, x),
    };
    if ftz {
        return b.estimate(estimate, x);
    }
    if estimate == Estimate::Reciprocal {
        let (fraction, exponent) = f.split(x);
        return f.scale(b.estimate(estimate, fraction), b.negate(exponent));
    }
    if estimate == Estimate::Exp2 {
        let underflows = f.compare(Lt, x, SMALLEST_NORMAL.log2());
        let raised = f.add(x, b.select(underflows, b.like(x, 64.0), 0.0));
        return f.mul(b.estimate(estimate, raised), power_of_two_if(b, underflows, -64));
    }
    let is_tiny = f.compare(Lt, x, SMALLEST_NORMAL);
    let result = b.estimate(estimate, f.mul(x, power_of_two_if(b, is_tiny, LIFT)));
    match estimate {
        Estimate::Log2 => {
            f.binary(FloatOp::Sub, result, b.select(is_tiny, b.like(x, f64::from(LIFT)), 0.0))
        }
        Estimate::Sqrt => f.mul(result, power_of_two_if(b, is_tiny, -LIFT / 2)),
        _ => f.mul(result, power_of_two_if(b, is_tiny, LIFT / 2)),
    }
}

fn turns(b: &Builder, radians: Value) -> Value {
    b.any_mode().mul(radians, 1.0 / TAU)
}

/// `1 - 2 / (e^2x + 1)` on the magnitude, except near 0, where that cancels.
fn tanh(b: &Builder, x: Value) -> Value {
    let (f, magnitude) = (b.any_mode(), b.abs(x));
    let power = b.estimate(Estimate::Exp2, f.mul(magnitude, 2.0 * std::f64::consts::LOG2_E));
    let far = f.fma(b.estimate(Estimate::Reciprocal, f.add(power, 1.0)), -2.0, 1.0);
    b.select(f.compare(Lt, magnitude, TANH_IS_LINEAR), x, b.copy_sign(far, x))
}

/// `rcp` and `rsqrt`. With `.ftz` they work on the high word alone.
fn of_f64(b: &Builder, function: Function, x: Value, ftz: bool) -> Value {
    if !ftz {
        return b.ieee().binary(FloatOp::Div, b.like(x, 1.0), b.ieee().apply(FloatOp::Sqrt, &[x]));
    }
    let estimate = if function == Function::Reciprocal {
        Estimate::Reciprocal
    } else {
        Estimate::ReciprocalSqrt
    };
    let high_word = |x| b.bitcast(b.and(b.bits_of(x), !0xffff_ffff_u64), Ty::F64);
    let result = b.estimate(estimate, b.flush_if(true, high_word(x)));
    let rounded = b.flush_if(true, high_word(b.step(result, 1_u64 << 31)));
    high_word(b.nan_if(b.is_nan(result), rounded))
}
