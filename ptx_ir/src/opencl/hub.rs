//! Makes every thread of a block reach the same barrier instruction, as OpenCL demands.
//!
//! In PTX a thread that has ended is not waited for, and threads may wait at different
//! instructions. Where a kernel cannot be shown to do neither, all its barriers become jumps to one
//! hub. Threads that have ended keep coming there too, until all have, and one that waits for another
//! in a loop passes through it in each turn.

use rustc_hash::FxHashSet;

use super::barriers::RELAXED;
use super::hidden::hide;
use super::{registers, stops};
use crate::analysis::flow::Flow;
use crate::analysis::polling::observes;
use crate::builder::{Builder, Variables};
use crate::ir::*;
use crate::passes::lanes::carry::pass_through_registers;
use crate::passes::ssa;

/// In the word that counts the block's threads: the launch has failed, so none need go on.
const HAS_FAILED: u32 = 1 << 31;

/// Says whether that took a hub. Expects and leaves: SSA form.
pub(super) fn make_uniform(module: &mut Module) -> bool {
    let kernel = &mut module.functions[Module::KERNEL];
    let pauses = kernel.instructions().any(|inst| matches!(inst.op, Op::Sleep));
    let needs_hub = pauses || threads_may_part(kernel);
    if needs_hub {
        route_through_hub(kernel, &mut module.variables);
    }
    needs_hub
}

/// Whether a barrier depends on a branch at which the threads of a block may disagree.
fn threads_may_part(function: &Function) -> bool {
    let has_barrier =
        |block: &BlockData| block.insts.iter().any(|inst| matches!(inst.op, Op::Barrier));
    if !function.blocks.values().any(has_barrier) {
        return false;
    }
    let flow = Flow::new(function);
    let (mut differing, mut forks) = (FxHashSet::<Value>::default(), FxHashSet::default());
    let (mut apart, mut joins) = (FxHashSet::<Block>::default(), FxHashSet::<Block>::default());
    loop {
        let before = (differing.len(), forks.len());
        for &block in &flow.cfg.order {
            let BlockData { insts, end } = &function.blocks[block];
            for inst in insts {
                let is_own = match inst.op {
                    Op::Query(Query::ThreadId(_)) | Op::Warp(_) | Op::Call(_) => true,
                    Op::Phi(_) => joins.contains(&block),
                    Op::Load(_) if !observes(&inst.op) => {
                        matches!(
                            function.ty(inst.args[0]).space(),
                            Some(Space::Local | Space::Generic)
                        )
                    }
                    _ => observes(&inst.op),
                };
                if is_own
                    || apart.contains(&block)
                    || inst.args.iter().any(|it| differing.contains(it))
                {
                    differing.extend(&inst.results);
                }
            }
            if end.args().iter().any(|arg| differing.contains(arg)) && forks.insert(block) {
                let split = flow.split(block);
                if flow.is_exhausted()
                    || split.region.iter().any(|&it| has_barrier(&function.blocks[it]))
                {
                    return true;
                }
                apart.extend(&split.region);
                joins.extend(&split.joins);
            }
        }
        if before == (differing.len(), forks.len()) {
            return false;
        }
    }
}

/// Why a thread comes to the hub, as what it adds to the word that counts the block's threads.
#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Pause = 0,
    Barrier = 1,
    End = 1 << 16,
}

fn route_through_hub(kernel: &mut Function, variables: &mut Variables) {
    registers::replace_phis_in(kernel);
    let b = Builder::new(kernel, variables);
    let (mut visits, mut resumptions) = (Vec::new(), Vec::new());
    b.rewrite(|inst| {
        let visit = match inst.op {
            Op::Barrier => Visit::Barrier,
            Op::Sleep => Visit::Pause,
            _ => return b.keep(inst),
        };
        let [leaving, next] = [b.new_block(), b.new_block()];
        b.end_then(Terminator::Jump(leaving), leaving);
        b.end_then(Terminator::Jump(next), next);
        visits.push((leaving, visit));
        resumptions.push(next);
    });
    pass_through_registers(kernel);
    let first = std::mem::take(&mut kernel.blocks[Function::ENTRY]);
    resumptions.insert(0, kernel.blocks.push(first));
    visits.extend(kernel.returning_block().map(|last| (last, Visit::End)));

    let b = Builder::new(kernel, variables);
    let [dispatch, hub] = [b.new_block(), b.new_block()];
    // Where the thread goes on, which is nowhere once it has ended, and whether it must wait first.
    let [place, waits] = [0; 2].map(|start| b.mutable(b.i32(start)));
    let counts = b.own_shared("barrier.visits", 4, 4);
    b.atomic_store(counts, b.i32(0), RELAXED);
    b.effect(Op::Barrier, &[]);
    b.end_then(Terminator::Jump(dispatch), dispatch);
    let next = b.select(b.eq(hide(&b, b.get(waits)), 0), hide(&b, b.get(place)), u32::MAX);
    (0_u32..).zip(resumptions).for_each(|(number, block)| b.jump_if(b.eq(next, number), block));
    b.end_then(Terminator::Jump(hub), hub);

    b.effect(Op::Barrier, &[]);
    let word = b.load(counts, Ty::I32);
    // No thread may change the word while another has yet to read it.
    b.effect(Op::Barrier, &[]);
    let [x, y, z] = [Axis::X, Axis::Y, Axis::Z].map(|axis| b.query(Query::BlockSize(axis)));
    let live = b.sub(b.mul(b.mul(x, y), z), b.shr(word, 16));
    b.when(b.and(b.ne(hide(&b, b.get(waits)), 0), b.eq(b.and(word, 0xffff), live)), || {
        b.atomic(AtomicOp::Add, counts, b.i32(u32::MAX), RELAXED);
        b.set(waits, b.i32(0));
    });
    b.jump_if(b.and(b.ne(live, 0), b.below(word, HAS_FAILED)), dispatch);
    b.end(Terminator::Return(Vec::new()));

    for (number, (block, visit)) in (1..).zip(visits) {
        b.extend(block);
        if visit != Visit::Pause {
            b.atomic(AtomicOp::Add, counts, b.i32(visit as u32), RELAXED);
        }
        if let Some(failed) = (visit != Visit::Barrier).then(|| stops::has_failed(&b)).flatten() {
            b.atomic(AtomicOp::Or, counts, b.select(failed, b.i32(HAS_FAILED), 0), RELAXED);
        }
        b.set(place, b.i32(number));
        b.set(waits, b.i32((visit == Visit::Barrier).into()));
        b.end(Terminator::Jump(hub));
    }
    ssa::construct(kernel);
}
