//! Floating-point operations.

use super::{Argument, Builder};
use crate::ir::*;

impl Argument for f64 {
    fn typed(self, builder: &Builder, ty: Ty) -> Value {
        let bits = match ty.scalar {
            Scalar::F16 => half::f16::from_f64(self).to_bits().into(),
            Scalar::Bf16 => half::bf16::from_f64(self).to_bits().into(),
            Scalar::F32 => (self as f32).to_bits().into(),
            _ => self.to_bits().into(),
        };
        builder.constant(ty, bits)
    }
}

/// Builds operations in one mode.
#[derive(Clone, Copy)]
pub(crate) struct Floats<'b, 'f> {
    builder: &'b Builder<'f>,
    mode: FloatMode,
}

impl Floats<'_, '_> {
    pub fn to(self, op: FloatOp, args: &[Value], ty: Ty) -> Value {
        self.builder.emit(Op::Float(op, self.mode), args, ty)
    }

    /// An operation whose result has the type of its first argument.
    pub fn apply(self, op: FloatOp, args: &[Value]) -> Value {
        self.to(op, args, self.builder.ty(args[0]))
    }

    pub fn binary(self, op: FloatOp, a: Value, b: impl Argument) -> Value {
        self.apply(op, &[a, self.builder.like(a, b)])
    }

    pub fn add(self, a: Value, b: impl Argument) -> Value {
        self.binary(FloatOp::Add, a, b)
    }

    pub fn mul(self, a: Value, b: impl Argument) -> Value {
        self.binary(FloatOp::Mul, a, b)
    }

    pub fn fma(self, a: Value, b: impl Argument, c: impl Argument) -> Value {
        self.apply(FloatOp::Fma, &[a, self.builder.like(a, b), self.builder.like(a, c)])
    }

    /// An operation that gives a truth value.
    pub fn test(self, op: FloatOp, args: &[Value]) -> Value {
        self.to(op, args, self.builder.ty(args[0]).with(Scalar::Int(1)))
    }

    /// False on NaN.
    pub fn compare(self, comparison: Comparison, a: Value, b: impl Argument) -> Value {
        self.test(FloatOp::Ordered(comparison), &[a, self.builder.like(a, b)])
    }

    pub fn resize(self, a: Value, scalar: Scalar) -> Value {
        let ty = self.builder.ty(a);
        if ty.scalar == scalar { a } else { self.to(FloatOp::Resize, &[a], ty.with(scalar)) }
    }

    pub fn scale(self, a: Value, exponent: impl Argument) -> Value {
        self.apply(FloatOp::Scale, &[a, exponent.typed(self.builder, Ty::I32)])
    }

    /// An operation with a second result, of type `second`.
    pub fn pair(self, op: FloatOp, args: &[Value], second: Ty) -> (Value, Value) {
        let b = self.builder;
        let results = [b.new_value(b.ty(args[0])), b.new_value(second)];
        b.emit_into(Op::Float(op, self.mode), args, &results);
        results.into()
    }

    /// The fraction and the exponent.
    pub fn split(self, a: Value) -> (Value, Value) {
        self.pair(FloatOp::Split, &[a], Ty::I32)
    }
}

impl<'f> Builder<'f> {
    pub fn floats(&self, mode: FloatMode) -> Floats<'_, 'f> {
        Floats { builder: self, mode }
    }

    /// For operations that must keep subnormals.
    pub fn ieee(&self) -> Floats<'_, 'f> {
        self.floats(FloatMode::IEEE)
    }

    /// For operations whose results do not depend on whether f32 subnormals are flushed.
    pub fn any_mode(&self) -> Floats<'_, 'f> {
        self.floats(FloatMode::INDIFFERENT)
    }

    pub fn neg(&self, a: Value) -> Value {
        self.any_mode().apply(FloatOp::Neg, &[a])
    }

    pub fn abs(&self, a: Value) -> Value {
        self.any_mode().apply(FloatOp::Abs, &[a])
    }

    pub fn copy_sign(&self, magnitude: Value, sign: Value) -> Value {
        self.any_mode().apply(FloatOp::CopySign, &[magnitude, sign])
    }

    pub fn is_nan(&self, a: Value) -> Value {
        self.any_mode().test(FloatOp::EitherNan, &[a, a])
    }

    pub fn is(&self, class: Class, a: Value) -> Value {
        self.any_mode().test(FloatOp::Is(class), &[a])
    }

    pub fn estimate(&self, estimate: Estimate, a: Value) -> Value {
        self.any_mode().apply(FloatOp::Estimate(estimate), &[a])
    }

    pub fn flush_if(&self, ftz: bool, a: Value) -> Value {
        if ftz { self.floats(FloatMode::FLUSH).apply(FloatOp::Copy, &[a]) } else { a }
    }

    /// PTX's canonical NaN where `condition` holds, else `a`.
    pub fn nan_if(&self, condition: Value, a: Value) -> Value {
        let ty = self.ty(a);
        self.select(condition, self.constant(ty, u128::MAX >> (129 - ty.width())), a)
    }

    /// Moves a float this many representable values away from zero.
    pub fn step(&self, a: Value, steps: impl Argument) -> Value {
        self.bitcast(self.add(self.bits_of(a), steps), self.ty(a))
    }

    /// Turns one of the two floats around an exact result into the one that `rounding` asks for,
    /// given whether its magnitude is `too_small` or `too_large`.
    pub fn redirect(
        &self,
        a: Value,
        too_small: Value,
        too_large: Value,
        rounding: Rounding,
    ) -> Value {
        let away_from_zero = match rounding {
            Rounding::Nearest => return a,
            Rounding::Zero => self.like(too_small, 0),
            Rounding::Down => self.is_negative(a),
            Rounding::Up => self.not(self.is_negative(a)),
        };
        let width = self.ty(a).width();
        let outward = self.fit(too_small, width);
        let inward = self.resize(too_large, width, Signedness::Signed);
        self.step(a, self.select(away_from_zero, outward, inward))
    }
}
