//! Gives the two warps of a wave one barrier to share, where the arms of a branch have one each.
//!
//! If every way through the arms passes equally many barriers, the first of each become one, and so
//! on. A warp notes where it came from, and goes on there. That costs far less than taking turns.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::carry::pass_through_registers;
use crate::analysis::definitions::Definitions;
use crate::analysis::divergence::Divergence;
use crate::analysis::flow::Flow;
use crate::builder::{Builder, Variables};
use crate::ir::*;

const BARRIER: Meeting = Meeting::Barrier(BarrierRole::Wait, BarrierKind::Whole);

/// The groups of barriers that can become one.
///
/// Expects: SSA form, with each meeting in a block of its own.
pub(super) fn find(function: &Function, has_stack: bool) -> Vec<Vec<Block>> {
    let has_barrier = |&block: &Block| {
        function.blocks[block].insts.iter().any(|inst| matches!(inst.op, Op::Meeting(BARRIER)))
    };
    let mut barriers: FxHashSet<_> = function.blocks.keys().filter(has_barrier).collect();
    if barriers.len() < 2 {
        return Vec::new();
    }
    let (flow, definitions) = (&Flow::new(function), &Definitions::new(function));
    let divergence = Divergence::across_wave(flow, definitions, has_stack);
    let mut groups = Vec::new();
    for &branch in flow.cfg.order.iter().filter(|&&block| divergence.at(block)) {
        if flow.is_exhausted() {
            break;
        }
        for group in by_depth(flow, branch, &barriers).into_iter().flat_map(BTreeMap::into_values) {
            if group.len() > 1 {
                group.iter().for_each(|block| _ = barriers.remove(block));
                groups.push(group);
            }
        }
    }
    groups
}

/// The barriers after a branch by how many come before each, if that is the same on every way.
fn by_depth(
    flow: &Flow,
    branch: Block,
    barriers: &FxHashSet<Block>,
) -> Option<BTreeMap<usize, Vec<Block>>> {
    let region = &flow.split(branch).region;
    flow.spend(region.len());
    let (mut depths, mut groups) = (FxHashMap::default(), BTreeMap::<_, Vec<_>>::new());
    let mut pending: Vec<_> = flow.successors(branch).map(|first| (first, 0)).collect();
    while let Some((block, depth)) = pending.pop() {
        match depths.insert(block, depth) {
            Some(other) if other != depth && flow.can_return(block) => return None,
            None if region.contains(&block) && flow.can_return(block) => {
                let waits = barriers.contains(&block);
                groups.entry(depth).or_default().extend(waits.then_some(block));
                pending
                    .extend(flow.successors(block).map(|next| (next, depth + usize::from(waits))));
            }
            _ => {}
        }
    }
    Some(groups)
}

pub(super) fn merge(function: &mut Function, variables: &mut Variables, groups: &[Vec<Block>]) {
    for group in groups {
        let barriers = group.iter().filter_map(|&block| function.blocks[block].insts.pop());
        let span = barriers.last().expect("each block holds its barrier").span;
        let b = &Builder::new(function, variables);
        b.set_span(span);
        let (place, shared) = (b.new_register("place", Ty::I32), b.new_block());
        let depart = |(number, &block)| {
            let Terminator::Jump(next) = b.extend(block) else { unreachable!("it has one way on") };
            b.set(place, b.i32(number));
            b.end(Terminator::Jump(shared));
            (number, next)
        };
        let mut places: Vec<_> = (0..).zip(group).map(depart).collect();
        b.extend(shared);
        b.meeting(BARRIER, &[b.i32(u32::MAX), b.unspecified(Ty::I32), b.i32(0), b.truth(false)]);
        let (_, last) = places.pop().expect("a group has several");
        places.into_iter().for_each(|(number, next)| b.jump_if(b.eq(b.get(place), number), next));
        b.end(Terminator::Jump(last));
    }
    pass_through_registers(function);
}
