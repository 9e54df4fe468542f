//! Makes a launch fail if lanes of one warp do try to meet at different times.
//!
//! Each lane records which members it has missed, and at the end of the kernel two lanes that have
//! missed *each other* stop the launch. A lane that had exited is missed too, but misses nobody back.
//! The same goes for two warps in one wave, at a barrier of the whole block.

use kernel_abi::Stop;

use crate::analysis::calls::CallGraph;
use crate::builder::Builder;
use crate::ir::*;

/// A callee gets the records as its last arguments, and gives them back as its last results.
pub(super) fn meetings(module: &mut Module) {
    let meeting = CallGraph::new(module).reaching(|op| matches!(op, Op::Meeting(_)));
    let has_neighbours = module.has_neighbours();
    for (id, function) in module.functions.iter_mut().filter(|(id, _)| meeting.contains(id)) {
        let b = Builder::new(function, &mut module.variables);
        let lanes = b.new_register("missed_lanes", Ty::I32);
        let neighbour = has_neighbours.then(|| b.new_register("missed_neighbour", Ty::BOOL));
        let records = || [lanes].into_iter().chain(neighbour);
        b.rewrite(|mut inst| match inst.op {
            Op::Meeting(meeting) => {
                b.update(lanes, |missed| {
                    b.or(missed, b.and(inst.args[0], b.not(b.active_lanes())))
                });
                if let Some(neighbour) = neighbour.filter(|_| meeting.is_whole_barrier()) {
                    b.update(neighbour, |missed| {
                        b.or(missed, b.not(b.in_neighbour(b.truth(true))))
                    });
                }
                b.keep(inst);
            }
            Op::Call(callee) if meeting.contains(&callee) => {
                let after: Vec<_> = records().map(|it| b.new_value(b.register_ty(it))).collect();
                inst.args.extend(records().map(|record| b.get(record)));
                inst.results.extend(after.iter().copied());
                b.keep(inst);
                records().zip(after).for_each(|(record, value)| b.set(record, value));
            }
            _ => b.keep(inst),
        });
        let is_kernel = id == Module::KERNEL;
        let start = |ty| if is_kernel { b.constant(ty, 0) } else { b.new_input(ty) };
        b.prepend(Function::ENTRY, || records().for_each(|it| b.set(it, start(b.register_ty(it)))));
        b.before_return(|results| {
            if !is_kernel {
                return results.extend(records().map(|record| b.get(record)));
            }
            stop_if_mutual(&b, b.get(lanes));
            if let Some(missed) = neighbour.map(|record| b.get(record)) {
                b.stop_if(b.and(missed, b.in_neighbour(missed)), Stop::SplitWarp);
            }
        });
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
