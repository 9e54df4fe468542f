//! Operations for which the lanes of a warp wait for each other.

pub use ptx_parser::instructions::warp::{ShuffleMode, VoteMode};

use super::{IntOp, Ty};

/// Lanes meet if they run equal operations with the same members, at one instruction or at several.
/// Each takes the members first. Those that have exited are not waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meeting {
    /// Value, lane, bounds. Gives the value read, and whether its lane was in range.
    Shuffle(ShuffleMode),
    Vote(VoteMode),
    /// Gives the members that hold the same value, of this many bits.
    MatchAny(u32),
    /// Gives the members or 0, and whether they all hold the same value.
    MatchAll(u32),
    Reduce(IntOp),
    /// Gives the lowest member.
    Elect,
    /// Orders memory among the members.
    Sync,
    /// Only brings the warp together, for an operation that needs all its lanes at one instruction.
    Aligned,
    /// Number, threads or 0 for all, predicate. Gives the count of true predicates, if it counts.
    Barrier(BarrierRole, BarrierKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierRole {
    Wait,
    /// Goes on without waiting for other warps.
    Arrive,
    Count,
    /// Arrives and goes on, but must `Look` until the barrier has been released.
    Enter,
    /// Gives 0 until then, and then one more than the count of true predicates.
    Look,
    /// Is the last thing that the warp does.
    Leave,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierKind {
    /// All threads take part whenever this barrier is used, so it can be the hardware's only one.
    Whole,
    Counted,
}

impl Meeting {
    pub(crate) fn orders_memory(self) -> bool {
        matches!(self, Meeting::Sync | Meeting::Barrier(..))
    }

    /// Whether it holds up the whole wave.
    pub(crate) fn is_whole_barrier(self) -> bool {
        matches!(self, Meeting::Barrier(_, BarrierKind::Whole))
    }

    /// The types of the arguments and of the results.
    pub(crate) fn types(self) -> (&'static [Ty], &'static [Ty]) {
        const WORD: Ty = Ty::I32;
        match self {
            Meeting::Shuffle(_) => (&[WORD; 4], &[WORD, Ty::BOOL]),
            Meeting::Vote(VoteMode::Ballot) => (&[WORD, Ty::BOOL], &[WORD]),
            Meeting::Vote(_) => (&[WORD, Ty::BOOL], &[Ty::BOOL]),
            Meeting::MatchAny(64) => (&[WORD, Ty::I64], &[WORD]),
            Meeting::MatchAny(_) | Meeting::Reduce(_) => (&[WORD; 2], &[WORD]),
            Meeting::MatchAll(64) => (&[WORD, Ty::I64], &[WORD, Ty::BOOL]),
            Meeting::MatchAll(_) => (&[WORD; 2], &[WORD, Ty::BOOL]),
            Meeting::Elect => (&[WORD], &[WORD]),
            Meeting::Sync | Meeting::Aligned => (&[WORD], &[]),
            Meeting::Barrier(BarrierRole::Count | BarrierRole::Look, _) => {
                (&[WORD, WORD, WORD, Ty::BOOL], &[WORD])
            }
            Meeting::Barrier(..) => (&[WORD, WORD, WORD, Ty::BOOL], &[]),
        }
    }
}
