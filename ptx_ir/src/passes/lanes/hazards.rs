//! Finds where lanes may wait for lanes that the wave would not be running.
//!
//! At each branch where lanes may disagree, it follows both sides until each comes to a meeting of
//! the whole warp. There is a hazard if, before they are together again, one side
//! - comes to a meeting that may pair with another on the other side, or with itself in another turn
//!   of a loop;
//! - polls memory, and the other side may write to it; or
//! - waits for the whole warp, and the other side may write and then exit; or
//! - waits in a loop with several entries, whose turns the two sides may not take together.
//!
//! Lanes that run one meeting with masks that overlap but differ are a hazard too: some must wait for
//! a later meeting.
//!
//! Where a wave holds two warps, a second search does the same for the branches at which those may
//! disagree, with the barriers of the whole block as the only meetings.
//!
//! Expects: SSA form, with each meeting in a block of its own.

use rustc_hash::{FxHashMap, FxHashSet};

use super::counted::is_look;
use super::sites::Site;
use crate::analysis::definitions::Definitions;
use crate::analysis::divergence::{Divergence, Outlook};
use crate::analysis::flow::{Flow, Loop};
use crate::analysis::polling::polls;
use crate::cfg::reachable;
use crate::ir::*;

#[derive(Default)]
pub(super) struct Hazards {
    pub yields: Yields,
    /// Whether lanes may split at meetings that are not among those.
    pub needs_watching: bool,
}

/// Where a lane must let the others run: every wait that can follow a hazard.
#[derive(Default)]
pub(super) struct Yields {
    pub meetings: Vec<Block>,
    /// The back edges of loops that poll.
    pub polls: Vec<(Block, Block)>,
}

impl Yields {
    pub fn is_empty(&self) -> bool {
        self.meetings.is_empty() && self.polls.is_empty()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Risk {
    None,
    /// Only code that is hardly ever meant, or a block of an odd shape, makes it real.
    Remote,
    Real,
}

pub(super) fn find(function: &Function, has_stack: bool, has_neighbours: bool) -> Hazards {
    let (flow, definitions) = (&Flow::new(function), &Definitions::new(function));
    let polling = flow.loops.iter().filter(|each| polls(flow, definitions, each));
    let polling: FxHashMap<_, _> = polling.map(|each| (each.header, each)).collect();
    if polling.is_empty() && !function.instructions().any(|inst| matches!(inst.op, Op::Meeting(_)))
    {
        return Hazards::default();
    }
    let [possible, likely] = [Outlook::Possible, Outlook::Likely]
        .map(|outlook| Divergence::new(flow, definitions, outlook, has_stack));
    let sites = Site::all(flow, definitions, &possible);
    let mut barriers = sites.clone();
    barriers.retain(|_, site| site.meeting.is_whole_barrier());
    let tangled: Vec<_> =
        flow.loops.iter().filter(|each| each.has_several_entries(&flow.cfg)).collect();
    let search = Search { flow, definitions, sites, polling: &polling, tangled: &tangled };
    let between_warps = Search { sites: barriers, ..search };
    let in_wave = (has_neighbours && !(between_warps.sites.is_empty() && polling.is_empty()))
        .then(|| Divergence::across_wave(flow, definitions, has_stack));
    // Warps are meant to part at any such branch, so no risk is remote.
    let splits_wave = |block| {
        in_wave.as_ref().is_some_and(|divergence| divergence.at(block))
            && between_warps.at_branch(block, true) != Risk::None
    };

    let (mut after_hazard, mut needs_watching) = (FxHashSet::default(), false);
    for &block in &flow.cfg.order {
        let risk = match search.sites.get(&block) {
            _ if after_hazard.contains(&block) => continue,
            // Taking turns is always right.
            _ if flow.is_exhausted() => Risk::Real,
            _ if splits_wave(block) => Risk::Real,
            Some(site) if is_look(site.meeting) => Risk::Real,
            Some(site) => search.at_meeting(block, site),
            None if possible.at(block) => search.at_branch(block, likely.at(block)),
            None => Risk::None,
        };
        needs_watching |= risk == Risk::Remote;
        if risk == Risk::Real {
            let unmarked =
                |block| flow.successors(block).filter(|next| !after_hazard.contains(next));
            after_hazard.extend(reachable([block], unmarked));
        }
    }

    let mut yields = Yields::default();
    for block in flow.cfg.order.iter().filter(|block| after_hazard.contains(block)) {
        yields.meetings.extend(search.sites.contains_key(block).then_some(block));
        let latches = search.polling.get(block).into_iter().flat_map(|each| &each.latches);
        yields.polls.extend(latches.map(|&latch| (latch, *block)));
    }
    Hazards { yields, needs_watching }
}

/// How far a lane has gone round the loops that hold the branch.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Turn {
    Same,
    /// The next turn of the loop at this place in the list.
    Next(usize),
    Later,
}

/// What the lanes on one side of a branch may do, up to a meeting of the whole warp.
#[derive(Default)]
struct Side {
    meetings: FxHashSet<(Block, Turn)>,
    /// The headers of loops that poll.
    polls: Vec<Block>,
    writes: bool,
    /// Whether a lane may write and then exit.
    writes_last: bool,
}

struct Search<'a> {
    flow: &'a Flow<'a>,
    definitions: &'a Definitions<'a>,
    sites: FxHashMap<Block, Site>,
    /// By header.
    polling: &'a FxHashMap<Block, &'a Loop>,
    /// The loops with several entries.
    tangled: &'a [&'a Loop],
}

impl Search<'_> {
    fn at_meeting(&self, block: Block, site: &Site) -> Risk {
        if site.has_agreed_members {
            return Risk::None;
        }
        let later = self.flow.reachable(self.flow.successors(block), |from| self.onwards(from));
        let mut later = later.iter().filter_map(|block| self.sites.get(block));
        if later.any(|other| site.may_pair_with(other)) { Risk::Real } else { Risk::None }
    }

    fn at_branch(&self, branch: Block, is_likely: bool) -> Risk {
        let region = &self.flow.split(branch).region;
        let is_wait =
            |block: &Block| self.sites.contains_key(block) || self.polling.contains_key(block);
        let is_entangled = |each: &&Loop| {
            self.flow.spend(each.blocks.len());
            !each.blocks.is_disjoint(region) && each.blocks.iter().any(is_wait)
        };
        if self.tangled.iter().any(is_entangled) {
            return Risk::Real;
        }
        if !region.iter().any(is_wait) {
            return Risk::None;
        }
        let sides: Vec<_> =
            self.flow.successors(branch).map(|first| self.side(branch, first)).collect();
        let risk = |own: &Side, other: &Side| {
            let waits = own.meetings.iter().filter(|(block, _)| region.contains(block));
            let awaits_exit = is_likely
                && other.writes_last
                && waits.clone().any(|(block, _)| {
                    self.sites[block].is_for_whole_warp()
                        && self.sites[block].meeting.orders_memory()
                });
            let mut polls = own.polls.iter().filter(|header| region.contains(header));
            if awaits_exit
                || polls.any(|header| self.starves(branch, self.polling[header], own, other))
            {
                return Risk::Real;
            }
            let pairing = |&meeting: &(Block, Turn)| {
                self.flow.spend(other.meetings.len());
                let site = &self.sites[&meeting.0];
                let partners = other.meetings.iter().filter(|&&there| {
                    (there != meeting || meeting.1 == Turn::Later)
                        && site.may_pair_with(&self.sites[&there.0])
                });
                let is_own = !other.meetings.contains(&meeting);
                let risk = |there: &(Block, Turn)| {
                    let is_other_arm = there.0 != meeting.0
                        && region.contains(&there.0)
                        && !own.meetings.contains(there);
                    if is_own && (is_likely || is_other_arm) { Risk::Real } else { Risk::Remote }
                };
                partners
                    .map(risk)
                    .max()
                    .filter(|_| !site.stays_together_at(branch, self.flow, self.definitions))
            };
            waits.filter_map(pairing).max().unwrap_or(Risk::None)
        };
        risk(&sides[0], &sides[1]).max(risk(&sides[1], &sides[0]))
    }

    /// Whether the lanes in this loop may poll for a write of the other side's.
    fn starves(&self, branch: Block, poll: &Loop, own: &Side, other: &Side) -> bool {
        self.flow.spend(poll.blocks.len());
        // LLVM may move a write from inside the loop to after it.
        let may_move_write = poll.blocks.contains(&branch) && own.writes;
        // If the whole warp meets each turn, only a lane that exits can be elsewhere.
        let meets_each_turn = poll.blocks.iter().any(|&block| {
            self.ends_search(block)
                && poll.latches.iter().all(|&latch| self.flow.dominators.dominates(block, latch))
        });
        match meets_each_turn {
            true => may_move_write || other.writes_last,
            false => may_move_write || other.writes,
        }
    }

    fn ends_search(&self, block: Block) -> bool {
        self.sites.get(&block).is_some_and(Site::is_for_whole_warp)
    }

    fn onwards(&self, block: Block) -> impl Iterator<Item = Block> + use<> {
        let goes_on = !self.ends_search(block);
        self.flow.successors(block).filter(move |_| goes_on)
    }

    fn side(&self, branch: Block, first: Block) -> Side {
        let flow = self.flow;
        let step = |from, to, turn| (to, self.turn_after(branch, (from, to), turn));
        let visited = flow.reachable([step(branch, first, Turn::Same)], |(block, turn)| {
            self.onwards(block).map(move |to| step(block, to, turn))
        });
        let blocks: FxHashSet<_> = visited.iter().map(|&(block, _)| block).collect();
        let exits = blocks
            .iter()
            .filter(|&&block| matches!(flow.function.blocks[block].end, Terminator::Return(_)));
        let exiting = flow.reachable(exits.copied(), |block| {
            let before = flow.cfg.predecessors[block].iter().copied();
            before.filter(|&from| blocks.contains(&from) && !self.ends_search(from))
        });
        let any_writes =
            |blocks: &FxHashSet<Block>| blocks.iter().any(|&block| writes(flow.function, block));
        // A lane that stays in a loop may come to a meeting before it comes to the header.
        let is_entered =
            |each: &&&Loop| blocks.contains(&each.header) || each.blocks.contains(&first);
        flow.spend(self.polling.len());
        Side {
            meetings: visited
                .into_iter()
                .filter(|(block, _)| self.sites.contains_key(block))
                .collect(),
            polls: self.polling.values().filter(is_entered).map(|each| each.header).collect(),
            writes: any_writes(&blocks),
            writes_last: any_writes(&exiting),
        }
    }

    fn turn_after(&self, branch: Block, (from, to): (Block, Block), turn: Turn) -> Turn {
        let flow = self.flow;
        let is_outside = || flow.loops_around(branch).all(|(_, each)| !each.blocks.contains(&to));
        let turn = match turn {
            Turn::Next(index) if !flow.loops[index].blocks.contains(&to) => Turn::Same,
            Turn::Later if is_outside() => Turn::Same,
            _ => turn,
        };
        let mut repeated = flow.loops_around(branch).filter(|(_, each)| each.header == to);
        match repeated.next().filter(|_| flow.is_back_edge(from, to)) {
            Some((index, _)) if turn == Turn::Same => Turn::Next(index),
            Some(_) => Turn::Later,
            None => turn,
        }
    }
}

/// Whether the block may write what another thread can see.
fn writes(function: &Function, block: Block) -> bool {
    function.blocks[block].insts.iter().any(|inst| match inst.op {
        Op::Store(_) => function.ty(inst.args[0]).space() != Some(Space::Local),
        Op::Meeting(Meeting::Barrier(role, _)) => {
            matches!(role, BarrierRole::Arrive | BarrierRole::Enter)
        }
        _ => matches!(inst.op, Op::Atomic(..) | Op::CompareExchange(_) | Op::Call(_)),
    })
}
