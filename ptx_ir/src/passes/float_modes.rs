//! Picks the kernel's subnormal mode, and makes every `.ftz` hold under it.
//!
//! PTX flushes per instruction and the hardware per wave. Flushing can be done by hand in a wave
//! that keeps subnormals, but not the other way round. So the wave flushes f32 only if some
//! operation wants that and none, in the kernel or its callees, needs subnormals. The mode for f16
//! also governs f64, so it always keeps them.
//!
//! Even in a flushing wave, LLVM may fold away the operation that would have flushed (`x * 1.0`).
//! A `Canonicalize` on each result prevents that, and costs nothing where the operation stays.
//! It also folds operations on constants without flushing them, hence `CanonicalizeConstant`.
//!
//! Rounding modes stay on their operations: a back end switches around each one.
//!
//! Leaves: no `Subnormals::Flush`, and no `Copy`.

use std::collections::HashSet;

use super::{Outcome, rewrite};
use crate::builder::Builder;
use crate::ir::*;

pub(crate) fn run(module: &mut Module) -> Outcome {
    let wanted =
        |subnormals| module.instructions().any(|(f, inst)| f32_subnormals(f, inst) == subnormals);
    let flushes_f32 = wanted(Subnormals::Flush) && !wanted(Subnormals::Keep);
    run_in_mode(module, flushes_f32)
}

/// For hardware that has no mode.
pub(crate) fn flush_by_hand(module: &mut Module) -> Outcome {
    run_in_mode(module, false)
}

fn run_in_mode(module: &mut Module, flushes_f32: bool) -> Outcome {
    module.flushes_f32 = flushes_f32;
    let mut flushed = HashSet::new();
    rewrite(module, |b, function, inst| {
        match inst.op {
            Op::Float(op, mode) if mode.subnormals == Subnormals::Flush => {
                let is_flushed = |value| flushed.contains(&(function, value));
                let result = Flusher { b, flushes_f32, op }.lower(mode, &inst, is_flushed);
                b.replace(inst.results[0], result);
                flushed.insert((function, inst.results[0]));
            }
            _ => b.keep(inst),
        }
        Ok(())
    })
}

/// What an instruction asks of the f32 mode. The hardware computes bf16 in f32.
fn f32_subnormals(function: &Function, inst: &Inst) -> Subnormals {
    let mut values = inst.args.iter().chain(&inst.results);
    let has_f32 =
        values.any(|&value| matches!(function.ty(value).scalar, Scalar::F32 | Scalar::Bf16));
    match inst.op {
        Op::Float(_, mode) if has_f32 => mode.subnormals,
        // In other memory, it gets only operands for which the mode makes no difference.
        Op::Atomic(AtomicOp::FloatAdd, _)
            if has_f32 && function.ty(inst.args[0]).space() == Some(Space::Shared) =>
        {
            Subnormals::Keep
        }
        _ => Subnormals::Indifferent,
    }
}

struct Flusher<'b, 'f> {
    b: &'b Builder<'f>,
    flushes_f32: bool,
    op: FloatOp,
}

impl Flusher<'_, '_> {
    fn lower(&self, mode: FloatMode, inst: &Inst, is_flushed: impl Fn(Value) -> bool) -> Value {
        use FloatOp::*;
        let b = self.b;
        let in_hardware = self.in_hardware(inst.args[0]);
        let flushes_own_arguments = in_hardware
            && matches!(self.op, Add | Sub | Mul | Fma | Min | Max | Ordered(_) | Unordered(_));
        let argument = |&arg: &Value| match arg {
            _ if is_flushed(arg) => arg,
            _ if flushes_own_arguments => b.any_mode().apply(CanonicalizeConstant, &[arg]),
            _ => self.flush(arg),
        };
        let args: Vec<_> = inst.args.iter().map(argument).collect();
        if self.op == Copy {
            return args[0];
        }
        let subnormals = if self.flushes_f32 { Subnormals::Indifferent } else { Subnormals::Keep };
        let result =
            b.floats(FloatMode { subnormals, ..mode }).to(self.op, &args, b.ty(inst.results[0]));
        let stays_flushed =
            !flushes_own_arguments && matches!(self.op, Neg | Abs | Min | Max | Round(_));
        if stays_flushed { result } else { self.flush(result) }
    }

    fn in_hardware(&self, value: Value) -> bool {
        self.flushes_f32 && self.b.ty(value).scalar == Scalar::F32
    }

    fn flush(&self, value: Value) -> Value {
        let (b, ty) = (self.b, self.b.ty(value));
        // In a conversion, `.ftz` concerns only the f32 side.
        if !ty.is_float() || (self.op == FloatOp::Resize && ty.scalar != Scalar::F32) {
            value
        } else if self.in_hardware(value) {
            b.any_mode().apply(FloatOp::Canonicalize, &[value])
        } else {
            b.select(b.is(Class::Subnormal, value), b.copy_sign(b.like(value, 0.0), value), value)
        }
    }
}
