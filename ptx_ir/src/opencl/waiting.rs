//! Finds the loops in which a thread waits for another.
//!
//! OpenCL may run the threads of a block one after another, from barrier to barrier, so such a loop
//! must let the others run: it gets a `Sleep`, which `barriers` makes a turn through its hub. That
//! would part the lanes of a warp, so a kernel with warp operations may only look back at other blocks.
//!
//! There, a loop that draws numbers from a counter, retries a compare-and-swap or moves on to another
//! address is taken to get on by itself.
//!
//! Expects: no PTX instructions, and no phis. Leaves: no other `Sleep`.

use std::collections::BTreeSet;

use ptx_parser::Span;

use super::barriers::has_other_meetings;
use super::chains::Chains;
use super::{Device, lockstep};
use crate::analysis::calls::CallGraph;
use crate::analysis::definitions::Definitions;
use crate::analysis::flow::{Flow, Loop};
use crate::analysis::polling::{observes, polls};
use crate::cfg::reachable;
use crate::ir::*;
use crate::passes::{Outcome, address_spaces, lanes, rewrite, ssa};
use crate::refusal::none_of;

pub(super) fn run(module: &mut Module, device: Device, chains: &Chains) -> Outcome {
    let Some(flat) = as_one_function(module)? else { return Ok(()) };
    let mut waits = find(flat.kernel());
    if waits.is_empty() {
        lockstep::require_if_assumed(module, &flat, device, chains)?;
    }
    if has_other_meetings(module) {
        let what = "waiting for another thread in a kernel with warp operations";
        let refuse =
            |wait: &Wait| chains.refuse(wait.span, what, "OpenCL may never run that thread");
        none_of(waits.drain(..).find(|wait| !wait.seems_to_end).iter().map(refuse).collect())?;
    }
    let spans: BTreeSet<_> = waits.iter().map(|wait| wait.span).collect();
    rewrite(module, |b, _, inst| {
        if observes(&inst.op) && spans.contains(&inst.span) {
            b.effect(Op::Sleep, &[]);
        }
        if !matches!(inst.op, Op::Sleep) {
            b.keep(inst);
        }
        Ok(())
    })
}

/// An instruction by means of which a loop waits.
struct Wait {
    span: Span,
    seems_to_end: bool,
}

/// The kernel with all that may wait inlined, in SSA form. Nothing, if nothing may.
fn as_one_function(module: &Module) -> Result<Option<Module>, Vec<ptx_parser::Diagnostic>> {
    let calls = CallGraph::new(module);
    let mut inlined = calls.reaching(observes);
    if inlined.is_empty() {
        return Ok(None);
    }
    inlined.extend(calls.reaching(is_barrier));
    let functions = [lanes::flatten::kernel(module, &inlined)].into_iter().collect();
    let mut flat = Module { functions, variables: module.variables.clone(), ..Module::default() };
    ssa::run(&mut flat)?;
    address_spaces::run(&mut flat)?;
    Ok(Some(flat))
}

fn find(kernel: &Function) -> Vec<Wait> {
    let (flow, definitions) = (&Flow::new(kernel), &Definitions::new(kernel));
    let polling = flow.loops.iter().filter(|each| polls(flow, definitions, each));
    polling.flat_map(|each| waits_in(flow, definitions, each)).collect()
}

/// Whether the instruction serves only to read global memory at a place that depends on the
/// block's number, or on one that it has drawn, as in a chained scan.
fn looks_back(definitions: &Definitions, inst: &Inst) -> bool {
    let Op::Load(Access { order: Some(Order(_, Scope::Device | Scope::System)), .. }) = inst.op
    else {
        return matches!(inst.op, Op::Fence(_) | Op::Sleep);
    };
    let space = |access: &Inst| definitions.ty(access.args[0]).space();
    let made_of = |value| definitions.of(value).into_iter().flat_map(|(it, _)| it.args.clone());
    let parts = reachable([inst.args[0]], made_of).into_iter().filter_map(|it| definitions.of(it));
    let is_drawn = |(part, _): (&Inst, Block)| match part.op {
        Op::Load(_) => space(part) == Some(Space::Shared),
        _ => matches!(part.op, Op::Query(Query::BlockId(_))),
    };
    space(inst) != Some(Space::Shared) && { parts }.any(is_drawn)
}

fn is_barrier(op: &Op) -> bool {
    matches!(op, Op::Meeting(Meeting::Barrier(..)))
}

fn waits_in(flow: &Flow, definitions: &Definitions, each: &Loop) -> Vec<Wait> {
    let blocks = || flow.cfg.order.iter().copied().filter(|block| each.blocks.contains(block));
    let insts = |block: Block| &flow.function.blocks[block].insts;
    let in_each_turn =
        |&block: &Block| each.latches.iter().all(|&latch| flow.dominators.dominates(block, latch));
    if blocks().filter(in_each_turn).flat_map(insts).any(|inst| is_barrier(&inst.op)) {
        return Vec::new();
    }
    let inside = |value| definitions.of(value).filter(|(_, home)| each.blocks.contains(home));
    let moves_on = |address| {
        let made_of = |value| inside(value).into_iter().flat_map(|(inst, _)| inst.args.clone());
        let mut parts = reachable([address], made_of).into_iter().filter_map(inside);
        parts.any(|(inst, home)| home == each.header && matches!(inst.op, Op::Phi(_)))
    };
    // A debug build passes even constants through the stack.
    let is_from_stack = |value| {
        let load = definitions.of(value).filter(|(inst, _)| matches!(inst.op, Op::Load(_)));
        load.is_some_and(|(load, _)| definitions.ty(load.args[0]).space() == Some(Space::Local))
    };
    let waits = |inst: &Inst| match inst.op {
        Op::Atomic(..) | Op::CompareExchange(_)
            if is_from_stack(definitions.without_casts(inst.args[1])) =>
        {
            true
        }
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
    };
    let describe = |inst: &Inst| Wait {
        span: inst.span,
        seems_to_end: !waits(inst) || looks_back(definitions, inst),
    };
    blocks().flat_map(insts).filter(|inst| observes(&inst.op)).map(describe).collect()
}
