//! Accesses that are aligned to their size, and meetings.

use super::{Argument, Builder};
use crate::ir::*;

impl Builder<'_> {
    /// A pointer plus a number of bytes that is not negative.
    pub fn advance(&self, pointer: Value, bytes: Value) -> Value {
        let ty = self.ty(pointer);
        self.emit(Op::Offset, &[pointer, self.fit(bytes, ty.width())], ty)
    }

    pub fn load(&self, pointer: Value, ty: Ty) -> Value {
        self.emit(Op::Load(Access::aligned(ty.bits() / 8)), &[pointer], ty)
    }

    pub fn store(&self, pointer: Value, value: Value) {
        self.effect(Op::Store(Access::aligned(self.ty(value).bits() / 8)), &[pointer, value]);
    }

    pub fn atomic_load(&self, pointer: Value, ty: Ty, order: Order) -> Value {
        let access = Access { order: Some(order), ..Access::aligned(ty.bits() / 8) };
        self.emit(Op::Load(access), &[pointer], ty)
    }

    pub fn atomic_store(&self, pointer: Value, value: Value, order: Order) {
        let access = Access { order: Some(order), ..Access::aligned(self.ty(value).bits() / 8) };
        self.effect(Op::Store(access), &[pointer, value]);
    }

    /// Gives the old value.
    pub fn atomic(&self, op: AtomicOp, pointer: Value, operand: Value, order: Order) -> Value {
        self.emit(Op::Atomic(op, order), &[pointer, operand], self.ty(operand))
    }

    /// Gives the old value.
    pub fn compare_exchange(
        &self,
        pointer: Value,
        expected: Value,
        new: impl Argument,
        order: Order,
    ) -> Value {
        let args = [pointer, expected, self.like(expected, new)];
        self.emit(Op::CompareExchange(order), &args, self.ty(expected))
    }

    /// Replaces a value by compare-and-swap, and gives the value that it replaced.
    pub fn swap_in_loop(
        &self,
        pointer: Value,
        ty: Ty,
        order: Order,
        change: impl FnOnce(Value) -> Value,
    ) -> Value {
        let relaxed = Order(Ordering::Relaxed, order.1);
        let seen = self.mutable(self.atomic_load(pointer, Ty::int(ty.bits()), relaxed));
        self.repeat(|| {
            let expected = self.get(seen);
            let new = self.flatten(change(self.bitcast(expected, ty)));
            let found = self.compare_exchange(pointer, expected, new, order);
            self.set(seen, found);
            self.ne(found, expected)
        });
        self.bitcast(self.get(seen), ty)
    }

    /// Gives the local address at which the frame ended before.
    pub fn grow_frame(&self, bytes: Value) -> Value {
        self.address(self.emit(Op::GrowFrame, &[bytes], Ty::pointer(Space::Local)))
    }

    pub fn fence(&self, ordering: Ordering, scope: Scope) {
        self.effect(Op::Fence(Order(ordering, scope)), &[]);
    }

    /// Gives the results.
    pub fn meeting(&self, meeting: Meeting, args: &[Value]) -> Vec<Value> {
        let results: Vec<_> = meeting.types().1.iter().map(|&ty| self.new_value(ty)).collect();
        self.emit_into(Op::Meeting(meeting), args, &results);
        results
    }
}
