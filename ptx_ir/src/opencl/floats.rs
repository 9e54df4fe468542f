//! Does on bits what OpenCL lacks or leaves open: bf16, classes, fractions, and the order of zeros.
//!
//! Leaves: no bf16, and no `Is`, `Split`, `Min` or `Max`.

use super::registers::retype;
use crate::builder::Builder;
use crate::ir::Comparison::{Eq, Gt, Lt};
use crate::ir::*;
use crate::passes::Outcome;

pub(super) fn run(module: &mut Module) -> Outcome {
    for function in module.functions.values_mut() {
        let old = retype(function, |ty| if ty.scalar == Scalar::Bf16 { ty.as_int() } else { ty });
        let b = &Builder::new(function, &mut module.variables);
        b.rewrite(|inst| {
            let Op::Float(op, _) = inst.op else { return b.keep(inst) };
            let (x, from, to) = (inst.args[0], old(inst.args[0]), old(inst.results[0]));
            let format = Format { b, ty: from };
            let result = match op {
                FloatOp::Is(class) => format.is(class, x),
                FloatOp::Split => {
                    let (fraction, exponent) = format.split(x);
                    b.replace(inst.results[1], exponent);
                    fraction
                }
                FloatOp::Min | FloatOp::Max => extremum(b, op, x, inst.args[1]),
                FloatOp::Resize if to.scalar == Scalar::Bf16 => to_bf16(b, x),
                // SPIR-V asks for this itself, but Intel's runtime saturates a NaN.
                FloatOp::ToInt(_) => {
                    b.ieee().to(op, &[b.select(b.is_nan(x), b.like(x, 0.0), x)], to)
                }
                _ if from.scalar != Scalar::Bf16 => return b.keep(inst),
                FloatOp::Resize => {
                    let single = b.bitcast(b.shl(b.fit(x, 32), 16), from.with(Scalar::F32));
                    b.ieee().resize(single, to.scalar)
                }
                FloatOp::Neg => b.xor(x, format.sign()),
                FloatOp::Abs => format.magnitude(x),
                FloatOp::CopySign => b.or(format.magnitude(x), b.and(inst.args[1], format.sign())),
                FloatOp::EitherNan => b.or(format.is_nan(x), format.is_nan(inst.args[1])),
                // The verifier finds what is left on bf16.
                _ => return b.keep(inst),
            };
            b.replace(inst.results[0], result);
        });
    }
    Ok(())
}

struct Format<'b, 'f> {
    b: &'b Builder<'f>,
    ty: Ty,
}

impl Format<'_, '_> {
    fn sign(&self) -> u64 {
        1 << (self.ty.width() - 1)
    }

    fn least_normal(&self) -> u64 {
        1 << self.ty.fraction_bits()
    }

    fn infinity(&self) -> u64 {
        self.sign() - self.least_normal()
    }

    fn magnitude(&self, x: Value) -> Value {
        self.b.and(self.b.bits_of(x), self.sign() - 1)
    }

    fn is_nan(&self, x: Value) -> Value {
        self.b.compare(Gt, Signedness::Unsigned, self.magnitude(x), self.infinity())
    }

    fn is(&self, class: Class, x: Value) -> Value {
        let (b, magnitude, infinity) = (self.b, self.magnitude(x), self.infinity());
        let between = |least, end: u64| b.below(b.sub(magnitude, least), end - least);
        let is_zero = || b.eq(magnitude, 0);
        match class {
            Class::Finite => b.below(magnitude, infinity),
            Class::Infinite => b.eq(magnitude, infinity),
            Class::Subnormal => between(1, self.least_normal()),
            Class::FiniteNonZero => between(1, infinity),
            Class::NormalOrZero => b.or(is_zero(), between(self.least_normal(), infinity)),
            Class::ZeroOrPositiveInfinity => b.or(is_zero(), b.eq(b.bits_of(x), infinity)),
        }
    }

    /// Zeros, infinities and NaN stay as they are, with an exponent of 0.
    fn split(&self, x: Value) -> (Value, Value) {
        let (b, places) = (self.b, self.ty.fraction_bits());
        let is_subnormal = self.is(Class::Subnormal, x);
        let lifted = b.ieee().mul(x, 2_f64.powi(places as i32));
        let normal = b.bits_of(b.select(is_subnormal, lifted, x));
        let half = b.bits_of(b.like(x, 0.5));
        let fraction = b.bitcast(b.or(b.and(normal, !self.infinity()), half), self.ty);
        let field = |bits| b.fit(b.shr(b.and(bits, self.infinity()), places), 32);
        let lift = b.select(is_subnormal, b.i32(places), 0);
        let exponent = b.sub(b.sub(field(normal), field(half)), lift);
        let is_regular = self.is(Class::FiniteNonZero, x);
        (b.select(is_regular, fraction, x), b.select(is_regular, exponent, 0))
    }
}

fn extremum(b: &Builder, op: FloatOp, x: Value, y: Value) -> Value {
    let (f, (wins, merge)) =
        (b.ieee(), if op == FloatOp::Min { (Lt, IntOp::Or) } else { (Gt, IntOp::And) });
    // Equal values differ at most in the sign of a zero.
    let of_equals = b.bitcast(b.binary(merge, b.bits_of(x), b.bits_of(y)), b.ty(x));
    let of_others = b.select(b.or(f.compare(wins, x, y), b.is_nan(y)), x, y);
    b.select(f.compare(Eq, x, y), of_equals, of_others)
}

fn to_bf16(b: &Builder, x: Value) -> Value {
    let f = b.ieee();
    let single = f.resize(x, Scalar::F32);
    let mut bits = b.bits_of(single);
    if single != x {
        // Rounding to odd first makes the second rounding exact.
        let (got, exact) = (b.abs(f.resize(single, Scalar::F64)), b.abs(x));
        let (too_small, too_large) = (f.compare(Lt, got, exact), f.compare(Gt, got, exact));
        bits = b.or(b.sub(bits, b.fit(too_large, 32)), b.fit(b.or(too_small, too_large), 32));
    }
    let to_even = b.add(b.and(b.shr(bits, 16), 1), 0x7fff);
    b.select(b.not(b.is_nan(x)), b.fit(b.shr(b.add(bits, to_even), 16), 16), 0x7fff)
}
