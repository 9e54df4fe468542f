//! Finds where lanes may wait for lanes that the wave would not be running.
//!
//! At each branch where lanes may disagree, it follows both sides until each comes to a meeting of
//! the whole warp. There is a hazard if, before they are together again, one side
//! - comes to a meeting that may pair with another on the other side, or with itself in another turn
//!   of a loop; or
//! - polls memory, and the other side may write to it.
//!
//! Expects: SSA form, with each meeting in a block of its own.

use std::collections::{HashMap, HashSet};

use crate::analysis::divergence::{Outlook, divergent_branches};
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

pub(super) fn find(function: &Function, has_stack: bool) -> Hazards {
    let flow = &Flow::new(function);
    let search = Search::new(flow);
    if search.sites.is_empty() && search.polling.is_empty() {
        return Hazards::default();
    }
    let likely = HashSet::<_>::from_iter(divergent_branches(flow, Outlook::Likely, has_stack));
    let (mut after_hazard, mut needs_watching) = (HashSet::new(), false);
    for branch in divergent_branches(flow, Outlook::Possible, has_stack) {
        let region = &flow.split(branch).region;
        let waits = |block| search.sites.contains_key(block) || search.polling.contains_key(block);
        if after_hazard.contains(&branch) || !region.iter().any(waits) {
            continue;
        }
        let sides: Vec<_> =
            flow.successors(branch).map(|first| search.side(branch, first)).collect();
        for (own, other) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
            // LLVM may move a write from inside the loop to after it.
            let starves = own.polls.iter().filter(|header| region.contains(header)).any(|header| {
                other.writes || (own.writes && search.polling[header].blocks.contains(&branch))
            });
            let mut unpaired = own.meetings.iter().filter(|&&meeting| {
                region.contains(&meeting.0) && search.may_wait_elsewhere(branch, meeting, other)
            });
            let is_possible = unpaired.clone().next().is_some();
            let is_likely =
                likely.contains(&branch) && unpaired.any(|m| !other.meetings.contains(m));
            if starves || is_likely {
                after_hazard.extend(reachable([branch], |block| flow.successors(block)));
            } else {
                needs_watching |= is_possible;
            }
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

/// A meeting's instruction.
struct Site {
    meeting: Meeting,
    members: Option<u128>,
    /// A barrier's number.
    number: Option<u128>,
    /// Where `activemask` gave the members, if it did.
    members_active_in: Option<Block>,
}

impl Site {
    fn is_for_whole_warp(&self) -> bool {
        self.members == Some(u32::MAX.into())
    }

    fn may_pair_with(&self, other: &Site) -> bool {
        let may_equal = |a: Option<u128>, b| a.zip(b).is_none_or(|(a, b)| a == b);
        self.meeting == other.meeting
            && may_equal(self.members, other.members)
            && may_equal(self.number, other.number)
    }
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
    meetings: HashSet<(Block, Turn)>,
    /// The headers of loops that poll.
    polls: Vec<Block>,
    writes: bool,
}

struct Search<'a> {
    flow: &'a Flow<'a>,
    sites: HashMap<Block, Site>,
    /// By header.
    polling: HashMap<Block, &'a Loop>,
    writers: HashSet<Block>,
}

impl<'a> Search<'a> {
    fn new(flow: &'a Flow<'a>) -> Self {
        let function = flow.function;
        let (mut sites, mut writers, mut ballots) =
            (HashMap::new(), HashSet::new(), HashMap::new());
        for &block in &flow.cfg.order {
            for inst in &function.blocks[block].insts {
                match inst.op {
                    Op::Warp(WarpOp::Ballot) => _ = ballots.insert(inst.results[0], block),
                    Op::Meeting(meeting) => {
                        let is_barrier = matches!(meeting, Meeting::Barrier(..));
                        let site = Site {
                            meeting,
                            members: function.constant(inst.args[0]),
                            number: inst
                                .args
                                .get(1)
                                .filter(|_| is_barrier)
                                .and_then(|&id| function.constant(id)),
                            members_active_in: ballots.get(&inst.args[0]).copied(),
                        };
                        sites.insert(block, site);
                    }
                    Op::Store(_) if function.ty(inst.args[0]).space() == Some(Space::Local) => {}
                    Op::Store(_) | Op::Atomic(..) | Op::CompareExchange(_) | Op::Call(_) => {
                        writers.insert(block);
                    }
                    _ => {}
                }
            }
        }
        // No lane can spin alone in a loop in which the whole warp meets each turn.
        let meets_each_turn = |each: &Loop| {
            each.blocks.iter().any(|block| {
                sites.get(block).is_some_and(Site::is_for_whole_warp)
                    && each.latches.iter().all(|&latch| flow.dominators.dominates(*block, latch))
            })
        };
        let polling = flow.loops.iter().filter(|each| !meets_each_turn(each) && polls(flow, each));
        Self { flow, polling: polling.map(|each| (each.header, each)).collect(), sites, writers }
    }

    fn side(&self, branch: Block, first: Block) -> Side {
        let step = |from, to, turn| (to, self.turn_after(branch, (from, to), turn));
        let visited = reachable([step(branch, first, Turn::Same)], |(block, turn)| {
            let goes_on = !self.sites.get(&block).is_some_and(Site::is_for_whole_warp);
            self.flow
                .successors(block)
                .filter(move |_| goes_on)
                .map(move |to| step(block, to, turn))
        });
        let mut side = Side::default();
        for (block, turn) in visited {
            side.meetings.extend(self.sites.contains_key(&block).then_some((block, turn)));
            side.polls.extend(self.polling.contains_key(&block).then_some(block));
            side.writes |= self.writers.contains(&block);
        }
        side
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

    /// Whether lanes at this meeting may wait for the other side to come to one that the wave would
    /// run at another time.
    fn may_wait_elsewhere(
        &self,
        branch: Block,
        (block, turn): (Block, Turn),
        other: &Side,
    ) -> bool {
        let site = &self.sites[&block];
        let is_after_branch = |home| home != branch && self.flow.dominators.dominates(branch, home);
        !site.members_active_in.is_some_and(is_after_branch)
            && other.meetings.iter().any(|&there| {
                (there != (block, turn) || turn == Turn::Later)
                    && site.may_pair_with(&self.sites[&there.0])
            })
    }
}
