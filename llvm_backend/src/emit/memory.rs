//! Loads, stores and atomics.

use ptx_ir::ir::Signedness::{Signed, Unsigned};
use ptx_ir::ir::{self, Access, AtomicOp, Space, Ty};

use super::function::Emitter;
use crate::llvm::AtomicOp::*;
use crate::llvm::Ordering::*;
use crate::llvm::{Order, Value};

impl<'m> Emitter<'_, 'm> {
    pub(super) fn order(&self, ir::Order(ordering, scope): ir::Order) -> Order<'static> {
        let ordering = match ordering {
            ir::Ordering::Relaxed => LLVMAtomicOrderingMonotonic,
            ir::Ordering::Acquire => LLVMAtomicOrderingAcquire,
            ir::Ordering::Release => LLVMAtomicOrderingRelease,
            ir::Ordering::AcquireRelease => LLVMAtomicOrderingAcquireRelease,
            ir::Ordering::Sequential => LLVMAtomicOrderingSequentiallyConsistent,
        };
        (ordering, self.platform.scope_name(scope))
    }

    pub(super) fn load(&self, access: Access, pointer: Value, pointer_ty: Ty, ty: Ty) -> Value<'m> {
        let value = self.b.load(
            self.ty(ty),
            pointer,
            access.align,
            access.volatile,
            access.order.map(|how| self.order(how)),
        );
        if access.invariant {
            self.code.annotate(value, "invariant.load", &[]);
        }
        // Stack memory that was never written holds some value, and LLVM would make it undefined.
        if pointer_ty.space() == Some(Space::Local) { self.b.freeze(value) } else { value }
    }

    /// A field of something that is fixed for the launch.
    pub(super) fn load_constant(&self, ty: Ty, base: Value, offset: u32) -> Value<'m> {
        let access = Access { invariant: true, ..Access::aligned(ty.bits() / 8) };
        self.load(access, self.b.offset(base, self.code.i32(offset)), Ty::pointer(Space::Const), ty)
    }

    pub(super) fn store(&self, access: Access, pointer: Value, value: Value) {
        self.b.store(
            pointer,
            value,
            access.align,
            access.volatile,
            access.order.map(|how| self.order(how)),
        );
    }

    /// Nothing promises LLVM that the memory is the GPU's own, so atomics work on host memory too,
    /// by compare-and-swap where the bus has no such operation.
    pub(super) fn atomic(
        &self,
        op: AtomicOp,
        pointer: Value,
        operand: Value,
        how: ir::Order,
    ) -> Value<'m> {
        let op = match op {
            AtomicOp::Exchange => LLVMAtomicRMWBinOpXchg,
            AtomicOp::Add => LLVMAtomicRMWBinOpAdd,
            AtomicOp::And => LLVMAtomicRMWBinOpAnd,
            AtomicOp::Or => LLVMAtomicRMWBinOpOr,
            AtomicOp::Xor => LLVMAtomicRMWBinOpXor,
            AtomicOp::Min(Signed) => LLVMAtomicRMWBinOpMin,
            AtomicOp::Min(Unsigned) => LLVMAtomicRMWBinOpUMin,
            AtomicOp::Max(Signed) => LLVMAtomicRMWBinOpMax,
            AtomicOp::Max(Unsigned) => LLVMAtomicRMWBinOpUMax,
            AtomicOp::Increment => LLVMAtomicRMWBinOpUIncWrap,
            AtomicOp::Decrement => LLVMAtomicRMWBinOpUDecWrap,
            AtomicOp::FloatAdd => LLVMAtomicRMWBinOpFAdd,
        };
        self.b.atomic(op, pointer, operand, self.order(how))
    }

    pub(super) fn compare_exchange(
        &self,
        pointer: Value,
        expected: Value,
        new: Value,
        how: ir::Order,
    ) -> Value<'m> {
        // A comparison that fails stores nothing, so it releases nothing.
        let on_failure = match self.order(how).0 {
            LLVMAtomicOrderingRelease => LLVMAtomicOrderingMonotonic,
            LLVMAtomicOrderingAcquireRelease => LLVMAtomicOrderingAcquire,
            ordering => ordering,
        };
        self.b
            .field(self.b.compare_exchange(pointer, expected, new, self.order(how), on_failure), 0)
    }
}
