//! Refuses the loops in which a thread waits for another.
//!
//! OpenCL may run the threads of a block one after another, from barrier to barrier, so such a loop
//! need never end. A loop that draws numbers from a counter, retries a compare-and-swap, moves on to
//! another address or passes a barrier in each turn gets on by itself.
//!
//! Expects: no PTX instructions, and no phis.

use ptx_parser::Diagnostic;

use super::chains::Chains;
use crate::analysis::calls::CallGraph;
use crate::analysis::definitions::Definitions;
use crate::analysis::flow::{Flow, Loop};
use crate::analysis::polling::{observes, polls};
use crate::cfg::reachable;
use crate::ir::*;
use crate::passes::{lanes, ssa};

pub(super) fn refusals(module: &Module, chains: &Chains) -> Vec<Diagnostic> {
    let calls = CallGraph::new(module);
    let mut inlined = calls.reaching(observes);
    if inlined.is_empty() {
        return Vec::new();
    }
    inlined.extend(calls.reaching(is_barrier));
    let mut flat = lanes::flatten::kernel(module, &inlined);
    ssa::construct(&mut flat);
    let (flow, definitions) = (&Flow::new(&flat), &Definitions::new(&flat));
    let polling = flow.loops.iter().filter(|each| polls(flow, definitions, each));
    let refuse = |inst: &Inst| {
        let reason = "OpenCL does not promise that the other thread runs meanwhile";
        chains.refuse(inst.span, "a loop that waits for another thread", reason)
    };
    polling.filter_map(|each| wait_in(flow, definitions, each)).map(refuse).collect()
}

fn is_barrier(op: &Op) -> bool {
    matches!(op, Op::Meeting(Meeting::Barrier(..)))
}

fn wait_in<'f>(flow: &Flow<'f>, definitions: &Definitions, each: &Loop) -> Option<&'f Inst> {
    let blocks = || flow.cfg.order.iter().copied().filter(|block| each.blocks.contains(block));
    let insts = |block: Block| &flow.function.blocks[block].insts;
    let in_each_turn =
        |&block: &Block| each.latches.iter().all(|&latch| flow.dominators.dominates(block, latch));
    if blocks().filter(in_each_turn).flat_map(insts).any(|inst| is_barrier(&inst.op)) {
        return None;
    }
    let inside = |value| definitions.of(value).filter(|(_, home)| each.blocks.contains(home));
    let moves_on = |address| {
        let made_of = |value| inside(value).into_iter().flat_map(|(inst, _)| inst.args.clone());
        let mut parts = reachable([address], made_of).into_iter().filter_map(inside);
        parts.any(|(inst, home)| home == each.header && matches!(inst.op, Op::Phi(_)))
    };
    blocks().flat_map(insts).find(|inst| match inst.op {
        Op::Fence(_) | Op::Sleep => true,
        Op::Atomic(AtomicOp::Add | AtomicOp::Increment | AtomicOp::Decrement, _)
            if definitions.constant(inst.args[1]) != Some(0) =>
        {
            false
        }
        Op::CompareExchange(_) if inside(definitions.without_casts(inst.args[1])).is_some() => {
            definitions.constant(inst.args[1]).is_some() && !moves_on(inst.args[0])
        }
        _ => observes(&inst.op) && !moves_on(inst.args[0]),
    })
}
