//! Finds the loops that may go on until another thread writes to memory.
//!
//! A loop polls if its end depends on a value that it reads afresh each turn. Trying a
//! compare-and-swap again with the value just seen is no wait: it fails only if another succeeded.
//!
//! Expects: SSA form.

use super::definitions::Definitions;
use super::flow::{Flow, Loop};
use crate::ir::*;
use rustc_hash::FxHashSet;

/// Whether a loop could poll by means of this operation.
pub(crate) fn observes(op: &Op) -> bool {
    match op {
        Op::Load(access) => access.volatile || access.order.is_some(),
        _ => matches!(op, Op::Atomic(..) | Op::CompareExchange(_) | Op::Fence(_) | Op::Sleep),
    }
}

pub(crate) fn polls(flow: &Flow, definitions: &Definitions, each: &Loop) -> bool {
    let function = flow.function;
    let insts = || each.blocks.iter().flat_map(|&block| &function.blocks[block].insts);
    if !insts().any(|inst| observes(&inst.op)) {
        return false;
    }
    let rereads_everything = insts().any(|inst| matches!(inst.op, Op::Fence(_) | Op::Sleep));
    // One lane may poll for the others, and tell them through memory.
    let relays =
        insts().any(|inst| matches!(inst.op, Op::Meeting(meeting) if meeting.orders_memory()));
    let spaces = |inst: &Inst| {
        let own = function.ty(inst.args[0]).space();
        let all = [Space::Local, Space::Shared, Space::Global].into_iter();
        all.filter(move |&space| relays || space == Space::Local)
            .filter(move |&space| own == Some(space) || own == Some(Space::Generic))
    };

    // What depends on the values read: other values, whether blocks run, and memory.
    let mut values = FxHashSet::<Value>::default();
    let (mut guarded, mut joins) = (FxHashSet::<Block>::default(), FxHashSet::default());
    let mut memory = FxHashSet::<Space>::default();
    let blocks: Vec<_> =
        flow.cfg.order.iter().filter(|block| each.blocks.contains(block)).collect();
    loop {
        let before = (values.len(), guarded.len(), joins.len(), memory.len());
        for &&block in &blocks {
            flow.spend(1);
            if flow.is_exhausted() {
                return true;
            }
            let BlockData { insts, end } = &function.blocks[block];
            for inst in insts {
                let from_args = inst.args.iter().any(|arg| values.contains(arg));
                let depends = match inst.op {
                    Op::Phi(_) => from_args || joins.contains(&block),
                    Op::Compare(Comparison::Eq | Comparison::Ne, _)
                        if is_retry(definitions, each, inst) =>
                    {
                        false
                    }
                    Op::Load(_)
                        if rereads_everything || spaces(inst).any(|it| memory.contains(&it)) =>
                    {
                        true
                    }
                    Op::Store(_) => {
                        memory
                            .extend(spaces(inst).filter(|_| from_args || guarded.contains(&block)));
                        false
                    }
                    _ => from_args || observes(&inst.op),
                };
                values.extend(inst.results.iter().filter(|_| depends));
            }
            let decides = end.args().iter().any(|arg| values.contains(arg));
            let leaves = |next| !each.blocks.contains(&next) && flow.can_return(next);
            if flow.successors(block).any(leaves) && (decides || guarded.contains(&block)) {
                return true;
            }
            if decides {
                flow.spend(flow.split(block).region.len());
                guarded.extend(flow.split(block).region.intersection(&each.blocks));
                joins.extend(flow.split(block).joins.iter().copied());
            }
        }
        if before == (values.len(), guarded.len(), joins.len(), memory.len()) {
            return false;
        }
    }
}

/// Whether the comparison asks if a compare-and-swap found the value that the loop last saw.
fn is_retry(definitions: &Definitions, each: &Loop, comparison: &Inst) -> bool {
    let in_loop =
        |value| Some(definitions.of(value).filter(|(_, home)| each.blocks.contains(home))?.0);
    let [a, b] = [0, 1].map(|index| definitions.without_casts(comparison.args[index]));
    [(a, b), (b, a)].into_iter().any(|(found, expected)| {
        let swaps = in_loop(found).is_some_and(|swap| {
            matches!(swap.op, Op::CompareExchange(_))
                && definitions.without_casts(swap.args[1]) == expected
        });
        swaps
            && in_loop(expected).is_some_and(|seen| match seen.op {
                Op::Phi(_) => seen.args.iter().any(|&arg| definitions.without_casts(arg) == found),
                _ => matches!(seen.op, Op::Load(_)) && observes(&seen.op),
            })
    })
}
