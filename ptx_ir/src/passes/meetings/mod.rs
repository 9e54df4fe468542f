//! Expands each meeting into what the lanes that run it together must do.
//!
//! Expects: that every member which has not exited is active. Leaves: no `Meeting`.

mod barrier;
mod warp;

pub(super) use warp::among_active_lanes;

use super::Outcome;
use crate::builder::Builder;
use crate::ir::*;

pub(crate) fn run(module: &mut Module) -> Outcome {
    let counts =
        |inst: &Inst| matches!(inst.op, Op::Meeting(Meeting::Barrier(_, BarrierKind::Counted)));
    if module.instructions().any(|(_, inst)| counts(inst)) {
        barrier::keep_counts(module);
    }
    super::rewrite(module, |b, _, inst| {
        let results = match inst.op {
            Op::Meeting(Meeting::Barrier(role, kind)) => {
                barrier::expand(b, role, kind, &inst.args[1..])
            }
            Op::Meeting(meeting) => among_active_lanes(b, meeting, &inst.args),
            _ => {
                b.keep(inst);
                return Ok(());
            }
        };
        inst.results.iter().zip(results).for_each(|(&old, new)| b.replace(old, new));
        Ok(())
    })
}

/// Runs `op` so that it also orders memory among the threads of `scope`.
fn fenced(b: &Builder, op: Op, scope: Scope) {
    b.fence(Ordering::Release, scope);
    b.effect(op, &[]);
    b.fence(Ordering::Acquire, scope);
}
