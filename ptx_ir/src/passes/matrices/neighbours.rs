//! Finds the products that one warp may run while the other of its wave waits elsewhere.

use rustc_hash::FxHashSet;

use crate::analysis::definitions::Definitions;
use crate::analysis::divergence::Divergence;
use crate::analysis::flow::Flow;
use crate::ir::*;

/// The blocks that hold such products.
pub(super) type Apart = FxHashSet<Block>;

pub(super) fn find(function: &Function, is_kernel: bool) -> Apart {
    let (flow, definitions) = (&Flow::new(function), &Definitions::new(function));
    let divergence = Divergence::across_wave(flow, definitions, true);
    // LLVM may move a store to the function's end, where it needs its lanes' registers.
    let blocks = || flow.cfg.order.iter().copied();
    let stores = |inst: &Inst| matches!(inst.op, Op::Store(_) | Op::Atomic(..) | Op::Call(_));
    let storing = blocks().filter(|&block| function.blocks[block].insts.iter().any(stores));
    let after_stores = flow.reachable(storing, |block| flow.successors(block));
    let mut split = FxHashSet::<Block>::default();
    for &branch in flow.cfg.order.iter().filter(|&&block| divergence.at(block)) {
        if after_stores.contains(&branch)
            || !flow.successors(branch).any(|next| only_returns(function, next))
        {
            flow.spend(flow.split(branch).region.len());
            split.extend(&flow.split(branch).region);
        }
    }
    let multiplies = |inst: &Inst| matches!(inst.op, Op::Matrix(MatrixOp::Product(..)));
    let blocks = blocks().filter(|&block| function.blocks[block].insts.iter().any(multiplies));
    blocks.filter(|block| !is_kernel || flow.is_exhausted() || split.contains(block)).collect()
}

fn only_returns(function: &Function, block: Block) -> bool {
    let next = |block: &&BlockData| match block.end {
        Terminator::Jump(next) if block.insts.is_empty() => Some(&function.blocks[next]),
        _ => None,
    };
    let path = std::iter::successors(Some(&function.blocks[block]), next);
    let last = path.take(function.blocks.len()).last();
    last.is_some_and(|last| last.insts.is_empty() && matches!(last.end, Terminator::Return(_)))
}
