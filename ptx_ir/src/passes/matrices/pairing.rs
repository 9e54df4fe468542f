//! Joins products that have the same first factor and one tile's columns each.

use rustc_hash::{FxHashMap, FxHashSet};

use super::order::{change_runs, givers, sorted};
use super::parts::Part;
use super::unit::Unit;
use crate::analysis::definitions::Definitions;
use crate::cfg::Cfg;
use crate::ir::*;

/// A partner is one of the last few that wait for one, or the pair would keep too much alive.
const MOST_WAITING: usize = 32;

/// A product that has no partner yet.
struct Single {
    index: usize,
    op: MatrixOp,
    first_factor: Vec<Part>,
    source: Option<Half>,
}

/// One of the two products in a pair.
#[derive(Clone, Copy)]
struct Half {
    /// The pair's first result.
    pair: Value,
    is_second: bool,
}

struct Pairing<'a> {
    definitions: &'a Definitions<'a>,
    unit: &'a Unit,
    /// By their first results.
    halves: FxHashMap<Value, Half>,
}

pub(super) fn run(function: &mut Function, unit: &Unit) {
    let before = function.clone();
    let mut pairing =
        Pairing { definitions: &Definitions::new(&before), unit, halves: FxHashMap::default() };
    for block in Cfg::new(function).order {
        change_runs(&mut function.blocks[block], |run| pairing.within(run));
    }
}

impl Pairing<'_> {
    fn within(&mut self, mut run: Vec<Inst>) -> Vec<Inst> {
        if !run.iter().any(|inst| matches!(inst.op, Op::Matrix(MatrixOp::Product(..)))) {
            return run;
        }
        let (mut givers, mut waiting) = (givers(&run), Vec::<Single>::new());
        for index in 0..run.len() {
            let Some(new) = self.single(index, &run[index]) else { continue };
            // Sums that a pair gave stay a pair, and so stay in the unit's layout.
            let suits = |old: &Single| {
                (old.op, &old.first_factor) == (new.op, &new.first_factor)
                    && old.source.map(|half| half.pair) == new.source.map(|half| half.pair)
                    && !needs(&run, &givers, index, old.index)
                    && !needs(&run, &givers, old.index, index)
            };
            let recent = waiting.len().saturating_sub(MOST_WAITING);
            let Some(found) = waiting[recent..].iter().rposition(suits) else {
                waiting.push(new);
                continue;
            };
            let old = waiting.remove(recent + found);
            let mut halves = [old.index, index].map(|index| run[index].clone());
            if old.source.is_some_and(|half| half.is_second) {
                halves.reverse();
            }
            run[old.index] = self.join(halves);
            let Inst { args, results, .. } = &mut run[index];
            args.clear();
            givers.extend(results.drain(..).map(|result| (result, old.index)));
        }
        run.retain(|inst| !inst.results.is_empty());
        sorted(run, |_| false)
    }

    fn single(&self, index: usize, inst: &Inst) -> Option<Single> {
        let Op::Matrix(op @ MatrixOp::Product(factors, tiling)) = inst.op else { return None };
        self.unit.step(factors).filter(|_| tiling.columns == 1)?;
        let [first, _, sums] = tiling.split(&inst.args);
        let source = Part::all(self.definitions, &sums[..1], 16)[0].value;
        let first_factor = Part::all(self.definitions, first, 16);
        Some(Single { index, op, first_factor, source: self.halves.get(&source).copied() })
    }

    fn join(&mut self, [left, right]: [Inst; 2]) -> Inst {
        let Op::Matrix(MatrixOp::Product(factors, tiling)) = left.op else { unreachable!() };
        let pair = left.results[0];
        self.halves.insert(pair, Half { pair, is_second: false });
        self.halves.insert(right.results[0], Half { pair, is_second: true });
        let ([first, second, sums], [_, more_second, more_sums]) =
            (tiling.split(&left.args), tiling.split(&right.args));
        Inst::new(
            Op::Matrix(MatrixOp::Product(factors, Tiling { columns: 2, ..tiling })),
            &[first, second, more_second, sums, more_sums].concat(),
            &[&left.results[..], &right.results].concat(),
            left.span,
        )
    }
}

/// Whether one instruction of the run uses another's results, however indirectly.
fn needs(run: &[Inst], givers: &FxHashMap<Value, usize>, user: usize, giver: usize) -> bool {
    let (mut pending, mut seen) = (vec![user], FxHashSet::default());
    while let Some(index) = pending.pop().filter(|&index| index != giver) {
        let sources = run[index].args.iter().filter_map(|arg| givers.get(arg).copied());
        pending.extend(sources.filter(|&source| seen.insert(source)));
    }
    seen.contains(&giver)
}
