//! Integer operations and casts.

use ptx_ir::ir::Signedness::{Signed, Unsigned};
use ptx_ir::ir::{Cast, Comparison, IntOp, Signedness, Ty};

use super::function::Emitter;
use crate::llvm::IntPredicate::*;
use crate::llvm::Opcode::*;
use crate::llvm::Value;

impl<'m> Emitter<'_, 'm> {
    pub(super) fn integer(&self, op: IntOp, args: &[Value<'m>], ty: Ty) -> Value<'m> {
        let b = &self.b;
        let binary = |opcode| b.binary(opcode, args[0], args[1]);
        let intrinsic = |name| b.intrinsic(name, &[self.ty(ty)], args);
        // The flag would make poison of the one awkward input.
        let total = |name| b.intrinsic(name, &[self.ty(ty)], &[args[0], self.code.int(1).zero()]);
        match op {
            IntOp::Add => binary(LLVMAdd),
            IntOp::Sub => binary(LLVMSub),
            IntOp::Mul => binary(LLVMMul),
            IntOp::Div(Signed) => binary(LLVMSDiv),
            IntOp::Div(Unsigned) => binary(LLVMUDiv),
            IntOp::Rem(Signed) => binary(LLVMSRem),
            IntOp::Rem(Unsigned) => binary(LLVMURem),
            IntOp::AddSat => intrinsic("sadd.sat"),
            IntOp::SubSat => intrinsic("ssub.sat"),
            IntOp::Min(Signed) => intrinsic("smin"),
            IntOp::Min(Unsigned) => intrinsic("umin"),
            IntOp::Max(Signed) => intrinsic("smax"),
            IntOp::Max(Unsigned) => intrinsic("umax"),
            IntOp::Abs => total("abs"),
            IntOp::And => binary(LLVMAnd),
            IntOp::Or => binary(LLVMOr),
            IntOp::Xor => binary(LLVMXor),
            IntOp::Shl => binary(LLVMShl),
            IntOp::Shr(Signed) => binary(LLVMAShr),
            IntOp::Shr(Unsigned) => binary(LLVMLShr),
            IntOp::FunnelLeft => intrinsic("fshl"),
            IntOp::FunnelRight => intrinsic("fshr"),
            IntOp::CountOnes => intrinsic("ctpop"),
            IntOp::LeadingZeros => total("ctlz"),
            IntOp::TrailingZeros => total("cttz"),
            IntOp::ReverseBits => intrinsic("bitreverse"),
            IntOp::PickBytes => self.platform.pick_bytes(self, args),
            IntOp::DotBytes(first, second) => self.platform.dot_bytes(self, [first, second], args),
        }
    }

    pub(super) fn compare(
        &self,
        test: Comparison,
        sign: Signedness,
        a: Value,
        b: Value,
    ) -> Value<'m> {
        let (signed, unsigned) = match test {
            Comparison::Eq => (LLVMIntEQ, LLVMIntEQ),
            Comparison::Ne => (LLVMIntNE, LLVMIntNE),
            Comparison::Lt => (LLVMIntSLT, LLVMIntULT),
            Comparison::Le => (LLVMIntSLE, LLVMIntULE),
            Comparison::Gt => (LLVMIntSGT, LLVMIntUGT),
            Comparison::Ge => (LLVMIntSGE, LLVMIntUGE),
        };
        self.b.compare(if sign == Signed { signed } else { unsigned }, a, b)
    }

    pub(super) fn cast(&self, cast: Cast, value: Value, ty: Ty) -> Value<'m> {
        let opcode = match cast {
            Cast::Bits => LLVMBitCast,
            Cast::Truncate => LLVMTrunc,
            Cast::Extend(Signed) => LLVMSExt,
            Cast::Extend(Unsigned) => LLVMZExt,
            Cast::ToAddress => LLVMPtrToInt,
            Cast::ToPointer => LLVMIntToPtr,
            Cast::ToSpace => LLVMAddrSpaceCast,
        };
        self.b.cast(opcode, value, self.ty(ty))
    }
}
