//! Reduces atomics to those that every device has: relaxed, on integers of 32 or 64 bits, in global
//! or shared memory.
//!
//! Orderings become fences, since LLVM's SPIR-V atomics name no memory that they order.
//!
//! Expects: no phis.

use super::Device;
use crate::builder::Builder;
use crate::ir::*;
use crate::passes::{Outcome, rewrite};

pub(super) fn run(module: &mut Module, device: Device) -> Outcome {
    rewrite(module, |b, _, inst| {
        let (Op::Load(Access { order: Some(order), .. })
        | Op::Store(Access { order: Some(order), .. })
        | Op::Atomic(_, order)
        | Op::CompareExchange(order)) = inst.op
        else {
            b.keep(inst);
            return Ok(());
        };
        let Order(ordering, scope) = order;
        let fence_unless = |other| {
            if ordering != Ordering::Relaxed && ordering != other {
                b.fence(ordering, scope);
            }
        };
        fence_unless(Ordering::Acquire);
        let cell = Cell { b, pointer: inst.args[0], order: Order(Ordering::Relaxed, scope) };
        let old = cell.apply(&inst, device);
        inst.results.iter().zip(old).for_each(|(&result, old)| b.replace(result, old));
        fence_unless(Ordering::Release);
        Ok(())
    })
}

#[derive(Clone, Copy)]
struct Cell<'b, 'f> {
    b: &'b Builder<'f>,
    pointer: Value,
    order: Order,
}

impl Cell<'_, '_> {
    fn apply(self, inst: &Inst, device: Device) -> Option<Value> {
        let Self { b, pointer, order } = self;
        let ty = b.ty(*inst.results.first().unwrap_or_else(|| &inst.args[1]));
        let is_native = ty.bits() >= 32 && !self.is_private();
        let operand = || inst.args[1];
        Some(match inst.op {
            Op::Load(_) if self.is_private() => b.load(pointer, ty),
            Op::Load(_) if is_native => b.atomic_load(pointer, ty, order),
            Op::Load(_) => {
                let (word, shift) = self.word_around();
                b.fit(b.shr(b.atomic_load(word.pointer, Ty::I32, order), shift), ty.bits())
            }
            Op::Store(_) if is_native => {
                b.atomic_store(pointer, operand(), order);
                return None;
            }
            Op::CompareExchange(_) if is_native => {
                b.compare_exchange(pointer, operand(), inst.args[2], order)
            }
            Op::CompareExchange(_) => {
                self.update(ty, &|old| b.select(b.eq(old, operand()), inst.args[2], old))
            }
            Op::Atomic(op, _) if is_native && has_instruction(op, device) => {
                b.atomic(op, pointer, operand(), order)
            }
            Op::Atomic(op, _) => self.update(ty, &|old| combine(b, op, old, operand())),
            _ => self.update(ty, &|_| operand()),
        })
    }

    fn is_private(self) -> bool {
        self.b.ty(self.pointer).space() == Some(Space::Local)
    }

    /// The aligned word that holds a narrower cell, and the cell's first bit in it.
    fn word_around(self) -> (Self, Value) {
        let b = self.b;
        let address = b.address(self.pointer);
        let pointer = b.cast(Cast::ToPointer, b.and(address, !3), b.ty(self.pointer));
        (Self { pointer, ..self }, b.shl(b.and(b.fit(address, 32), 3), 3))
    }

    /// Gives the value that was replaced.
    fn update(self, ty: Ty, change: &dyn Fn(Value) -> Value) -> Value {
        let Self { b, pointer, order } = self;
        if self.is_private() {
            let old = b.load(pointer, ty);
            b.store(pointer, change(old));
            return old;
        }
        if ty.bits() < 32 {
            let (word, shift) = self.word_around();
            let part = |whole| b.fit(b.shr(whole, shift), ty.bits());
            let flips = |old| b.shl(b.fit(b.xor(old, change(old)), 32), shift);
            return part(word.update(Ty::I32, &|whole| b.xor(whole, flips(part(whole)))));
        }
        b.swap_in_loop(pointer, ty, order, change)
    }
}

fn has_instruction(op: AtomicOp, device: Device) -> bool {
    match op {
        AtomicOp::Increment | AtomicOp::Decrement => false,
        AtomicOp::FloatAdd => device.adds_floats_atomically,
        _ => true,
    }
}

fn combine(b: &Builder, op: AtomicOp, old: Value, operand: Value) -> Value {
    match op {
        AtomicOp::Exchange => operand,
        AtomicOp::Add => b.add(old, operand),
        AtomicOp::And => b.and(old, operand),
        AtomicOp::Or => b.or(old, operand),
        AtomicOp::Xor => b.xor(old, operand),
        AtomicOp::Min(sign) => b.binary(IntOp::Min(sign), old, operand),
        AtomicOp::Max(sign) => b.binary(IntOp::Max(sign), old, operand),
        AtomicOp::Increment => b.select(b.below(old, operand), b.add(old, 1), 0),
        AtomicOp::Decrement => b.at_most(b.sub(old, 1), operand),
        AtomicOp::FloatAdd => b.ieee().add(old, operand),
    }
}
