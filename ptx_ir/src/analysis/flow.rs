//! A function's loops, and where the lanes that part at a branch come together again.
//!
//! A wave runs each block outside a loop once, with all the lanes that get there. It takes each turn
//! of a loop together, and goes past the loop when all its lanes have left.

use std::cell::{Cell, OnceCell};
use std::hash::Hash;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cfg::{Cfg, Dominators, reachable};
use crate::ir::{Block, Function};

/// A search from each branch can take the square of a function's size. After this many steps, which
/// is far more than real kernels need, the analyses assume the worst.
const MOST_STEPS: usize = 1 << 23;

pub(crate) struct Flow<'f> {
    pub function: &'f Function,
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Vec<Loop>,
    /// Each block's place in `cfg.order`.
    rank: SecondaryMap<Block, usize>,
    /// The loops that hold each block, by their places in `loops`.
    around: SecondaryMap<Block, Vec<usize>>,
    backwards: Cfg,
    post_dominators: Dominators,
    splits: SecondaryMap<Block, OnceCell<Split>>,
    steps: Cell<usize>,
}

pub(crate) struct Loop {
    pub header: Block,
    /// The blocks that jump back to the header.
    pub latches: Vec<Block>,
    pub blocks: FxHashSet<Block>,
}

impl Loop {
    /// With several, it is LLVM's choice where a turn begins.
    pub fn has_several_entries(&self, cfg: &Cfg) -> bool {
        let inner = self.blocks.iter().filter(|&&block| block != self.header);
        inner.flat_map(|&block| &cfg.predecessors[block]).any(|from| !self.blocks.contains(from))
    }
}

/// What follows if lanes disagree at a branch.
#[derive(Clone)]
pub(crate) struct Split {
    /// The blocks that may run before all the lanes are together again.
    pub region: FxHashSet<Block>,
    /// The blocks that lanes may enter by different edges.
    pub joins: Vec<Block>,
    /// The loops that lanes may leave in different turns.
    pub escaped: Vec<usize>,
}

impl<'f> Flow<'f> {
    pub fn new(function: &'f Function) -> Self {
        let cfg = Cfg::new(function);
        let mut rank = SecondaryMap::new();
        cfg.order.iter().enumerate().for_each(|(index, &block)| rank[block] = index);
        let (mut loops, mut around) = (Vec::new(), SecondaryMap::<_, Vec<_>>::new());
        for &header in &cfg.order {
            let later = |block: Block| {
                cfg.predecessors[block].iter().copied().filter(|&from| rank[from] >= rank[header])
            };
            let latches: Vec<_> = later(header).collect();
            if !latches.is_empty() {
                let blocks = reachable([header], later);
                blocks.iter().for_each(|&block| around[block].push(loops.len()));
                loops.push(Loop { header, latches, blocks });
            }
        }
        let backwards = cfg.reversed(function.returning_block().unwrap_or(Function::EXIT));
        let mut splits = SecondaryMap::new();
        splits.resize(function.blocks.len());
        Self {
            function,
            dominators: Dominators::new(&cfg),
            post_dominators: Dominators::new(&backwards),
            cfg,
            loops,
            rank,
            around,
            backwards,
            splits,
            steps: Cell::new(0),
        }
    }

    pub fn spend(&self, steps: usize) {
        self.steps.update(|spent| spent + steps);
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps.get() > MOST_STEPS
    }

    /// A search whose steps are counted.
    pub fn reachable<T: Copy + Eq + Hash, I: IntoIterator<Item = T>>(
        &self,
        starts: impl IntoIterator<Item = T>,
        next: impl Fn(T) -> I,
    ) -> FxHashSet<T> {
        let found = reachable(starts, next);
        self.spend(found.len());
        found
    }

    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = (usize, &Loop)> {
        self.around[block].iter().map(|&index| (index, &self.loops[index]))
    }

    /// False if every path from the block ends in a trap or goes on for ever.
    pub fn can_return(&self, block: Block) -> bool {
        self.backwards.reaches(block)
    }

    /// The block, and from the nearest on, those that dominate it.
    pub fn dominators_of(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&block| self.dominators.parent(block))
    }

    /// The block, and in order those that every path from it to the return passes.
    pub fn inevitable(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&block| self.post_dominators.parent(block))
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.rank[to] <= self.rank[from]
    }

    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> + use<> {
        self.function.blocks[block].end.successors().into_iter()
    }

    pub fn split(&self, branch: Block) -> &Split {
        self.splits[branch].get_or_init(|| {
            let (end, region) = self.region(branch);
            let escapes =
                |(_, each): &(_, &Loop)| end.is_none_or(|end| !each.blocks.contains(&end));
            let escaped: Vec<_> =
                self.loops_around(branch).filter(escapes).map(|(i, _)| i).collect();
            Split { joins: self.joins(branch, &region, &escaped), region, escaped }
        })
    }

    /// The first post-dominator that all lanes reach in the same turn of every loop around it, and
    /// the blocks before it.
    fn region(&self, branch: Block) -> (Option<Block>, FxHashSet<Block>) {
        let mut end = self.post_dominators.parent(branch);
        loop {
            let onwards = |block| self.successors(block).filter(move |&next| Some(next) != end);
            let region = self.reachable(onwards(branch), onwards);
            let is_lapped = |block| {
                self.loops_around(block)
                    .any(|(_, each)| each.blocks.contains(&branch) && region.contains(&each.header))
            };
            match end {
                Some(block) if is_lapped(block) => end = self.post_dominators.parent(block),
                _ => return (end, region),
            }
        }
    }

    /// Follows each side of the branch forwards. A block that two sides enter is a join, and begins a
    /// side of its own. So does each way out of a loop that lanes leave in different turns.
    fn joins(&self, branch: Block, region: &FxHashSet<Block>, escaped: &[usize]) -> Vec<Block> {
        let mut blocks = Vec::from_iter(region.iter().copied().filter(|&block| block != branch));
        blocks.sort_unstable_by_key(|&block| self.rank[block]);
        let (mut sides, mut joins) = (FxHashMap::default(), Vec::new());
        for from in [branch].into_iter().chain(blocks) {
            let own = sides.get(&(from, false)).copied();
            for to in self.successors(from) {
                let leaves = |&index: &usize| {
                    let blocks = &self.loops[index].blocks;
                    blocks.contains(&from) && !blocks.contains(&to)
                };
                let begins = from == branch || escaped.iter().any(leaves);
                let Some(side) = begins.then_some((from, to)).or(own) else { continue };
                let known = sides.entry((to, self.is_back_edge(from, to))).or_insert(side);
                if *known != side {
                    *known = (to, to);
                    joins.push(to);
                }
            }
        }
        joins
    }
}
