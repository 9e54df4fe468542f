//! Barriers and fences.

use ptx_parser::Instruction;
use ptx_parser::instructions::sync::*;
use ptx_parser::modifiers::{self as ptx, Semantics};

use super::memory::order;
use crate::builder::Builder;
use crate::ir::*;
use crate::refusal::{Result, invalid};

pub(crate) const BARRIERS: u32 = 16;

/// The numbers of the barriers that may ever wait for only some of the block's threads, as bits.
/// The others cannot be told apart, so they share the hardware's one barrier.
#[derive(Clone, Copy)]
pub(super) struct Counted(u32);

impl Counted {
    pub fn in_module(module: &Module) -> Self {
        let block = module.signature.required_block.map(|block| block.iter().product::<u32>());
        let is_everyone = |threads: &Operand| block.is_some() && constant(threads) == block;
        let (mut counted, mut has_unknown_number) = (0, false);
        for (_, inst) in module.instructions() {
            let Op::Ptx(source) = &inst.op else { continue };
            let (id, threads, waits) = match &source.instruction {
                Instruction::Synchronize(Synchronize::Barrier(i)) => {
                    (&i.id, &i.threads, i.action == BarrierAction::Sync)
                }
                Instruction::Synchronize(Synchronize::ReducingBarrier(i)) => {
                    (&i.id, &i.threads, true)
                }
                _ => continue,
            };
            has_unknown_number |= constant(id).is_none();
            if !waits || threads.as_ref().is_some_and(|threads| !is_everyone(threads)) {
                counted |= numbers(id);
            }
        }
        Self(if has_unknown_number && counted != 0 { u32::MAX } else { counted })
    }

    fn meet(
        self,
        b: &Builder,
        role: BarrierRole,
        (id, threads): (Operand, Option<Operand>),
        predicate: Value,
    ) -> Result<Vec<Value>> {
        if constant(&id).is_some_and(|id| id >= BARRIERS) {
            return Err(invalid(b.span(), format!("a barrier's number must be below {BARRIERS}")));
        }
        if threads.as_ref().and_then(constant).is_some_and(|threads| threads % 32 != 0) {
            return Err(invalid(b.span(), "a barrier's count of threads must be a multiple of 32"));
        }
        let kind =
            if self.0 & numbers(&id) == 0 { BarrierKind::Whole } else { BarrierKind::Counted };
        let threads = threads.map_or_else(|| b.i32(0), |threads| b.read(&threads));
        let args = [b.i32(u32::MAX), b.read(&id), threads, predicate];
        Ok(b.meeting(Meeting::Barrier(role, kind), &args))
    }
}

fn constant(operand: &Operand) -> Option<u32> {
    if let Operand::Constant { bits, .. } = *operand { Some(bits as u32) } else { None }
}

/// The barriers that `id` may name, as bits.
fn numbers(id: &Operand) -> u32 {
    constant(id).map_or(u32::MAX, |id| 1 << (id % BARRIERS))
}

pub(super) fn lower(
    b: &Builder,
    instruction: Synchronize<Operand>,
    counted: Counted,
) -> Result<()> {
    match instruction {
        // `.aligned` promises that a warp arrives together, but nvcc's own unrolling breaks that.
        Synchronize::Barrier(Barrier { opcode: _, cta: _, action, aligned: _, id, threads }) => {
            let role = match action {
                BarrierAction::Sync => BarrierRole::Wait,
                BarrierAction::Arrive => BarrierRole::Arrive,
            };
            counted.meet(b, role, (id, threads), b.truth(false))?;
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
            // Counting the false ones keeps threads that have exited out of `.and`.
            let predicate =
                if op == BarrierReduction::And { b.not(b.read(&c)) } else { b.read(&c) };
            let count = counted.meet(b, BarrierRole::Count, (id, threads), predicate)?[0];
            let result = match op {
                BarrierReduction::Count => count,
                BarrierReduction::Or => b.ne(count, 0),
                BarrierReduction::And => b.eq(count, 0),
            };
            b.write(&d, result);
        }
        Synchronize::Fence(Fence { semantics, scope }) => {
            b.effect(Op::Fence(order(semantics.unwrap_or(Semantics::AcquireRelease), scope)), &[]);
        }
        // The caches that go by virtual addresses are all emptied at this scope.
        Synchronize::AliasFence(_) => b.fence(Ordering::Sequential, Scope::System),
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
