//! Makes lanes wait for each other before they meet, where a compiler has merged two loops.
//!
//! In `for (…) { while (per_lane) {…} shuffle(); }` both loops may get one header, since on
//! NVIDIA's GPUs the shuffle itself waits. A wave takes each turn of a loop together, so the lanes
//! that leave the inner loop first would shuffle without the rest.
//!
//! So the back edges that follow a meeting point get a header of their own, around the others. A
//! wave leaves a loop only when all its lanes have, which is the wait that is needed. The new header
//! holds an operation that LLVM cannot remove, or it would merge the loops again.
//!
//! Expects: no PTX instructions, and no phis.

use std::collections::HashSet;

use super::Outcome;
use crate::analysis::calls::CallGraph;
use crate::cfg::{Cfg, Dominators};
use crate::ir::*;

pub(crate) fn run(module: &mut Module) -> Outcome {
    let meeting = CallGraph::new(module).reaching(|op| matches!(op, Op::Meeting(_)));
    let meets = |inst: &Inst| match inst.op {
        Op::Call(callee) => meeting.contains(&callee),
        _ => matches!(inst.op, Op::Meeting(_)),
    };
    for function in module.functions.values_mut() {
        let has_meeting = |&block: &Block| function.blocks[block].insts.iter().any(meets);
        let meetings: HashSet<_> = function.blocks.keys().filter(has_meeting).collect();
        if !meetings.is_empty() {
            separate_loops(function, &meetings);
        }
    }
    Ok(())
}

fn separate_loops(function: &mut Function, meetings: &HashSet<Block>) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    for &header in cfg.order.iter().filter(|block| !meetings.contains(block)) {
        let edges = cfg.predecessors[header].iter().copied();
        let (mut latches, entries): (Vec<_>, Vec<_>) =
            edges.partition(|&from| dominators.dominates(header, from));
        latches.retain(|&latch| follows_meeting(&cfg, header, latch, meetings));
        if latches.is_empty() {
            continue;
        }
        let anchor = Inst::new(Op::Warp(WarpOp::Meet), &[], &[], function.span);
        let outer =
            function.blocks.push(BlockData { insts: vec![anchor], end: Terminator::Jump(header) });
        for from in latches.into_iter().chain(entries) {
            function.blocks[from].end.retarget(header, outer);
        }
    }
}

/// Whether some path from the loop's header to this latch passes a meeting point.
fn follows_meeting(cfg: &Cfg, header: Block, latch: Block, meetings: &HashSet<Block>) -> bool {
    let (mut seen, mut pending) = (HashSet::from([header]), vec![latch]);
    while let Some(block) = pending.pop() {
        if meetings.contains(&block) {
            return true;
        }
        if seen.insert(block) {
            pending.extend(&cfg.predecessors[block]);
        }
    }
    false
}
