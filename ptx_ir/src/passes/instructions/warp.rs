//! Operations across a warp.
//!
//! The lanes that take part are those that are both members and active: a member that has exited
//! is not waited for. Member masks may differ between the lanes of one instruction.

use ptx_parser::instructions::warp::*;

use super::sync::meet;
use crate::builder::Builder;
use crate::ir::Comparison::{Ge, Le};
use crate::ir::{IntOp, Op, Operand, Scope, Signedness, Ty, Value, WarpOp};

pub(super) fn lower(b: &Builder, instruction: Warp<Operand>) {
    match instruction {
        // Reading a lane that is not a member is unspecified, so the mask changes no result.
        Warp::Shuffle(Shuffle { mode, d, p, a, b: lane, c: bounds, members: _ }) => {
            let (source, in_range) = source_lane(b, mode, b.read(&lane), b.read(&bounds));
            b.write(&d, b.read_lane(b.read(&a), source));
            p.iter().for_each(|p| b.write(p, in_range));
        }
        Warp::Vote(Vote { mode, ty: _, d, a, members }) => {
            let truth = b.read(&a);
            let among = |condition| {
                members.iter().fold(b.ballot(condition), |all, m| b.and(all, b.read(m)))
            };
            let none = |condition| b.eq(among(condition), 0);
            let result = match mode {
                VoteMode::Ballot => among(truth),
                VoteMode::Any => b.not(none(truth)),
                VoteMode::All => none(b.not(truth)),
                VoteMode::Uniform => b.or(none(truth), none(b.not(truth))),
            };
            b.write(&d, result);
        }
        Warp::Match(Match { mode: MatchMode::Any, ty: _, d, p: _, a, members }) => {
            b.write(&d, b.and(equal_lanes(b, b.read(&a)), b.read(&members)));
        }
        Warp::Match(Match { mode: MatchMode::All, ty: _, d, p, a, members }) => {
            let (value, present) = (b.read(&a), b.and(b.active_lanes(), b.read(&members)));
            let differs = b.ne(value, b.read_lane(value, b.first_lane(present)));
            let all_equal = b.eq(b.and(b.ballot(differs), present), 0);
            b.write(&d, b.select(all_equal, present, 0));
            p.iter().for_each(|p| b.write(p, all_equal));
        }
        Warp::Reduce(Reduce { op, ty, d, a, members }) => {
            let op = match op {
                Reduction::Add => IntOp::Add,
                Reduction::Min => IntOp::Min(ty.into()),
                Reduction::Max => IntOp::Max(ty.into()),
                Reduction::And => IntOp::And,
                Reduction::Or => IntOp::Or,
                Reduction::Xor => IntOp::Xor,
            };
            b.write(&d, reduce(b, op, b.read(&a), b.read(&members)));
        }
        Warp::ActiveMask(ActiveMask { d }) => b.write(&d, b.active_lanes()),
        // The active lanes run in step, whichever of them are members.
        Warp::WarpBarrier(WarpBarrier { members: _ }) => {
            meet(b, Op::Warp(WarpOp::Meet), Scope::Warp)
        }
    }
}

/// The lane that a shuffle reads, and whether it was in range. If not, a lane reads itself.
fn source_lane(b: &Builder, mode: ShuffleMode, operand: Value, bounds: Value) -> (Value, Value) {
    let (lane, n) = (b.lane_id(), b.and(operand, 31));
    let segment = b.and(b.shr(bounds, 8), 31);
    let within_segment = |value| b.or(b.and(lane, segment), b.and(value, b.xor(segment, 31)));
    let (source, test) = match mode {
        ShuffleMode::Up => (b.sub(lane, n), Ge),
        ShuffleMode::Down => (b.add(lane, n), Le),
        ShuffleMode::Butterfly => (b.xor(lane, n), Le),
        ShuffleMode::Index => (within_segment(n), Le),
    };
    let in_range = b.compare(test, Signedness::Signed, source, within_segment(bounds));
    (b.select(in_range, source, lane), in_range)
}

/// The active lanes that hold the same value as this one. Each turn settles one distinct value,
/// and all lanes stay in the loop, since a lane that had left could not be read.
fn equal_lanes(b: &Builder, value: Value) -> Value {
    let (unsettled, result) = (b.mutable(b.active_lanes()), b.mutable(b.constant(Ty::I32, 0)));
    b.repeat(|| {
        let is_equal = b.eq(value, b.read_lane(value, b.first_lane(b.get(unsettled))));
        let group = b.ballot(is_equal);
        b.set(result, b.select(is_equal, group, b.get(result)));
        b.set(unsettled, b.and(b.get(unsettled), b.not(group)));
        b.ne(b.get(unsettled), 0)
    });
    b.get(result)
}

/// A whole warp takes five butterfly steps. Any other set of lanes is walked lane by lane.
fn reduce(b: &Builder, op: IntOp, value: Value, members: Value) -> Value {
    let lane = b.lane_id();
    let butterfly = || {
        let step =
            |total, distance: u32| b.binary(op, total, b.read_lane(total, b.xor(lane, distance)));
        [1, 2, 4, 8, 16].into_iter().fold(value, step)
    };
    let walk = || {
        let (unread, total) = (b.mutable(b.active_lanes()), b.mutable(value));
        b.repeat(|| {
            let (lanes, before) = (b.get(unread), b.get(total));
            let other = b.first_lane(lanes);
            let counts = b.and(b.has_bit(members, other), b.ne(other, lane));
            b.set(total, b.select(counts, b.binary(op, before, b.read_lane(value, other)), before));
            b.set(unread, b.and(lanes, b.sub(lanes, 1)));
            b.ne(b.get(unread), 0)
        });
        b.get(total)
    };
    b.either(b.eq(b.ballot(b.eq(members, -1)), -1), butterfly, walk)
}
