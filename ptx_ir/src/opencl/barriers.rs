//! Makes barriers into what OpenCL has, all in the kernel itself.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use ptx_parser::{Diagnostic, Fault};

use super::chains::calls;
use crate::analysis::calls::CallGraph;
use crate::cfg::reachable;
use crate::ir::*;
use crate::passes::{Outcome, lanes, rewrite};
use crate::refusal::invalid;

pub(super) const RELAXED: Order = Order(Ordering::Relaxed, Scope::Block);

pub(super) fn has_other_meetings(module: &Module) -> bool {
    module.instructions().any(|(_, inst)| match inst.op {
        Op::Meeting(meeting) => !matches!(meeting, Meeting::Barrier(..)),
        _ => matches!(inst.op, Op::Warp(WarpOp::Ballot | WarpOp::Read)),
    })
}

/// Replaces the meetings at barriers, without sub-groups. From here on a `Barrier` orders memory.
pub(super) fn expand(module: &mut Module) -> Outcome {
    rewrite(module, |b, _, inst| {
        let barrier = || b.effect(Op::Barrier, &[]);
        match inst.op {
            Op::Meeting(Meeting::Barrier(BarrierRole::Count, _)) => {
                let cell = b.own_shared("barrier.tally", 4, 4);
                b.atomic_store(cell, b.i32(0), RELAXED);
                barrier();
                b.atomic(AtomicOp::Add, cell, b.fit(inst.args[3], 32), RELAXED);
                barrier();
                b.replace(inst.results[0], b.load(cell, Ty::I32));
                barrier();
            }
            Op::Meeting(Meeting::Barrier(..)) => barrier(),
            _ => b.keep(inst),
        }
        Ok(())
    })
}

/// Leaves: barriers and pauses only in the kernel, and no function that nothing calls.
pub(super) fn inline(module: &mut Module) -> Outcome {
    let is_barrier = |op: &Op| matches!(op, Op::Barrier | Op::Sleep);
    let waiting = CallGraph::new(module).reaching(is_barrier);
    module.functions[Module::KERNEL] = lanes::flatten::kernel(module, &waiting);
    if let Some((_, span)) = calls(module.kernel()).find(|(callee, _)| waiting.contains(callee)) {
        let message =
            "a kernel this large cannot be translated to SPIR-V with a barrier in a callee";
        return Err(vec![Diagnostic { kind: Fault::Unsupported, ..invalid(span, message) }]);
    }

    let called = reachable([Module::KERNEL], |id| calls(&module.functions[id]).map(|it| it.0));
    let (mut kept, mut ids) = (PrimaryMap::new(), SecondaryMap::with_default(Module::KERNEL));
    for (id, function) in std::mem::take(&mut module.functions) {
        if called.contains(&id) {
            ids[id] = kept.push(function);
        }
    }
    let blocks = kept.values_mut().flat_map(|function: &mut Function| function.blocks.values_mut());
    for inst in blocks.flat_map(|block| &mut block.insts) {
        if let Op::Call(callee) = &mut inst.op {
            *callee = ids[*callee];
        }
    }
    module.functions = kept;
    Ok(())
}
