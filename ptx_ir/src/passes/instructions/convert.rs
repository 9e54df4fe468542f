//! Moves and conversions.
//!
//! LLVM converts only to nearest, so the other modes correct that result by at most one place.

use ptx_parser::Type;
use ptx_parser::instructions::convert::*;

use super::float::{promote, relu_if, saturate_if};
use crate::builder::Builder;
use crate::ir::Comparison::{Gt, Lt};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{Class, FloatMode, FloatOp, IntOp, Operand, Rounding, Scalar, Ty, Value};

/// The bits of an f32 that a tf32 leaves out.
const TF32_DROPPED: u32 = 13;

pub(super) fn lower(b: &Builder, instruction: Convert<Operand>) {
    match instruction {
        Convert::Move(Move { ty: _, d, a })
        | Convert::MoveVector(MoveVector { vector: _, ty: _, d, a }) => b.write(&d, b.read(&a)),
        Convert::IntegerToInteger(IntegerToInteger { sat, to, from, d, a }) => {
            let value = if sat { clamp(b, b.read(&a), from, to) } else { b.read(&a) };
            b.write_extended(&d, b.resize(value, to.bits(), from.into()), to.into());
        }
        // No integer is subnormal, so `.ftz` has nothing to flush.
        Convert::IntegerToFloat(IntegerToFloat { rounding, ftz: _, sat, to, from, d, a }) => {
            b.write(
                &d,
                saturate_if(b, sat, true, to_float(b, b.read(&a), from, to.into(), rounding)),
            );
        }
        Convert::FloatToInteger(FloatToInteger { rounding, ftz, sat: _, to, from, d, a }) => {
            let x = promote(b, b.read(&a));
            let whole =
                if rounding == IntegerRounding::Zero { x } else { round(b, x, rounding, ftz) };
            let mut result = b.any_mode().to(FloatOp::ToInt(to.into()), &[whole], to.into());
            if from == Type::F64 || to.bits() == 64 {
                result = b.select(b.is_nan(x), b.like(result, 1_u64 << (to.bits() - 1)), result);
            }
            b.write_extended(&d, result, to.into());
        }
        Convert::FloatToFloat(FloatToFloat {
            whole,
            rounding,
            ftz,
            sat,
            relu,
            satfinite,
            to,
            from: _,
            d,
            a,
            b: low,
        }) => {
            let scalar = Ty::from(to).scalar;
            let convert = |operand: Operand| {
                let x = b.read(&operand);
                let mut result = match whole {
                    Some(whole) => b.any_mode().resize(round(b, promote(b, x), whole, ftz), scalar),
                    None => resize(b, x, scalar, rounding.unwrap_or(Rounding::Nearest), ftz),
                };
                if satfinite {
                    result = b.select(b.is(Class::Infinite, result), b.step(result, -1), result);
                }
                relu_if(b, relu, saturate_if(b, sat, ftz, result))
            };
            b.write(&d, b.pack(&low.into_iter().chain([a]).map(convert).collect::<Vec<_>>()));
        }
        Convert::ToTf32(ToTf32 { rounding, satfinite, relu, d, a }) => {
            let x = b.read(&a);
            let (bits, unit) = (b.bits_of(x), 1_i32 << TF32_DROPPED);
            let biased = match rounding {
                Tf32Rounding::Zero => bits,
                Tf32Rounding::TiesAway => b.add(bits, unit / 2),
                Tf32Rounding::Nearest => {
                    b.add(b.add(bits, unit / 2 - 1), b.and(b.shr(bits, TF32_DROPPED), 1))
                }
            };
            let mut result = b.bitcast(b.and(biased, -unit), Ty::F32);
            if satfinite {
                result = b.select(b.is(Class::Infinite, result), b.step(result, -unit), result);
            }
            b.write(&d, b.nan_if(b.is_nan(x), relu_if(b, relu, result)));
        }
    }
}

/// Clamps a value of type `from` to the range that both types hold.
fn clamp(b: &Builder, value: Value, from: Type, to: Type) -> Value {
    let range = |ty: Type| match ty.is_signed() {
        true => (-1_i128 << (ty.bits() - 1), (1_i128 << (ty.bits() - 1)) - 1),
        false => (0, (1 << ty.bits()) - 1),
    };
    let (own, wanted) = (range(from), range(to));
    let raised = b.binary(IntOp::Max(from.into()), value, own.0.max(wanted.0));
    b.binary(IntOp::Min(from.into()), raised, own.1.min(wanted.1))
}

fn round(b: &Builder, x: Value, rounding: IntegerRounding, ftz: bool) -> Value {
    // Only rounding up or down can take a subnormal anywhere but to zero.
    let (rounding, mode) = match rounding {
        IntegerRounding::Nearest => (Rounding::Nearest, FloatMode::INDIFFERENT),
        IntegerRounding::Zero => (Rounding::Zero, FloatMode::INDIFFERENT),
        IntegerRounding::Down => (Rounding::Down, FloatMode::with_ftz(ftz)),
        IntegerRounding::Up => (Rounding::Up, FloatMode::with_ftz(ftz)),
    };
    b.floats(mode).apply(FloatOp::Round(rounding), &[x])
}

/// Converts between float types, with one rounding.
fn resize(b: &Builder, x: Value, to: Scalar, rounding: Rounding, ftz: bool) -> Value {
    use Scalar::*;
    let any = b.any_mode();
    match (b.ty(x).scalar, to) {
        (F16, F32 | F64) => any.resize(x, to),
        (F16, Bf16) | (Bf16, F16) => narrow(b, any.resize(x, F32), to, rounding),
        (Bf16, F32) => b.flush_if(ftz, promote(b, x)),
        (Bf16 | F32, F64) => b.floats(FloatMode::with_ftz(ftz)).resize(promote(b, x), F64),
        (F64, F32) if rounding == Rounding::Nearest => {
            b.floats(FloatMode::with_ftz(ftz)).resize(x, F32)
        }
        (F64, _) => b.flush_if(ftz, narrow(b, x, to, rounding)),
        // NVIDIA's hardware does not flush an f32 on its way to f16.
        (F32, F16) => narrow(b, x, to, rounding),
        (F32, Bf16) => narrow(b, b.flush_if(ftz, x), to, rounding),
        _ => b.flush_if(ftz, x),
    }
}

fn narrow(b: &Builder, x: Value, to: Scalar, rounding: Rounding) -> Value {
    let (f, from) = (b.ieee(), b.ty(x).scalar);
    // An f32 subnormal is far below f16, and the step to bf16 is integer code.
    let nearest =
        if from == Scalar::F32 || to == Scalar::F16 { b.any_mode() } else { f }.resize(x, to);
    if rounding == Rounding::Nearest {
        return nearest;
    }
    let (got, exact) = (b.abs(f.resize(nearest, from)), b.abs(x));
    b.redirect(nearest, f.compare(Lt, got, exact), f.compare(Gt, got, exact), rounding)
}

fn to_float(b: &Builder, value: Value, from: Type, to: Ty, rounding: Rounding) -> Value {
    let f = b.any_mode();
    let wide = if to == Ty::F64 { Ty::F64 } else { Ty::F32 };
    let precision = wide.fraction_bits() + 1;
    // What f32 cannot hold exactly overflows f16 anyway, so only bf16 could be rounded twice.
    if from.bits() <= precision || (rounding == Rounding::Nearest && to.scalar != Scalar::Bf16) {
        let converted = f.to(FloatOp::FromInt(from.into()), &[value], wide);
        return if to == wide { converted } else { narrow(b, converted, to.scalar, rounding) };
    }

    let magnitude = if from.is_signed() { b.int(IntOp::Abs, &[value]) } else { value };
    let spare =
        b.sub(b.like(value, from.bits() - precision), b.int(IntOp::LeadingZeros, &[magnitude]));
    let kept = b.and(magnitude, b.shl(b.like(value, -1), b.binary(IntOp::Max(Signed), spare, 0)));
    let inexact = b.ne(kept, magnitude);
    let mut cut = f.to(FloatOp::FromInt(Unsigned), &[kept], wide);
    if from.is_signed() {
        cut = b.select(b.is_negative(value), b.neg(cut), cut);
    }
    if to == wide {
        return b.redirect(cut, inexact, b.like(inexact, 0), rounding);
    }
    // Rounding to odd first makes the second rounding exact.
    let odd = b.bitcast(b.or(b.bits_of(cut), b.fit(inexact, 32)), wide);
    narrow(b, odd, to.scalar, rounding)
}
