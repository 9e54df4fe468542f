//! Rounds as PTX asks, where OpenCL's arithmetic only rounds to nearest, and in f32 its division
//! and roots do not even do that.
//!
//! Leaves: no directed rounding. An `Estimate` is now as good as OpenCL's function of that name.

use crate::builder::Builder;
use crate::ir::Comparison::{Eq, Gt, Lt};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::*;
use crate::passes::division::{self, Nearest};
use crate::passes::{Outcome, rewrite};

/// OpenCL rounds both correctly in f64.
pub(super) const NEAREST: Nearest = Nearest {
    quotient: |b, x, y| match b.ty(x) {
        Ty::F64 => b.ieee().binary(FloatOp::Div, x, y),
        _ => single_quotient(b, x, y),
    },
    root: |b, x| match b.ty(x) {
        Ty::F64 => b.ieee().apply(FloatOp::Sqrt, &[x]),
        _ => division::nearest_root(b, x),
    },
};

pub(super) fn run(module: &mut Module) -> Outcome {
    rewrite(module, |b, _, inst| {
        match inst.op {
            Op::Float(FloatOp::Estimate(estimate), _) if b.ty(inst.args[0]) == Ty::F32 => {
                b.replace(inst.results[0], refined(b, estimate, inst.args[0]));
            }
            Op::Float(op, FloatMode { rounding, .. }) if rounding != Rounding::Nearest => {
                let args: Vec<_> = inst.args.iter().map(|&arg| b.lanes(arg)).collect();
                let lane = |n: usize| {
                    let args: Vec<_> = args.iter().map(|lanes| lanes[n]).collect();
                    directed(b, as_fma(b, op, &args), rounding)
                };
                b.replace(inst.results[0], b.pack(&Vec::from_iter((0..args[0].len()).map(lane))));
            }
            _ => b.keep(inst),
        }
        Ok(())
    })
}

/// Flushes as an estimate must. One of Newton's steps takes three of them to within one place.
fn refined(b: &Builder, estimate: Estimate, x: Value) -> Value {
    let flush = |x| b.select(b.is(Class::Subnormal, x), b.copy_sign(b.like(x, 0.0), x), x);
    let (f, x) = (b.ieee(), flush(x));
    let y = b.estimate(estimate, x);
    let better = match estimate {
        Estimate::Reciprocal => f.fma(f.fma(b.neg(x), y, 1.0), y, y),
        Estimate::Sqrt => {
            let half_reciprocal = f.mul(b.estimate(Estimate::Reciprocal, y), 0.5);
            f.fma(f.fma(b.neg(y), y, x), half_reciprocal, y)
        }
        Estimate::ReciprocalSqrt => f.fma(f.fma(b.neg(f.mul(x, y)), y, 1.0), f.mul(y, 0.5), y),
        _ => return flush(y),
    };
    flush(b.select(b.is_nan(better), y, better))
}

/// Divides the significands as integers, starting from the estimate, and rounds those.
fn single_quotient(b: &Builder, x: Value, y: Value) -> Value {
    /// The integer quotient has this many bits, or one more.
    const BITS: i32 = 26;
    /// More than the estimate can be off, and little enough for the remainder to fit a word.
    const MARGIN: i32 = 64;
    let f = b.ieee();
    let ((top, top_exponent), (bottom, bottom_exponent)) = (f.split(b.abs(x)), f.split(b.abs(y)));
    let whole = |x, bits| f.to(FloatOp::ToInt(Unsigned), &[f.mul(x, 2_f64.powi(bits))], Ty::I32);
    let below = b.sub(whole(f.mul(top, b.estimate(Estimate::Reciprocal, bottom)), BITS), MARGIN);
    let divisor = b.or(whole(bottom, 24), 1 << 23);
    let excess = b.sub(b.shl(whole(top, 24), BITS), b.mul(below, divisor));
    let missing = b.binary(IntOp::Div(Unsigned), excess, divisor);
    let is_inexact = b.ne(b.mul(missing, divisor), excess);
    let quotient = b.or(b.add(below, missing), b.fit(is_inexact, 32));

    let exponent = b.sub(b.sub(top_exponent, bottom_exponent), BITS);
    let if_normal = b.add(b.shr(quotient, BITS), BITS - 24);
    let if_subnormal = b.sub(b.like(exponent, -149), exponent);
    let dropped = b.at_most(b.binary(IntOp::Max(Signed), if_normal, if_subnormal), 30);
    let half = b.shl(b.i32(1), b.sub(dropped, 1));
    let to_even = b.add(b.sub(half, 1), b.and(b.shr(quotient, dropped), 1));
    let rounded =
        f.to(FloatOp::FromInt(Unsigned), &[b.shr(b.add(quotient, to_even), dropped)], Ty::F32);
    let magnitude = f.scale(rounded, b.add(exponent, dropped));

    // Where either is special, only the other's sign matters.
    let is_regular = |x| b.is(Class::FiniteNonZero, x);
    let tame = |x| b.select(is_regular(x), b.copy_sign(b.like(x, 1.0), x), x);
    let special = f.mul(tame(x), b.estimate(Estimate::Reciprocal, tame(y)));
    b.select(b.and(is_regular(x), is_regular(y)), b.copy_sign(magnitude, special), special)
}

fn as_fma(b: &Builder, op: FloatOp, args: &[Value]) -> [Value; 3] {
    let (x, y) = (args[0], args[1]);
    match op {
        FloatOp::Add => [x, b.like(x, 1.0), y],
        FloatOp::Sub => [x, b.like(x, 1.0), b.neg(y)],
        FloatOp::Mul => {
            let sign = b.bitcast(b.xor(b.bits_of(x), b.bits_of(y)), b.ty(x));
            [x, y, b.copy_sign(b.like(x, 0.0), sign)]
        }
        _ => [x, y, args[2]],
    }
}

/// `x * y + z` to nearest, moved by one place if the sign of its error asks for that.
fn directed(b: &Builder, [x, y, z]: [Value; 3], rounding: Rounding) -> Value {
    let f = b.ieee();
    // Terms that cancel give -0 in this mode alone.
    if rounding == Rounding::Down {
        return b.neg(directed(b, [b.neg(x), y, b.neg(z)], Rounding::Up));
    }
    let nearest = f.fma(x, y, z);
    let error = scaled_error(b, [x, y, z], nearest);
    let outwards = b.select(b.is_negative(nearest), b.neg(error), error);
    let too_large = b.or(b.is(Class::Infinite, nearest), f.compare(Lt, outwards, 0.0));
    let moved = b.redirect(nearest, f.compare(Gt, outwards, 0.0), too_large, rounding);
    let has_product = b.and(b.is(Class::FiniteNonZero, x), b.is(Class::FiniteNonZero, y));
    b.select(b.and(has_product, b.is(Class::Finite, z)), moved, nearest)
}

/// Something with the sign of `x * y + z - nearest`, or NaN after an overflow.
///
/// The larger term is scaled to about 1. The smaller is scaled alike, but not so far down that it
/// could underflow: there only its sign counts. The sum is then exact as an expansion, after
/// Shewchuk, "Adaptive Precision Floating-Point Arithmetic", and has the sign of its top part.
fn scaled_error(b: &Builder, [x, y, z]: [Value; 3], nearest: Value) -> Value {
    let f = b.ieee();
    let lowest = -2 * b.ty(x).fraction_bits() as i32 - 12;
    let [(x, x_exponent), (y, y_exponent), (z, z_exponent)] = [x, y, z].map(|it| f.split(it));
    let product_exponent = b.add(x_exponent, y_exponent);
    let z_exponent = b.select(f.compare(Eq, z, 0.0), product_exponent, z_exponent);
    let top = b.binary(IntOp::Max(Signed), product_exponent, z_exponent);
    let lower =
        |it, exponent| f.scale(it, b.binary(IntOp::Max(Signed), b.sub(exponent, top), lowest));
    let (x, z) = (lower(x, product_exponent), lower(z, z_exponent));

    let product = f.mul(x, y);
    let mut parts = vec![f.fma(x, y, b.neg(product)), product];
    for mut carry in [z, b.neg(f.scale(nearest, b.negate(top)))] {
        for part in &mut parts {
            (carry, *part) = exact_sum(b, carry, *part);
        }
        parts.push(carry);
    }
    let higher = |low, high| b.select(f.compare(Eq, high, 0.0), low, high);
    parts.into_iter().reduce(higher).expect("there are four")
}

/// Knuth's: the rounded sum, and what it lacks.
fn exact_sum(b: &Builder, x: Value, y: Value) -> (Value, Value) {
    let f = b.ieee();
    let minus = |x, y: Value| f.binary(FloatOp::Sub, x, y);
    let sum = f.add(x, y);
    let from_y = minus(sum, x);
    (sum, f.add(minus(x, minus(sum, from_y)), minus(y, from_y)))
}
