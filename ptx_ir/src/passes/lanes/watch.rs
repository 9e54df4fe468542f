//! Makes a launch fail if lanes of one warp do try to meet at different times.
//!
//! Each lane records which members it has missed, and at the end of the kernel two lanes that have
//! missed *each other* stop the launch. A lane that had exited is missed too, but misses nobody back.

use kernel_abi::Stop;

use crate::analysis::calls::CallGraph;
use crate::builder::Builder;
use crate::ir::*;

/// A callee gets the record as a last argument, and gives it back as a last result.
pub(super) fn meetings(module: &mut Module) {
    let meeting = CallGraph::new(module).reaching(|op| matches!(op, Op::Meeting(_)));
    for (id, function) in module.functions.iter_mut().filter(|(id, _)| meeting.contains(id)) {
        let b = Builder::new(function, &mut module.variables);
        let missed = b.new_register("missed_lanes", Ty::I32);
        b.rewrite(|mut inst| match inst.op {
            Op::Meeting(_) => {
                b.update(missed, |missed| {
                    b.or(missed, b.and(inst.args[0], b.not(b.active_lanes())))
                });
                b.keep(inst);
            }
            Op::Call(callee) if meeting.contains(&callee) => {
                let after = b.new_value(Ty::I32);
                inst.args.push(b.get(missed));
                inst.results.push(after);
                b.keep(inst);
                b.set(missed, after);
            }
            _ => b.keep(inst),
        });
        if id == Module::KERNEL {
            b.prepend(Function::ENTRY, || b.set(missed, b.i32(0)));
            b.before_return(|_| stop_if_mutual(&b, b.get(missed)));
        } else {
            b.prepend(Function::ENTRY, || b.set(missed, b.new_input(Ty::I32)));
            b.before_return(|results| results.push(b.get(missed)));
        }
    }
}

fn stop_if_mutual(b: &Builder, missed: Value) {
    let suspects = b.and(missed, b.ballot(b.ne(missed, 0)));
    b.when(b.ne(b.ballot(b.ne(suspects, 0)), 0), || {
        let lane = b.mutable(b.constant(Ty::I32, 0));
        b.repeat(|| {
            let other = b.get(lane);
            let missed_me = b.has_bit(b.read_lane(missed, other), b.lane_id());
            let mutual = b.and(missed_me, b.has_bit(suspects, other));
            b.stop_if(b.ne(b.ballot(mutual), 0), Stop::SplitWarp);
            b.set(lane, b.add(other, 1));
            b.below(other, 31)
        });
    });
}
