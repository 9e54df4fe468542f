//! Finds the branches at which the lanes of a warp may disagree.
//!
//! Expects: SSA form.

use std::collections::HashSet;

use cranelift_entity::SecondaryMap;

use super::flow::Flow;
use crate::ir::*;

/// How much is taken on trust.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outlook {
    /// Every branch that is not found is one at which lanes agree.
    Possible,
    /// As programs mean it: a warp lies within one row of its block and begins at a multiple of 32,
    /// so that `%tid.y` and `%tid.x / 32` are the same in all its lanes.
    Likely,
}

/// How a value differs between the lanes that compute it together.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spread {
    Same,
    /// The lane's number, plus something that is the same.
    Counting,
    Any,
}

use Spread::*;

/// The blocks that end in such branches. `has_stack` is whether a generic address may be local.
pub(crate) fn divergent_branches(flow: &Flow, outlook: Outlook, has_stack: bool) -> Vec<Block> {
    let mut analysis = Analysis {
        flow,
        outlook,
        has_stack,
        values: SecondaryMap::new(),
        joins: HashSet::new(),
        escaped: HashSet::new(),
    };
    let (mut branches, mut changed) = (HashSet::new(), true);
    while std::mem::take(&mut changed) {
        for &block in &flow.cfg.order {
            let BlockData { insts, end } = &flow.function.blocks[block];
            for inst in insts {
                for &result in &inst.results {
                    let old = analysis.values[result].map(|(spread, _)| spread);
                    let new =
                        old.into_iter().chain(analysis.result(inst, result, block)).reduce(either);
                    analysis.values[result] = new.map(|spread| (spread, block));
                    changed |= new != old;
                }
            }
            if let Terminator::Branch { condition, .. } = *end
                && analysis.spread(condition, block) != Some(Same)
                && branches.insert(block)
            {
                analysis.joins.extend(&flow.split(block).joins);
                analysis.escaped.extend(&flow.split(block).escaped);
                changed = true;
            }
        }
    }
    flow.cfg.order.iter().copied().filter(|block| branches.contains(block)).collect()
}

fn either(a: Spread, b: Spread) -> Spread {
    if a == b { a } else { Any }
}

struct Analysis<'a> {
    flow: &'a Flow<'a>,
    outlook: Outlook,
    has_stack: bool,
    /// With the block of the definition. A loop's value has none on the first visit.
    values: SecondaryMap<Value, Option<(Spread, Block)>>,
    joins: HashSet<Block>,
    escaped: HashSet<usize>,
}

impl Analysis<'_> {
    /// Outside a loop that lanes leave in different turns, each has the value of its own last turn.
    fn spread(&self, value: Value, user: Block) -> Option<Spread> {
        if self.flow.function.values[value].kind != ValueKind::Computed {
            return Some(Same);
        }
        let (spread, home) = self.values[value]?;
        let mut loops = self.flow.loops_around(home);
        let is_stale =
            loops.any(|(i, each)| self.escaped.contains(&i) && !each.blocks.contains(&user));
        Some(if is_stale { Any } else { spread })
    }

    fn result(&self, inst: &Inst, result: Value, block: Block) -> Option<Spread> {
        let function = self.flow.function;
        if let Op::Phi(_) = inst.op {
            let is_written = |&arg: &Value| function.values[arg].kind != ValueKind::Unspecified;
            let mut args = inst.args.iter().copied().filter(is_written).peekable();
            let first = args.peek().copied();
            return match self.joins.contains(&block) && args.clone().any(|arg| Some(arg) != first) {
                true => Some(Any),
                false => {
                    args.filter_map(|arg| self.spread(arg, block)).reduce(either).or(Some(Same))
                }
            };
        }
        let args: smallvec::SmallVec<[_; 4]> =
            inst.args.iter().map(|&arg| self.spread(arg, block)).collect::<Option<_>>()?;
        let constant = |index: usize| function.constant(inst.args[index]);
        let is_likely = self.outlook == Outlook::Likely;
        let same_if = |condition: bool| if condition { Same } else { Any };
        let of_args = same_if(args.iter().all(|&arg| arg == Same));
        Some(match (&inst.op, &args[..]) {
            (Op::Query(Query::ThreadId(Axis::X)) | Op::Warp(WarpOp::LaneId), _) if is_likely => {
                Counting
            }
            (Op::Query(Query::ThreadId(_)), _) => same_if(is_likely),
            (Op::Warp(WarpOp::Ballot), _) => Same,
            (Op::Warp(WarpOp::Read), &[_, lane]) => same_if(lane == Same),
            (Op::Warp(_) | Op::Atomic(..) | Op::CompareExchange(_) | Op::Call(_), _) => Any,
            (Op::Load(_), _) => match function.ty(inst.args[0]).space() {
                Some(Space::Local) => Any,
                Some(Space::Generic) if self.has_stack => Any,
                _ => of_args,
            },
            (Op::Meeting(Meeting::Shuffle(mode)), &[_, _, lane, _]) => {
                same_if(*mode == ShuffleMode::Index && lane == Same && constant(3) == Some(31))
            }
            (Op::Meeting(Meeting::MatchAny(_)), _) => of_args,
            (Op::Meeting(_), &[members, ..]) => same_if(members == Same),

            (Op::Int(IntOp::Add), [Counting, Same] | [Same, Counting]) => Counting,
            (Op::Int(IntOp::Sub), [Counting, Same]) => Counting,
            (Op::Cast(_), [Counting]) if function.ty(result).width() >= 16 => Counting,
            (Op::Int(IntOp::Shr(_)), [Counting, Same]) => same_if(constant(1) >= Some(5)),
            (Op::Int(IntOp::And | IntOp::Div(_)), [Counting, Same]) => {
                same_if(constant(1).is_some_and(|bits| bits % 32 == 0))
            }
            (Op::Compare(test, _), [Counting, Same]) => same_if(match test {
                Comparison::Lt | Comparison::Ge => constant(1).is_some_and(|bits| bits % 32 == 0),
                Comparison::Le | Comparison::Gt => constant(1).is_some_and(|bits| bits % 32 == 31),
                Comparison::Eq | Comparison::Ne => false,
            }),
            _ => of_args,
        })
    }
}
