//! What is known of the members at each meeting.
//!
//! Expects: SSA form, with each meeting in a block of its own.

use rustc_hash::FxHashMap;

use crate::analysis::definitions::Definitions;
use crate::analysis::divergence::Divergence;
use crate::analysis::flow::Flow;
use crate::ir::*;

#[derive(Clone)]
pub(super) struct Site {
    pub meeting: Meeting,
    members: Option<u128>,
    /// A barrier's number.
    number: Option<u128>,
    /// Where `activemask` gave the members, if it did.
    members_active_in: Option<Block>,
    /// The condition whose ballot gave the members, if one did.
    members_voted_on: Option<Value>,
    /// Whether a lane's members all name the same members.
    pub has_agreed_members: bool,
}

impl Site {
    pub fn all(
        flow: &Flow,
        definitions: &Definitions,
        divergence: &Divergence,
    ) -> FxHashMap<Block, Self> {
        let site = |&block: &Block| {
            let mut insts = flow.function.blocks[block].insts.iter();
            let (inst, meeting) = insts.find_map(|inst| match inst.op {
                Op::Meeting(meeting) => Some((inst, meeting)),
                _ => None,
            })?;
            let (members, source) = (inst.args[0], definitions.of(inst.args[0]));
            let from = |wanted: fn(&Op) -> bool| source.filter(|(inst, _)| wanted(&inst.op));
            let id = inst.args.get(1).filter(|_| matches!(meeting, Meeting::Barrier(..)));
            let site = Site {
                meeting,
                members: definitions.constant(members),
                number: id.and_then(|&id| definitions.constant(id)),
                members_active_in: from(|op| matches!(op, Op::Warp(WarpOp::Ballot)))
                    .map(|(_, home)| home),
                members_voted_on: from(|op| {
                    matches!(op, Op::Meeting(Meeting::Vote(VoteMode::Ballot)))
                })
                .map(|(vote, _)| definitions.without_negation(vote.args[1])),
                has_agreed_members: divergence.is_uniform(members, block)
                    || is_partition(definitions, members),
            };
            Some((block, site))
        };
        flow.cfg.order.iter().filter_map(site).collect()
    }

    pub fn is_for_whole_warp(&self) -> bool {
        self.members == Some(u32::MAX.into())
    }

    pub fn may_pair_with(&self, other: &Site) -> bool {
        let may_equal = |a: Option<u128>, b| a.zip(b).is_none_or(|(a, b)| a == b);
        self.meeting == other.meeting
            && self.meeting != Meeting::Aligned
            && may_equal(self.members, other.members)
            && may_equal(self.number, other.number)
    }

    /// Whether its members all take the same side of the branch.
    pub fn stays_together_at(&self, branch: Block, flow: &Flow, definitions: &Definitions) -> bool {
        let condition = definitions.without_negation(flow.function.blocks[branch].end.args()[0]);
        self.members_voted_on == Some(condition)
            || self
                .members_active_in
                .is_some_and(|home| home != branch && flow.dominators.dominates(branch, home))
    }
}

/// Whether any two lanes' masks are equal or disjoint, as those of a match and of aligned tiles are.
fn is_partition(definitions: &Definitions, mask: Value) -> bool {
    let Some((mut inst, _)) = definitions.of(mask) else { return false };
    // A shift that is too long gives 0, which is no lane's mask.
    if let (Op::Select, &[_, shifted, otherwise]) = (&inst.op, &inst.args[..])
        && definitions.constant(otherwise) == Some(0)
        && let Some((shift, _)) = definitions.of(shifted)
    {
        inst = shift;
    }
    match inst.op {
        Op::Meeting(Meeting::MatchAny(_)) => true,
        Op::Int(IntOp::Shl) => definitions.constant(inst.args[0]).is_some_and(|tile| {
            let lanes = tile.trailing_ones();
            lanes == tile.count_ones()
                && lanes.is_power_of_two()
                && definitions.trailing_zeros(inst.args[1]) >= lanes.ilog2()
        }),
        _ => false,
    }
}
