//! Lets the lanes of a warp wait for each other.
//!
//! From `sm_70` each lane makes progress on its own. One may spin on a lock that its neighbour
//! holds, and a `.sync` operation in one arm of a branch pairs with one in the other. A wave has one
//! program counter, so the first would hang and the second would compute something else.
//!
//! `hazards` looks for such code, in a copy of the kernel that has its callees inlined. Most kernels
//! have none and stay as they are. Where it is likely, `schedule` makes the lanes take turns. Where
//! it is only possible, or hidden deep in a recursion, `watch` fails the launch if it happens.
//!
//! Two warps in one wave are the same problem one size up: barriers are their meetings.
//! `counted` and `balanced` prepare those.
//!
//! Expects: no PTX instructions, and no phis.

mod balanced;
pub(crate) mod carry;
mod counted;
pub(crate) mod flatten;
mod hazards;
mod lockers;
mod schedule;
mod sites;
mod watch;

use super::{Outcome, ssa};
use crate::analysis::calls::CallGraph;
use crate::analysis::polling::observes;
use crate::cfg::Cfg;
use crate::ir::{Function, Meeting, Module, Op, Storage};

pub(crate) fn run(module: &mut Module) -> Outcome {
    module.functions.values_mut().for_each(drop_needless_alignment);
    let has_neighbours = module.has_neighbours();
    if has_neighbours {
        counted::split_waits(module);
    }
    let calls = CallGraph::new(module);
    let meeting = calls.reaching(|op| matches!(op, Op::Meeting(_)));
    let mut waiting = calls.reaching(observes);
    waiting.extend(&meeting);
    let has_loop = |function: &Function| Cfg::new(function).has_loop(function);
    if meeting.is_empty() && !waiting.iter().any(|&id| has_loop(&module.functions[id])) {
        return Ok(());
    }

    let mut flat = flatten::kernel(module, &waiting);
    let mut in_ssa = ssa_of(&flat);
    let has_stack = module.variables.values().any(|variable| variable.storage == Storage::Local)
        || module.functions.values().any(|function| function.frame.is_some());
    let groups = if has_neighbours { balanced::find(&in_ssa, has_stack) } else { Vec::new() };
    if !groups.is_empty() {
        balanced::merge(&mut flat, &mut module.variables, &groups);
        module.functions[Module::KERNEL] = flat;
        flat = flatten::kernel(module, &Default::default());
        in_ssa = ssa_of(&flat);
    }
    let hazards = hazards::find(&in_ssa, has_stack, has_neighbours);
    let hides_meetings =
        in_ssa.instructions().any(|inst| matches!(inst.op, Op::Call(f) if meeting.contains(&f)));

    if !hazards.yields.is_empty() {
        module.functions[Module::KERNEL] = flat;
        schedule::kernel(module, &hazards.yields);
    }
    if hazards.needs_watching || hides_meetings {
        watch::meetings(module);
    }
    Ok(())
}

fn ssa_of(function: &Function) -> Function {
    let mut copy = function.clone();
    ssa::construct(&mut copy);
    copy
}

/// Each wait is costly if lanes take turns, and a warp that has just met is still together.
fn drop_needless_alignment(function: &mut Function) {
    for block in function.blocks.keys() {
        let (mut insts, mut is_together) =
            (std::mem::take(&mut function.blocks[block].insts), false);
        insts.retain(|inst| {
            let is_needless = is_together && matches!(inst.op, Op::Meeting(Meeting::Aligned));
            match inst.op {
                Op::Meeting(_) => {
                    is_together = function.constant(inst.args[0]) == Some(u32::MAX.into())
                }
                Op::Call(_) => is_together = false,
                _ => {}
            }
            !is_needless
        });
        function.blocks[block].insts = insts;
    }
}
