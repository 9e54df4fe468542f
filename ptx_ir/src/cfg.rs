//! A function's control-flow graph and dominator tree, over the blocks that the entry reaches.

use std::hash::Hash;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::ir::{Block, Function};

pub struct Cfg {
    /// Reverse post-order: each block comes after the blocks that dominate it.
    pub order: Vec<Block>,
    pub predecessors: SecondaryMap<Block, Vec<Block>>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        Self::from_root(Function::ENTRY, |block| function.blocks[block].end.successors())
    }

    /// The graph with its edges turned round, over the blocks that reach `exit`.
    pub(crate) fn reversed(&self, exit: Block) -> Self {
        Self::from_root(exit, |block| self.predecessors[block][..].into())
    }

    fn from_root(root: Block, edges: impl Fn(Block) -> SmallVec<[Block; 2]>) -> Self {
        let mut predecessors: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
        let mut order = Vec::new();
        let successors = |block: Block| (block, edges(block));
        let mut stack = vec![successors(root)];
        while let Some((block, unvisited)) = stack.last_mut() {
            let block = *block;
            let Some(next) = unvisited.pop() else {
                order.push(block);
                stack.pop();
                continue;
            };
            predecessors[next].push(block);
            if predecessors[next].len() == 1 {
                stack.push(successors(next));
            }
        }
        order.reverse();
        Self { order, predecessors }
    }

    pub(crate) fn has_loop(&self, function: &Function) -> bool {
        let mut seen = FxHashSet::default();
        self.order.iter().any(|&block| {
            seen.insert(block);
            function.blocks[block].end.successors().iter().any(|next| seen.contains(next))
        })
    }

    pub fn reaches(&self, block: Block) -> bool {
        block == self.order[0] || !self.predecessors[block].is_empty()
    }
}

/// The starts, and all that following `next` leads to from them.
pub(crate) fn reachable<T: Copy + Eq + Hash, I: IntoIterator<Item = T>>(
    starts: impl IntoIterator<Item = T>,
    next: impl Fn(T) -> I,
) -> FxHashSet<T> {
    let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(starts));
    while let Some(item) = pending.pop() {
        if found.insert(item) {
            pending.extend(next(item));
        }
    }
    found
}

/// Found by the iteration of Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
pub(crate) struct Dominators {
    parent: SecondaryMap<Block, Option<Block>>,
    /// Each block's place in a walk of the tree that visits parents first, and its subtree's size.
    subtree: SecondaryMap<Block, (usize, usize)>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let mut rank: SecondaryMap<Block, usize> = SecondaryMap::new();
        for (index, &block) in cfg.order.iter().enumerate() {
            rank[block] = index;
        }
        let mut parents: Vec<Option<usize>> = vec![None; cfg.order.len()];
        parents[0] = Some(0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, &block) in cfg.order.iter().enumerate().skip(1) {
                let ranks = cfg.predecessors[block].iter().map(|&from| rank[from]);
                let parent =
                    ranks.filter(|&from| parents[from].is_some()).reduce(|mut a, mut b| {
                        while a != b {
                            let later = if a > b { &mut a } else { &mut b };
                            *later = parents[*later].unwrap_or(0);
                        }
                        a
                    });
                changed |= std::mem::replace(&mut parents[index], parent) != parent;
            }
        }
        let parents: Vec<_> = parents.into_iter().map(Option::unwrap_or_default).collect();

        let mut sizes = vec![1; parents.len()];
        for index in (1..parents.len()).rev() {
            sizes[parents[index]] += sizes[index];
        }
        let mut tree = Self { parent: SecondaryMap::new(), subtree: SecondaryMap::new() };
        tree.subtree[cfg.order[0]] = (0, sizes[0]);
        let mut next_child = vec![1; parents.len()];
        for (index, &block) in cfg.order.iter().enumerate().skip(1) {
            let place = next_child[parents[index]];
            next_child[parents[index]] += sizes[index];
            next_child[index] = place + 1;
            tree.parent[block] = Some(cfg.order[parents[index]]);
            tree.subtree[block] = (place, sizes[index]);
        }
        tree
    }

    /// The nearest block that every path to `block` passes first.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    /// Whether every path to `block` passes `dominator`. A block dominates itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (start, size) = self.subtree[dominator];
        (start..start + size).contains(&self.subtree[block].0)
    }

    /// The blocks, each followed at once by those that it dominates.
    pub fn preorder(&self, cfg: &Cfg) -> Vec<Block> {
        let mut blocks = cfg.order.clone();
        blocks.sort_unstable_by_key(|&block| self.subtree[block].0);
        blocks
    }
}
