//! Barriers and fences.
//!
//! When every thread of the block takes part, the sixteen barriers cannot be told apart, so each
//! is the hardware's one. A barrier for only some of the threads is refused.

use ptx_parser::instructions::sync::*;
use ptx_parser::modifiers::{self as ptx, Semantics};

use super::memory::order;
use crate::builder::Builder;
use crate::ir::*;
use crate::refusal::{Result, invalid, unsupported};

const BARRIERS: u128 = 16;

/// The word of shared memory in which `bar.red` counts. Only a kernel that uses it has it.
#[derive(Default)]
pub(super) struct Tally(Option<VariableId>);

pub(super) fn lower(
    b: &Builder,
    instruction: Synchronize<Operand>,
    tally: &mut Tally,
) -> Result<()> {
    match instruction {
        // `bar.arrive` always has a thread count.
        Synchronize::Barrier(Barrier { opcode: _, cta: _, action: _, aligned: _, id, threads }) => {
            check_whole_block(b, &id, threads.as_ref())?;
            meet(b, Op::Barrier, Scope::Block);
        }
        Synchronize::ReducingBarrier(ReducingBarrier {
            opcode: _,
            cta: _,
            op,
            aligned: _,
            ty: _,
            d,
            id,
            threads,
            c,
        }) => {
            check_whole_block(b, &id, threads.as_ref())?;
            // Counting the false ones keeps threads that have exited out of `.and`.
            let result = match op {
                BarrierReduction::Count => tally.count(b, b.read(&c)),
                BarrierReduction::Or => b.ne(tally.count(b, b.read(&c)), 0),
                BarrierReduction::And => b.eq(tally.count(b, b.not(b.read(&c))), 0),
            };
            b.write(&d, result);
        }
        Synchronize::Fence(Fence { semantics, scope }) => {
            b.effect(Op::Fence(order(semantics.unwrap_or(Semantics::AcquireRelease), scope)), &[]);
        }
        Synchronize::MemoryBarrier(MemoryBarrier { level }) => {
            let scope = match level {
                Level::Cta => ptx::Scope::Cta,
                Level::Global => ptx::Scope::Gpu,
                Level::Sys => ptx::Scope::Sys,
            };
            b.effect(Op::Fence(order(Semantics::Sequential, scope)), &[]);
        }
    }
    Ok(())
}

/// A meeting that also orders memory among the threads of `scope`.
pub(super) fn meet(b: &Builder, meeting: Op, scope: Scope) {
    b.effect(Op::Fence(Order(Ordering::Release, scope)), &[]);
    b.effect(meeting, &[]);
    b.effect(Op::Fence(Order(Ordering::Acquire, scope)), &[]);
}

fn check_whole_block(b: &Builder, id: &Operand, threads: Option<&Operand>) -> Result<()> {
    match (id, threads) {
        (Operand::Constant { bits: BARRIERS.., .. }, _) => {
            Err(invalid(b.span(), format!("a barrier's number must be below {BARRIERS}")))
        }
        (_, Some(_)) => Err(unsupported(b.span(), "`bar` or `barrier` with a thread count")),
        (_, None) => Ok(()),
    }
}

impl Tally {
    /// The number of the block's threads in which `condition` holds.
    fn count(&mut self, b: &Builder, condition: Value) -> Value {
        let variable = *self.0.get_or_insert_with(|| {
            let name = "barrier_tally".to_owned();
            b.new_variable(Variable {
                name,
                storage: Storage::Shared,
                size: 4,
                align: 4,
                span: b.span(),
            })
        });
        let (cell, relaxed) = (b.address_of(variable), Order(Ordering::Relaxed, Scope::Block));
        let access = Access { order: Some(relaxed), ..Access::aligned(4) };
        let barrier = || meet(b, Op::Barrier, Scope::Block);

        b.effect(Op::Store(access), &[cell, b.constant(Ty::I32, 0)]);
        barrier();
        let in_warp = b.int(IntOp::CountOnes, &[b.ballot(condition)]);
        b.when(b.eq(b.lane_id(), b.first_lane(b.active_lanes())), || {
            b.emit(Op::Atomic(AtomicOp::Add, relaxed), &[cell, in_warp], Ty::I32);
        });
        barrier();
        let total = b.emit(Op::Load(access), &[cell], Ty::I32);
        // No warp may clear the word for the next reduction while another has yet to read it.
        barrier();
        total
    }
}
