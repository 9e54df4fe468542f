//! Expands correctly rounded division and square root, in f32 and f64, for every rounding mode.
//!
//! LLVM's own expansions depend on a function-wide subnormal setting and round only to nearest.
//! Here the nearest result comes from the hardware's estimate and Newton steps. For another mode,
//! one fused multiply-add gives the sign of that result's error, on operands scaled near 1 so that
//! the residual cannot underflow, and the result moves by at most one place.
//!
//! The steps keep subnormals, so a kernel that has them never runs in the flushing mode.
//!
//! Leaves: no `Div` or `Sqrt`.

use super::{Outcome, rewrite};
use crate::builder::Builder;
use crate::ir::Comparison::{Gt, Le, Lt};
use crate::ir::*;

/// How to get each result in the nearest mode.
pub(crate) struct Nearest {
    pub quotient: fn(&Builder, Value, Value) -> Value,
    pub root: fn(&Builder, Value) -> Value,
}

pub(crate) fn run(module: &mut Module) -> Outcome {
    expand(module, Nearest { quotient: nearest_quotient, root: nearest_root })
}

pub(crate) fn expand(module: &mut Module, nearest: Nearest) -> Outcome {
    rewrite(module, |b, _, inst| {
        let Op::Float(op @ (FloatOp::Div | FloatOp::Sqrt), mode) = inst.op else {
            b.keep(inst);
            return Ok(());
        };
        let ftz = mode.subnormals == Subnormals::Flush;
        let arg = |index: usize| b.flush_if(ftz, inst.args[index]);
        let result = match op {
            FloatOp::Div => b.flush_if(ftz, quotient(b, &nearest, arg(0), arg(1), mode.rounding)),
            _ => root(b, &nearest, arg(0), mode.rounding),
        };
        b.replace(inst.results[0], result);
        Ok(())
    })
}

fn quotient(
    b: &Builder,
    nearest: &Nearest,
    dividend: Value,
    divisor: Value,
    rounding: Rounding,
) -> Value {
    let nearest = (nearest.quotient)(b, dividend, divisor);
    if rounding == Rounding::Nearest {
        return nearest;
    }
    let f = b.ieee();
    let ((top, top_exponent), (bottom, bottom_exponent)) =
        (f.split(b.abs(dividend)), f.split(b.abs(divisor)));
    // An overflow stays infinite and an underflow stays zero, which gives the right sign too.
    let scaled = f.scale(b.abs(nearest), b.sub(bottom_exponent, top_exponent));
    let residual = f.fma(b.neg(scaled), bottom, top);
    let is_regular =
        b.and(b.is(Class::FiniteNonZero, dividend), b.is(Class::FiniteNonZero, divisor));
    b.select(is_regular, by_residual(b, nearest, residual, rounding), nearest)
}

fn root(b: &Builder, nearest: &Nearest, x: Value, rounding: Rounding) -> Value {
    let nearest = (nearest.root)(b, x);
    if rounding == Rounding::Nearest {
        return nearest;
    }
    let f = b.ieee();
    let (fraction, exponent) = f.split(nearest);
    // The residual is 0 for a zero and NaN for the other special values, so none of them moves.
    let residual = f.fma(b.neg(fraction), fraction, f.scale(x, b.mul(exponent, -2)));
    by_residual(b, nearest, residual, rounding)
}

/// `residual` has the sign of the exact magnitude less that of `nearest`.
fn by_residual(b: &Builder, nearest: Value, residual: Value, rounding: Rounding) -> Value {
    let f = b.ieee();
    b.redirect(nearest, f.compare(Gt, residual, 0.0), f.compare(Lt, residual, 0.0), rounding)
}

fn nearest_quotient(b: &Builder, dividend: Value, divisor: Value) -> Value {
    let f = b.ieee();
    let scale = |step| f.pair(FloatOp::Division(step), &[dividend, divisor], Ty::BOOL);
    let (bottom, _) = scale(DivisionStep::ScaleDivisor);
    let (top, needs_scaling_back) = scale(DivisionStep::ScaleDividend);
    let minus_bottom = b.neg(bottom);
    let refine = |reciprocal| f.fma(f.fma(minus_bottom, reciprocal, 1.0), reciprocal, reciprocal);
    let remainder = |quotient| f.fma(minus_bottom, quotient, top);

    let mut reciprocal = refine(b.estimate(Estimate::Reciprocal, bottom));
    let quotient = if b.ty(divisor) == Ty::F64 {
        reciprocal = refine(reciprocal);
        f.mul(top, reciprocal)
    } else {
        let first = f.mul(top, reciprocal);
        f.fma(remainder(first), reciprocal, first)
    };
    let last_step = [remainder(quotient), reciprocal, quotient, needs_scaling_back];
    let rounded = f.apply(FloatOp::Division(DivisionStep::FinalFma), &last_step);
    f.apply(FloatOp::Division(DivisionStep::FixUp), &[rounded, divisor, dividend])
}

pub(crate) fn nearest_root(b: &Builder, x: Value) -> Value {
    let f = b.ieee();
    // Below the threshold a residual could underflow, so the work is done on a larger number.
    let (threshold, half_shift) = if b.ty(x) == Ty::F64 { (-767, 128) } else { (-96, 16) };
    let is_tiny = f.compare(Lt, x, 2_f64.powi(threshold));
    let shift = |by: i32| b.select(is_tiny, b.constant(Ty::I32, by as u128), 0);
    let scaled = f.scale(x, shift(2 * half_shift));
    let root = if b.ty(x) == Ty::F64 { refined_root(b, scaled) } else { best_neighbour(b, scaled) };
    b.select(b.is(Class::ZeroOrPositiveInfinity, x), x, f.scale(root, shift(-half_shift)))
}

/// The estimate is within one place, and the product of two adjacent floats is the square of
/// their midpoint but for a term too small to change a comparison with `x`.
fn best_neighbour(b: &Builder, x: Value) -> Value {
    let f = b.ieee();
    let estimate = b.estimate(Estimate::Sqrt, x);
    let (below, above) = (b.step(estimate, -1), b.step(estimate, 1));
    let excess = |neighbour| f.fma(b.neg(neighbour), estimate, x);
    let not_above = b.select(f.compare(Le, excess(below), 0.0), below, estimate);
    b.select(f.compare(Gt, excess(above), 0.0), above, not_above)
}

/// One step of Goldschmidt's iteration, then two corrections by the exact residual.
fn refined_root(b: &Builder, x: Value) -> Value {
    let f = b.ieee();
    let estimate = b.estimate(Estimate::ReciprocalSqrt, x);
    let (root, half_reciprocal) = (f.mul(x, estimate), f.mul(estimate, 0.5));
    let error = f.fma(b.neg(half_reciprocal), root, 0.5);
    let [root, half_reciprocal] = [root, half_reciprocal].map(|value| f.fma(value, error, value));
    let correct = |root| f.fma(f.fma(b.neg(root), root, x), half_reciprocal, root);
    correct(correct(root))
}
