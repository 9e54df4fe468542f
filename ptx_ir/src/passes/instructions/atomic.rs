//! `atom` and `red`.

use ptx_parser::Type;
use ptx_parser::instructions::memory::{self as ptx, Atomic};
use ptx_parser::modifiers::{self, Semantics};

use super::float::binary;
use super::memory::order;
use crate::builder::Builder;
use crate::ir::*;
use crate::refusal::{Result, unsupported};

/// From this power of two on, a subnormal cannot change a sum with the operand, or be that sum.
const CLEAR_OF_SUBNORMALS: i32 = -101;

pub(super) fn lower(
    b: &Builder,
    options: Options,
    instruction: Atomic<Operand>,
    pointer: Value,
) -> Result<()> {
    // The caller has read the address. `.noftz` is mandatory wherever it is allowed.
    let Atomic {
        semantics,
        scope,
        op,
        ty,
        d,
        b: operands,
        c,
        space: _,
        address: _,
        vector: _,
        noftz: _,
        hint: _,
        policy: _,
    } = instruction;
    if ty == Type::B128 {
        return Err(unsupported(b.span(), "`atom.b128`"));
    }
    let order =
        order(semantics.unwrap_or(Semantics::Relaxed), scope.unwrap_or(modifiers::Scope::Gpu));
    let replacement = c.map(|c| b.read(&c));

    // A vector is atomic in each element.
    let update = |(index, operand): (i64, Value)| {
        let cell = Cell { b, pointer: b.offset(pointer, index * i64::from(ty.bits() / 8)), order };
        match replacement {
            Some(replacement) => cell.compare_exchange(operand, replacement),
            None if ty.is_float() => cell.update_float(options, op, operand),
            None => cell.native(integer_op(op, ty.into()), operand),
        }
    };
    let olds: Vec<_> = (0..).zip(b.read_each(operands.elements())).map(update).collect();
    for (destination, old) in d.iter().flat_map(Operand::elements).zip(olds) {
        b.write(destination, old);
    }
    Ok(())
}

fn integer_op(op: ptx::AtomicOp, sign: Signedness) -> AtomicOp {
    match op {
        ptx::AtomicOp::And => AtomicOp::And,
        ptx::AtomicOp::Or => AtomicOp::Or,
        ptx::AtomicOp::Xor => AtomicOp::Xor,
        ptx::AtomicOp::Exchange => AtomicOp::Exchange,
        ptx::AtomicOp::Add => AtomicOp::Add,
        ptx::AtomicOp::Increment => AtomicOp::Increment,
        ptx::AtomicOp::Decrement => AtomicOp::Decrement,
        ptx::AtomicOp::Min => AtomicOp::Min(sign),
        ptx::AtomicOp::Max => AtomicOp::Max(sign),
        ptx::AtomicOp::CompareAndSwap => unreachable!("`cas` always has its last operand"),
    }
}

#[derive(Clone, Copy)]
struct Cell<'b, 'f> {
    b: &'b Builder<'f>,
    pointer: Value,
    order: Order,
}

impl Cell<'_, '_> {
    fn native(self, op: AtomicOp, operand: Value) -> Value {
        self.b.atomic(op, self.pointer, operand, self.order)
    }

    fn compare_exchange(self, expected: Value, new: Value) -> Value {
        self.b.compare_exchange(self.pointer, expected, new, self.order)
    }

    /// An f32 addition flushes subnormals in global memory and keeps them in shared memory.
    fn update_float(self, options: Options, op: ptx::AtomicOp, operand: Value) -> Value {
        let b = self.b;
        let op = match op {
            ptx::AtomicOp::Min => FloatOp::Min,
            ptx::AtomicOp::Max => FloatOp::Max,
            _ => FloatOp::Add,
        };
        let in_loop = |mode| {
            b.swap_in_loop(self.pointer, b.ty(operand), self.order, |old| {
                binary(b, op, mode, old, operand)
            })
        };
        let flushing = || match options.adds_f32_atomically && self.order.1 != Scope::System {
            true => b.either(
                b.any_mode().compare(
                    Comparison::Ge,
                    b.abs(operand),
                    2_f64.powi(CLEAR_OF_SUBNORMALS),
                ),
                || self.native(AtomicOp::FloatAdd, operand),
                || in_loop(FloatMode::FLUSH),
            ),
            false => in_loop(FloatMode::FLUSH),
        };
        let within = |space| Self { pointer: b.in_space(self.pointer, space), ..self };
        match (b.ty(operand).scalar, b.ty(self.pointer).space()) {
            (Scalar::F64, _) | (Scalar::F32, Some(Space::Shared)) => {
                self.native(AtomicOp::FloatAdd, operand)
            }
            (Scalar::F32, Some(Space::Generic)) => b.either(
                b.emit(Op::InWindow(Space::Shared), &[self.pointer], Ty::BOOL),
                || within(Space::Shared).native(AtomicOp::FloatAdd, operand),
                flushing,
            ),
            (Scalar::F32, _) => flushing(),
            _ => in_loop(FloatMode::IEEE),
        }
    }
}
