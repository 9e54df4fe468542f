//! Floating-point operations.

use ptx_ir::ir::Signedness::{Signed, Unsigned};
use ptx_ir::ir::{Class, Comparison, FloatMode, FloatOp, Rounding, Scalar, Ty};

use super::function::Emitter;
use crate::llvm::Opcode::*;
use crate::llvm::RealPredicate::{self, *};
use crate::llvm::Value;

impl<'m> Emitter<'_, 'm> {
    pub(super) fn float(
        &self,
        op: FloatOp,
        mode: FloatMode,
        args: &[Value<'m>],
        from: Ty,
        to: Ty,
    ) -> Value<'m> {
        let b = &self.b;
        if mode.rounding != Rounding::Nearest {
            let rounded = |args: &[Value<'m>]| {
                self.platform.rounded(self, op, mode.rounding, args, to.element())
            };
            let lane =
                |lane| rounded(&args.iter().map(|&arg| b.lane(arg, lane)).collect::<Vec<_>>());
            return if to.lanes == 1 {
                rounded(args)
            } else {
                self.pack(to, (0..to.lanes).map(lane))
            };
        }
        let intrinsic = |name, args: &[Value]| b.intrinsic(name, &[self.ty(from)], args);
        let with_exponent = |name| b.intrinsic(name, &[self.ty(from), self.ty(Ty::I32)], args);
        let saturating = |name| b.intrinsic(name, &[self.ty(to), self.ty(from)], args);
        let convert = |opcode, value| b.cast(opcode, value, self.ty(to));
        let compare = |test| b.compare_floats(test, args[0], args[1]);
        let arithmetic = |opcode| {
            let result = b.binary(opcode, args[0], args[1]);
            if mode.may_fuse {
                result.allow_contraction();
            }
            result
        };
        match op {
            FloatOp::Add => arithmetic(LLVMFAdd),
            FloatOp::Sub => arithmetic(LLVMFSub),
            FloatOp::Mul => arithmetic(LLVMFMul),
            FloatOp::Fma => intrinsic("fma", args),
            FloatOp::Min => intrinsic("minimumnum", args),
            FloatOp::Max => intrinsic("maximumnum", args),
            FloatOp::Neg => b.negate_float(args[0]),
            FloatOp::Abs => intrinsic("fabs", args),
            FloatOp::CopySign => intrinsic("copysign", args),
            FloatOp::Canonicalize => intrinsic("canonicalize", args),
            FloatOp::CanonicalizeConstant => {
                self.if_constant(args[0], intrinsic("canonicalize", args))
            }
            FloatOp::Round(Rounding::Nearest) => intrinsic("roundeven", args),
            FloatOp::Round(Rounding::Zero) => intrinsic("trunc", args),
            FloatOp::Round(Rounding::Down) => intrinsic("floor", args),
            FloatOp::Round(Rounding::Up) => intrinsic("ceil", args),
            FloatOp::Ordered(test) => compare(predicates(test).0),
            FloatOp::Unordered(test) => compare(predicates(test).1),
            FloatOp::EitherNan => compare(LLVMRealUNO),
            FloatOp::Is(class) => {
                intrinsic("is.fpclass", &[args[0], self.code.i32(class_mask(class))])
            }
            FloatOp::Resize if from.scalar == Scalar::Bf16 => self.widen_bf16(args[0], from, to),
            FloatOp::Resize if to.width() > from.width() => convert(LLVMFPExt, args[0]),
            // Otherwise a product and its narrowing become one `v_fma_mixlo_f16`, which rounds once
            // and loses the sign of -0.
            FloatOp::Resize if to.scalar == Scalar::F16 => {
                convert(LLVMFPTrunc, self.platform.opaque(self, args[0]))
            }
            FloatOp::Resize => convert(LLVMFPTrunc, args[0]),
            FloatOp::ToInt(Signed) => saturating("fptosi.sat"),
            FloatOp::ToInt(Unsigned) => saturating("fptoui.sat"),
            FloatOp::FromInt(Signed) => convert(LLVMSIToFP, args[0]),
            FloatOp::FromInt(Unsigned) => convert(LLVMUIToFP, args[0]),
            FloatOp::Scale => with_exponent("ldexp"),
            FloatOp::Split => with_exponent("frexp"),
            // LLVM would fold an estimate of a constant without flushing.
            FloatOp::Estimate(estimate) => self.platform.estimate(
                self,
                estimate,
                self.if_constant(args[0], self.platform.opaque(self, args[0])),
            ),
            FloatOp::Division(step) => self.platform.division_step(self, step, args),
            // These two are left only where the platform rounds them correctly.
            FloatOp::Div => arithmetic(LLVMFDiv),
            FloatOp::Sqrt => intrinsic("sqrt", args),
            FloatOp::Copy => unreachable!("`ptx_ir` expands {op:?}"),
        }
    }

    /// `then` if `value` is a constant once LLVM has optimised, and else `value`.
    fn if_constant(&self, value: Value<'m>, then: Value<'m>) -> Value<'m> {
        self.b.select(self.b.intrinsic("is.constant", &[value.ty()], &[value]), then, value)
    }

    /// LLVM takes its own extension of a bf16 to quiet a signalling NaN, but emits only a shift.
    fn widen_bf16(&self, value: Value<'m>, from: Ty, to: Ty) -> Value<'m> {
        let (b, single) = (&self.b, from.with(Scalar::F32));
        let bits = b.cast(LLVMBitCast, value, self.ty(from.as_int()));
        let word = b.cast(LLVMZExt, bits, self.ty(single.as_int()));
        let shifted = b.binary(LLVMShl, word, self.code.constant(32, from.lanes, 16));
        let float = b.cast(LLVMBitCast, shifted, self.ty(single));
        if to == single { float } else { b.cast(LLVMFPExt, float, self.ty(to)) }
    }
}

/// The predicate that is false on NaN, and the one that is true.
fn predicates(test: Comparison) -> (RealPredicate, RealPredicate) {
    match test {
        Comparison::Eq => (LLVMRealOEQ, LLVMRealUEQ),
        Comparison::Ne => (LLVMRealONE, LLVMRealUNE),
        Comparison::Lt => (LLVMRealOLT, LLVMRealULT),
        Comparison::Le => (LLVMRealOLE, LLVMRealULE),
        Comparison::Gt => (LLVMRealOGT, LLVMRealUGT),
        Comparison::Ge => (LLVMRealOGE, LLVMRealUGE),
    }
}

/// The bits of `llvm.is.fpclass`, negative values first.
fn class_mask(class: Class) -> u32 {
    const POSITIVE_INFINITY: u32 = 1 << 9;
    const INFINITE: u32 = 1 << 2 | POSITIVE_INFINITY;
    const NORMAL: u32 = 1 << 3 | 1 << 8;
    const SUBNORMAL: u32 = 1 << 4 | 1 << 7;
    const ZERO: u32 = 1 << 5 | 1 << 6;
    match class {
        Class::Finite => NORMAL | SUBNORMAL | ZERO,
        Class::Infinite => INFINITE,
        Class::Subnormal => SUBNORMAL,
        Class::NormalOrZero => NORMAL | ZERO,
        Class::FiniteNonZero => NORMAL | SUBNORMAL,
        Class::ZeroOrPositiveInfinity => ZERO | POSITIVE_INFINITY,
    }
}
