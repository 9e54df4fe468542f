//! Makes the lanes of a warp take turns.
//!
//! A lane that must wait notes where it will go on, and jumps to one block, the hub. That makes the
//! hub the head of a loop, so each turn begins with all the warp's lanes there. It holds the meetings
//! whose members are all waiting, whichever instructions they came from, and then sends on every
//! lane that can go on. The code between two waits keeps its shape.
//!
//! Two warps in one wave share the hub, where a barrier of the whole block waits for both.

use kernel_abi::Stop;
use rustc_hash::{FxHashMap, FxHashSet};

use super::carry::pass_through_registers;
use super::counted;
use super::hazards::Yields;
use super::lockers::{self, Resumption};
use crate::builder::Builder;
use crate::cfg::{Cfg, reachable};
use crate::ir::*;

/// What a lane waits for when it is at no meeting.
const NOTHING: u32 = 0;

/// The registers through which the lanes at equal meetings pass arguments and results.
struct Desk {
    meeting: Meeting,
    args: Vec<Register>,
    results: Vec<Register>,
}

struct Scheduler {
    /// Where a lane goes on, by its place in `resumptions`.
    place: Register,
    /// The lane's desk, counted from 1.
    awaited: Register,
    members: Register,
    resumptions: Vec<Resumption>,
    /// The place of the resumption that leads to a block.
    places: FxHashMap<Block, usize>,
    desks: Vec<Desk>,
    has_neighbours: bool,
}

pub(super) fn kernel(module: &mut Module, yields: &Yields) {
    let has_neighbours = module.has_neighbours();
    let function = &mut module.functions[Module::KERNEL];
    let edges = edges_to_cut(function, yields);
    let meetings: Vec<_> =
        yields.meetings.iter().map(|&block| function.blocks[block].insts.pop()).collect();
    let returning = function.returning_block().expect("it is not yet in SSA form");

    let scheduler = {
        let b = &Builder::new(function, &mut module.variables);
        let [place, awaited, members] =
            ["place", "awaited", "members"].map(|name| b.new_register(name, Ty::I32));
        let (resumptions, places, desks) = Default::default();
        let mut scheduler =
            Scheduler { place, awaited, members, resumptions, places, desks, has_neighbours };
        for (from, to) in edges {
            let (mut end, detour) = (b.extend(from), b.new_block());
            end.retarget(to, detour);
            b.end_then(end, detour);
            scheduler.pause(b, to);
        }
        for (&block, inst) in yields.meetings.iter().zip(meetings) {
            let end = b.extend(block);
            scheduler.wait_at(b, &inst.expect("the block holds its meeting"));
            b.end(end);
        }
        // A lane outside the loop would not run until it ends, and others may wait for what it
        // writes.
        let (end, last) = (b.extend(returning), b.new_block());
        scheduler.pause(b, last);
        b.extend(last);
        b.end(end);
        scheduler
    };

    pass_through_registers(function);
    // Code that is yet to be built writes the first, and reads the others.
    let results = scheduler.desks.iter().flat_map(|desk| desk.results.iter().copied());
    let frame = function.frame.into_iter().flat_map(|frame| [frame.top, frame.limit]);
    lockers::share(function, &scheduler.resumptions, &results.chain(frame).collect());
    scheduler.build_hub(&Builder::new(function, &mut module.variables));
}

/// The back edges of polls, and every way into the hub's loop, so that it has only one head.
fn edges_to_cut(function: &Function, yields: &Yields) -> Vec<(Block, Block)> {
    let cfg = Cfg::new(function);
    let successors = |block: Block| function.blocks[block].end.successors();
    let resumed = yields.meetings.iter().flat_map(|&block| successors(block));
    let after =
        reachable(resumed.chain(yields.polls.iter().map(|&(_, header)| header)), successors);
    let meetings: FxHashSet<_> = yields.meetings.iter().collect();
    let outside = cfg.order.iter().filter(|from| !after.contains(from) && !meetings.contains(from));
    let edges = outside.flat_map(|&from| successors(from).into_iter().map(move |to| (from, to)));
    let entries = edges.filter(|(_, to)| after.contains(to));
    entries.chain(yields.polls.iter().copied()).collect()
}

impl Scheduler {
    /// Ends the current block with a wait of one turn, after which the lane goes to `next`.
    fn pause(&mut self, b: &Builder, next: Block) {
        self.leave(b, NOTHING, b.i32(0), next);
    }

    /// The lane goes straight on, until `build_hub` sends it through the hub.
    fn leave(&mut self, b: &Builder, awaited: u32, members: Value, next: Block) {
        let place = *self.places.entry(next).or_insert(self.resumptions.len());
        b.set(self.place, b.i32(place as u32));
        b.set(self.awaited, b.i32(awaited));
        b.set(self.members, members);
        let departure = b.new_block();
        b.end_then(Terminator::Jump(departure), departure);
        if place < self.resumptions.len() {
            b.end(Terminator::Jump(self.resumptions[place].arrival));
        } else {
            let arrival = b.new_block();
            b.end_then(Terminator::Jump(arrival), arrival);
            b.end(Terminator::Jump(next));
            self.resumptions.push(Resumption { departures: Vec::new(), arrival });
        }
        self.resumptions[place].departures.push(departure);
    }

    /// Hands the meeting to the hub, and goes on in a block that has its results.
    fn wait_at(&mut self, b: &Builder, inst: &Inst) {
        let Op::Meeting(meeting) = inst.op else { unreachable!() };
        let index =
            self.desks.iter().position(|desk| desk.meeting == meeting).unwrap_or_else(|| {
                let registers =
                    |types: &[Ty]| types.iter().map(|&ty| b.new_register("desk", ty)).collect();
                let (args, results) = meeting.types();
                self.desks.push(Desk {
                    meeting,
                    args: registers(&args[1..]),
                    results: registers(results),
                });
                self.desks.len() - 1
            });
        b.set_span(inst.span);
        self.desks[index]
            .args
            .iter()
            .zip(&inst.args[1..])
            .for_each(|(&desk, &arg)| b.set(desk, arg));
        let next = b.new_block();
        self.leave(b, index as u32 + 1, inst.args[0], next);
        b.extend(next);
        for (&desk, &result) in self.desks[index].results.iter().zip(&inst.results) {
            b.emit_into(Op::Get(desk), &[], &[result]);
        }
    }

    fn build_hub(&self, b: &Builder) {
        let hub = b.new_block();
        for &departure in self.resumptions.iter().flat_map(|resumption| &resumption.departures) {
            b.extend(departure);
            b.end(Terminator::Jump(hub));
        }
        b.extend(hub);
        // LLVM would otherwise thread each jump straight to where the lane goes on.
        b.effect(Op::Warp(WarpOp::Meet), &[]);
        let (last, earlier) = self.resumptions.split_last().expect("some lane yields");
        if self.desks.iter().any(|desk| counted::is_look(desk.meeting)) {
            let has_work = b.ne(b.get(self.place), earlier.len() as u32);
            b.when(b.eq(b.ballot(has_work), 0), || counted::leave(b));
        }
        if !self.desks.is_empty() {
            let (awaited, members) = (b.get(self.awaited), b.get(self.members));
            let is_ready = self.is_ready(b, awaited, members);
            for (number, Desk { meeting, args, results }) in (1_u32..).zip(&self.desks) {
                b.when(b.and(is_ready, b.eq(awaited, number)), || {
                    let args: Vec<_> =
                        [members].into_iter().chain(args.iter().map(|&arg| b.get(arg))).collect();
                    results
                        .iter()
                        .zip(b.meeting(*meeting, &args))
                        .for_each(|(&desk, value)| b.set(desk, value));
                });
            }
            b.jump_if(b.not(is_ready), hub);
        }
        let place = b.get(self.place);
        for (number, resumption) in (0_u32..).zip(earlier) {
            b.jump_if(b.eq(place, number), resumption.arrival);
        }
        b.end(Terminator::Jump(last.arrival));
    }

    /// Whether all that the lane waits for are here. If that holds for no lane, the launch fails.
    fn is_ready(&self, b: &Builder, awaited: Value, members: Value) -> Value {
        let alike = b.equal_lanes(b.flatten(b.pack(&[awaited, members])));
        let mut is_ready = b.eq(b.and(b.and(members, b.active_lanes()), b.not(alike)), 0);
        let mut is_stuck = b.eq(b.ballot(is_ready), 0);
        if self.has_neighbours {
            for (number, desk) in (1_u32..).zip(&self.desks) {
                if desk.meeting.is_whole_barrier() {
                    let is_here = b.eq(awaited, number);
                    let is_early = b.and(is_here, b.in_neighbour(b.not(is_here)));
                    is_ready = b.and(is_ready, b.not(is_early));
                }
            }
            let goes_on = b.or(b.ne(b.ballot(is_ready), 0), b.in_neighbour(is_ready));
            is_stuck = b.or(is_stuck, b.not(goes_on));
        }
        b.stop_if(is_stuck, Stop::Deadlock);
        is_ready
    }
}
