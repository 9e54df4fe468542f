//! Finds the loops that may go on until another thread writes to memory.
//!
//! A loop polls if its end depends on a value that it reads afresh each turn. Trying a
//! compare-and-swap again with the value just seen is no wait: it fails only if another succeeded.
//!
//! Expects: SSA form.

use std::collections::{HashMap, HashSet};

use super::flow::{Flow, Loop};
use crate::ir::*;

/// Whether a loop could poll by means of this operation.
pub(crate) fn observes(op: &Op) -> bool {
    match op {
        Op::Load(access) => access.volatile || access.order.is_some(),
        _ => matches!(op, Op::Atomic(..) | Op::CompareExchange(_) | Op::Fence(_) | Op::Sleep),
    }
}

pub(crate) fn polls(flow: &Flow, each: &Loop) -> bool {
    let function = flow.function;
    let insts = || each.blocks.iter().flat_map(|&block| &function.blocks[block].insts);
    if !insts().any(|inst| observes(&inst.op)) {
        return false;
    }
    let rereads_everything = insts().any(|inst| matches!(inst.op, Op::Fence(_) | Op::Sleep));
    let definitions =
        Definitions(insts().flat_map(|i| i.results.iter().map(move |&r| (r, i))).collect());
    let may_be_local = |inst: &Inst| {
        matches!(function.ty(inst.args[0]).space(), Some(Space::Local | Space::Generic))
    };

    // What depends on the values read: other values, whether blocks run, and the thread's stack.
    let mut values = HashSet::<Value>::new();
    let (mut guarded, mut joins) = (HashSet::<Block>::new(), HashSet::new());
    let mut stack = false;
    let blocks: Vec<_> =
        flow.cfg.order.iter().filter(|block| each.blocks.contains(block)).collect();
    loop {
        let before = (values.len(), guarded.len(), joins.len(), stack);
        for &&block in &blocks {
            let BlockData { insts, end } = &function.blocks[block];
            for inst in insts {
                let from_args = inst.args.iter().any(|arg| values.contains(arg));
                let depends = match inst.op {
                    Op::Phi(_) => from_args || joins.contains(&block),
                    Op::Compare(Comparison::Eq | Comparison::Ne, _)
                        if definitions.is_retry(inst) =>
                    {
                        false
                    }
                    Op::Load(_) if rereads_everything || (stack && may_be_local(inst)) => true,
                    Op::Store(_) => {
                        stack |= may_be_local(inst) && (from_args || guarded.contains(&block));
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
                guarded.extend(flow.split(block).region.intersection(&each.blocks));
                joins.extend(flow.split(block).joins.iter().copied());
            }
        }
        if before == (values.len(), guarded.len(), joins.len(), stack) {
            return false;
        }
    }
}

/// The instructions of one loop, by their results.
struct Definitions<'f>(HashMap<Value, &'f Inst>);

impl Definitions<'_> {
    /// Whether the comparison asks if a compare-and-swap found the value that was last seen.
    fn is_retry(&self, comparison: &Inst) -> bool {
        let [a, b] = [0, 1].map(|index| self.without_casts(comparison.args[index]));
        [(a, b), (b, a)].into_iter().any(|(found, expected)| {
            let swaps = self.0.get(&found).is_some_and(|swap| {
                matches!(swap.op, Op::CompareExchange(_))
                    && self.without_casts(swap.args[1]) == expected
            });
            swaps
                && self.0.get(&expected).is_some_and(|seen| match seen.op {
                    Op::Phi(_) => seen.args.iter().any(|&arg| self.without_casts(arg) == found),
                    _ => matches!(seen.op, Op::Load(_)) && observes(&seen.op),
                })
        })
    }

    fn without_casts(&self, mut value: Value) -> Value {
        while let Some(Inst { op: Op::Cast(Cast::Bits), args, .. }) = self.0.get(&value) {
            value = args[0];
        }
        value
    }
}
