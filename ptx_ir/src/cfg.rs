//! A function's control-flow graph and dominator tree, over the blocks that the entry reaches.

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Function};

pub struct Cfg {
    /// Reverse post-order: each block comes after the blocks that dominate it.
    pub order: Vec<Block>,
    pub predecessors: SecondaryMap<Block, Vec<Block>>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let mut predecessors: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
        let mut order = Vec::new();
        let successors = |block: Block| (block, function.blocks[block].end.successors());
        let mut stack = vec![successors(Function::ENTRY)];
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

    /// Whether each block can run again. These are Kosaraju's strongly connected components.
    pub(crate) fn in_loops(&self) -> SecondaryMap<Block, bool> {
        let mut component: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
        for &root in &self.order {
            let mut pending = vec![root];
            while let Some(block) = pending.pop() {
                if component[block].is_none() {
                    component[block] = Some(root);
                    pending.extend(&self.predecessors[block]);
                }
            }
        }
        let mut in_loops = SecondaryMap::new();
        for &block in &self.order {
            in_loops[block] =
                self.predecessors[block].iter().any(|&from| component[from] == component[block]);
        }
        in_loops
    }

    pub fn reaches(&self, block: Block) -> bool {
        block == Function::ENTRY || !self.predecessors[block].is_empty()
    }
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
        tree.subtree[Function::ENTRY] = (0, sizes[0]);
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
