//! Operations across a warp. Those that name their members become meetings.

use ptx_parser::instructions::warp::*;

use crate::builder::Builder;
use crate::ir::{IntOp, Meeting, Operand, Value};
use crate::passes::meetings::among_active_lanes;

pub(super) fn lower(b: &Builder, instruction: Warp<Operand>) {
    let meet = |meeting, members: Option<Operand>, operands: &[Operand]| -> Vec<Value> {
        let mut args = b.read_each(operands);
        args.insert(0, members.as_ref().map_or_else(|| b.i32(u32::MAX), |members| b.read(members)));
        match members {
            Some(_) => b.meeting(meeting, &args),
            None => among_active_lanes(b, meeting, &args),
        }
    };
    let (destinations, results) = match instruction {
        Warp::Shuffle(Shuffle { mode, d, p, a, b: lane, c: bounds, members }) => {
            ([Some(d), p], meet(Meeting::Shuffle(mode), members, &[a, lane, bounds]))
        }
        Warp::Vote(Vote { mode, ty: _, d, a, members }) => {
            ([Some(d), None], meet(Meeting::Vote(mode), members, &[a]))
        }
        Warp::Match(Match { mode, ty, d, p, a, members }) => {
            let meeting = match mode {
                MatchMode::Any => Meeting::MatchAny(ty.bits()),
                MatchMode::All => Meeting::MatchAll(ty.bits()),
            };
            ([Some(d), p], meet(meeting, Some(members), &[a]))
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
            ([Some(d), None], meet(Meeting::Reduce(op), Some(members), &[a]))
        }
        Warp::Elect(Elect { lane, chosen, members }) => {
            let leader = meet(Meeting::Elect, Some(members), &[])[0];
            ([Some(lane), Some(chosen)], vec![leader, b.eq(leader, b.lane_id())])
        }
        Warp::ActiveMask(ActiveMask { d }) => ([Some(d), None], vec![b.active_lanes()]),
        Warp::WarpBarrier(WarpBarrier { members }) => {
            ([None, None], meet(Meeting::Sync, Some(members), &[]))
        }
    };
    destinations.iter().flatten().zip(results).for_each(|(d, result)| b.write(d, result));
}
