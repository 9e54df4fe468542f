//! Floating-point arithmetic.

use ptx_parser::instructions::float::{self as ptx, *};
use ptx_parser::modifiers::{Extremum, SignOp};

use super::approximate;
use crate::builder::Builder;
use crate::ir::{Class, FloatMode, FloatOp, Operand, Rounding, Scalar, Value};

pub(super) fn lower(b: &Builder, instruction: Float<Operand>) {
    match instruction {
        Float::Arithmetic(Arithmetic { opcode, rounding, ftz, sat, ty: _, d, a: x, b: y }) => {
            let op = match opcode {
                ArithmeticOpcode::Add => FloatOp::Add,
                ArithmeticOpcode::Sub => FloatOp::Sub,
                ArithmeticOpcode::Mul => FloatOp::Mul,
            };
            let mode = FloatMode::with_ftz(ftz);
            let mode = rounding.map_or(FloatMode { may_fuse: true, ..mode }, |r| mode.rounded(r));
            b.write(&d, saturate_if(b, sat, ftz, binary(b, op, mode, b.read(&x), b.read(&y))));
        }
        Float::Fma(Fma { opcode: _, rounding, ftz, sat, relu, ty, d, a: x, b: y, c }) => {
            let args = b.read_each(&[x, y, c]);
            let result = match crate::ir::Ty::from(ty).scalar {
                Scalar::Bf16 => bf16_fma(b, &args),
                _ => {
                    b.floats(FloatMode::with_ftz(ftz).rounded(rounding)).apply(FloatOp::Fma, &args)
                }
            };
            b.write(&d, relu_if(b, relu, saturate_if(b, sat, ftz, result)));
        }
        Float::Divide(Divide { rounding, ftz, ty: _, d, a: x, b: y }) => {
            let f = b.floats(FloatMode::with_ftz(ftz).rounded(rounding));
            b.write(&d, f.binary(FloatOp::Div, b.read(&x), b.read(&y)));
        }
        Float::FastDivide(FastDivide { range, ftz, d, a: x, b: y }) => {
            let (x, y) = (b.read(&x), b.read(&y));
            let quotient = match range {
                DivisorRange::Limited => approximate::quotient(b, x, y, ftz),
                DivisorRange::Full => b.floats(FloatMode::with_ftz(ftz)).binary(FloatOp::Div, x, y),
            };
            b.write(&d, quotient);
        }
        Float::Root(Root { opcode, rounding, ftz, ty: _, d, a }) => {
            let (f, x) = (b.floats(FloatMode::with_ftz(ftz).rounded(rounding)), b.read(&a));
            match opcode {
                RootOpcode::Reciprocal => b.write(&d, f.binary(FloatOp::Div, b.like(x, 1.0), x)),
                RootOpcode::SquareRoot => b.write(&d, f.apply(FloatOp::Sqrt, &[x])),
            }
        }
        Float::Approximate(Approximate { opcode, ftz, ty: _, d, a }) => {
            b.write(&d, b.map_lanes(b.read(&a), |x| approximate::function(b, opcode, x, ftz)));
        }
        Float::Sign(Sign { opcode, ftz, ty: _, d, a }) => {
            let x = b.flush_if(ftz, b.read(&a));
            b.write(&d, if opcode == SignOp::Abs { b.abs(x) } else { b.neg(x) });
        }
        Float::CopySign(CopySign { ty: _, d, a: sign, b: magnitude }) => {
            b.write(&d, b.copy_sign(b.read(&magnitude), b.read(&sign)));
        }
        Float::MinMax(MinMax { opcode, ftz, nan, xorsign, abs, ty: _, d, a: x, b: y, c }) => {
            let op = if opcode == Extremum::Min { FloatOp::Min } else { FloatOp::Max };
            let inputs: Vec<_> =
                [x, y].into_iter().chain(c).map(|operand| b.read(&operand)).collect();
            let compared: Vec<_> = inputs.iter().map(|&x| if abs { b.abs(x) } else { x }).collect();
            let mut result = compared[1..].iter().fold(compared[0], |best, &next| {
                let better = binary(b, op, FloatMode::with_ftz(ftz), best, next);
                if nan { b.nan_if(b.or(b.is_nan(best), b.is_nan(next)), better) } else { better }
            });
            if xorsign {
                let sign =
                    b.bitcast(b.xor(b.bits_of(inputs[0]), b.bits_of(inputs[1])), b.ty(result));
                result = b.select(b.is_nan(result), result, b.copy_sign(result, sign));
            }
            b.write(&d, result);
        }
        Float::Test(Test { class, ty: _, p, a }) => {
            let x = b.read(&a);
            let truth = match class {
                ptx::Class::Finite => b.is(Class::Finite, x),
                ptx::Class::Infinite => b.is(Class::Infinite, x),
                ptx::Class::Number => b.not(b.is_nan(x)),
                ptx::Class::NotANumber => b.is_nan(x),
                ptx::Class::Normal => b.is(Class::NormalOrZero, x),
                ptx::Class::Subnormal => b.is(Class::Subnormal, x),
            };
            b.write(&p, truth);
        }
    }
}

/// A bf16 as the f32 that it is the top half of. Any other float stays as it is.
pub(super) fn promote(b: &Builder, x: Value) -> Value {
    if b.ty(x).scalar == Scalar::Bf16 { b.any_mode().resize(x, Scalar::F32) } else { x }
}

/// An operation on two floats. On bf16 it is done in f32, which has more than twice the bits, so
/// that the second rounding changes nothing.
pub(super) fn binary(b: &Builder, op: FloatOp, mode: FloatMode, x: Value, y: Value) -> Value {
    let result = b.floats(mode).binary(op, promote(b, x), promote(b, y));
    b.any_mode().resize(result, b.ty(x).scalar)
}

/// A sum of three terms can be rounded twice only if the first rounding is to odd. Of the two f32
/// values around the exact result, that is the one whose last bit is set.
fn bf16_fma(b: &Builder, args: &[Value]) -> Value {
    let args: Vec<_> = args.iter().map(|&x| promote(b, x)).collect();
    let rounded = |rounding| b.floats(FloatMode::IEEE.rounded(rounding)).apply(FloatOp::Fma, &args);
    let (down, up) = (rounded(Rounding::Down), rounded(Rounding::Up));
    b.any_mode().resize(b.select(b.has_bit(b.bits_of(down), 0), down, up), Scalar::Bf16)
}

/// `.sat`: clamps to [0, 1], and turns NaN into 0. With `flushed`, `x` is known not to be subnormal.
pub(super) fn saturate_if(b: &Builder, sat: bool, flushed: bool, x: Value) -> Value {
    if !sat {
        return x;
    }
    let mode = if flushed { FloatMode::INDIFFERENT } else { FloatMode::IEEE };
    binary(b, FloatOp::Min, mode, binary(b, FloatOp::Max, mode, x, b.like(x, 0.0)), b.like(x, 1.0))
}

/// `.relu`: turns what is negative into 0, and keeps NaN.
pub(super) fn relu_if(b: &Builder, relu: bool, x: Value) -> Value {
    if relu { b.nan_if(b.is_nan(x), b.select(b.not(b.is_negative(x)), x, 0)) } else { x }
}
