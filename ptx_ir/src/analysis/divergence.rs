//! Finds the branches at which the lanes of a warp, or of a wave of two, may disagree.
//!
//! Expects: SSA form.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::definitions::Definitions;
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
    /// As `Possible`, for the lanes of two warps.
    Wave,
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

pub(crate) struct Divergence<'a> {
    flow: &'a Flow<'a>,
    definitions: &'a Definitions<'a>,
    outlook: Outlook,
    /// Whether a generic address may be local.
    has_stack: bool,
    /// Branches at which the lanes are known to agree, whatever the condition is made of.
    agreed: FxHashSet<Block>,
    /// Whether a lane that never wrote a register differs from those that did.
    minds_unwritten: bool,
    /// A loop's value has none on the first visit.
    values: SecondaryMap<Value, Option<Spread>>,
    branches: FxHashSet<Block>,
    joins: FxHashSet<Block>,
    escaped: FxHashSet<usize>,
}

fn either(a: Spread, b: Spread) -> Spread {
    if a == b { a } else { Any }
}

impl<'a> Divergence<'a> {
    /// The answers mean nothing if this exhausts `flow`.
    pub fn new(
        flow: &'a Flow,
        definitions: &'a Definitions,
        outlook: Outlook,
        has_stack: bool,
    ) -> Self {
        Self::blank(flow, definitions, outlook, has_stack).settled()
    }

    /// For code that takes one lane's value for another's, given the branches at which all agree.
    pub fn for_exchanges(
        flow: &'a Flow,
        definitions: &'a Definitions,
        agreed: FxHashSet<Block>,
    ) -> Self {
        let blank = Self::blank(flow, definitions, Outlook::Possible, true);
        Self { agreed, minds_unwritten: true, ..blank }.settled()
    }

    pub fn across_wave(flow: &'a Flow, definitions: &'a Definitions, has_stack: bool) -> Self {
        let blank = Self::blank(flow, definitions, Outlook::Wave, has_stack);
        Self { minds_unwritten: true, ..blank }.settled()
    }

    fn blank(
        flow: &'a Flow,
        definitions: &'a Definitions,
        outlook: Outlook,
        has_stack: bool,
    ) -> Self {
        let (agreed, minds_unwritten, values, branches, joins, escaped) = Default::default();
        Self {
            flow,
            definitions,
            outlook,
            has_stack,
            agreed,
            minds_unwritten,
            values,
            branches,
            joins,
            escaped,
        }
    }

    fn settled(mut self) -> Self {
        let flow = self.flow;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in flow.cfg.order.iter().take_while(|_| !flow.is_exhausted()) {
                changed |= self.visit(block);
            }
        }
        self
    }

    /// Whether lanes may disagree at the branch that ends `block`.
    pub fn at(&self, block: Block) -> bool {
        self.branches.contains(&block)
    }

    pub fn is_uniform(&self, value: Value, user: Block) -> bool {
        self.spread(value, user) == Some(Same)
    }

    /// Gives whether it learnt anything.
    fn visit(&mut self, block: Block) -> bool {
        let (BlockData { insts, end }, mut changed) = (&self.flow.function.blocks[block], false);
        self.flow.spend(1);
        for inst in insts {
            for &result in &inst.results {
                let old = self.values[result];
                self.values[result] =
                    old.into_iter().chain(self.result(inst, result, block)).reduce(either);
                changed |= self.values[result] != old;
            }
        }
        if let Terminator::Branch { condition, .. } = *end
            && !self.is_uniform(condition, block)
            && !self.agreed.contains(&block)
            && self.branches.insert(block)
        {
            self.joins.extend(&self.flow.split(block).joins);
            self.escaped.extend(&self.flow.split(block).escaped);
            changed = true;
        }
        changed
    }

    /// Outside a loop that lanes leave in different turns, each has the value of its own last turn.
    fn spread(&self, value: Value, user: Block) -> Option<Spread> {
        let Some((_, home)) = self.definitions.of(value) else {
            let is_input = self.flow.function.values[value].kind == ValueKind::Computed;
            return Some(if is_input { Any } else { Same });
        };
        let spread = self.values[value]?;
        let mut loops = self.flow.loops_around(home);
        let is_stale =
            loops.any(|(i, each)| self.escaped.contains(&i) && !each.blocks.contains(&user));
        Some(if is_stale { Any } else { spread })
    }

    fn result(&self, inst: &Inst, result: Value, block: Block) -> Option<Spread> {
        let function = self.flow.function;
        if let Op::Phi(_) = inst.op {
            let is_written = |&arg: &Value| {
                self.minds_unwritten || function.values[arg].kind != ValueKind::Unspecified
            };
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
        let constant = |index: usize| self.definitions.constant(inst.args[index]);
        let is_likely = self.outlook == Outlook::Likely;
        let same_if = |condition: bool| if condition { Same } else { Any };
        let of_args = same_if(args.iter().all(|&arg| arg == Same));
        Some(match (&inst.op, &args[..]) {
            (Op::Query(Query::ThreadId(Axis::X)) | Op::Warp(WarpOp::LaneId), _) if is_likely => {
                Counting
            }
            (Op::Query(Query::ThreadId(_)), _) => same_if(is_likely),
            (Op::Meeting(meeting), _) if self.outlook == Outlook::Wave => {
                same_if(meeting.is_whole_barrier())
            }
            (Op::Warp(_), _) if self.outlook == Outlook::Wave => Any,
            (Op::Warp(WarpOp::Ballot | WarpOp::InNeighbour), _) => Same,
            (Op::Warp(WarpOp::Read), &[_, lane]) => same_if(lane == Same),
            (Op::Warp(_) | Op::Atomic(..) | Op::CompareExchange(_) | Op::Call(_), _) => Any,
            (Op::Matrix(_), _) => Any,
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
            // These two are steps of a signed division.
            (Op::Int(IntOp::Abs), [Counting]) => Counting,
            (Op::Int(IntOp::Xor), [Counting, Same]) if constant(1) == Some(32) => Counting,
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
