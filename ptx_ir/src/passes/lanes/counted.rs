//! Keeps a warp that waits at a counted barrier from holding up the other warp of its wave.

use crate::builder::Builder;
use crate::ir::BarrierKind::Counted;
use crate::ir::BarrierRole::*;
use crate::ir::*;

/// Makes each wait a loop of meetings, at each of which the other warp can have its turn.
pub(super) fn split_waits(module: &mut Module) {
    for function in module.functions.values_mut() {
        let b = Builder::new(function, &mut module.variables);
        b.rewrite(|inst| {
            let Op::Meeting(Meeting::Barrier(Wait | Count, Counted)) = inst.op else {
                return b.keep(inst);
            };
            b.meeting(Meeting::Barrier(Enter, Counted), &inst.args);
            let letter = b.mutable(b.i32(0));
            b.repeat(|| {
                b.set(letter, b.meeting(Meeting::Barrier(Look, Counted), &inst.args)[0]);
                b.eq(b.get(letter), 0)
            });
            inst.results.iter().for_each(|&tally| b.replace(tally, b.sub(b.get(letter), 1)));
        });
    }
}

pub(super) fn is_look(meeting: Meeting) -> bool {
    meeting == Meeting::Barrier(Look, Counted)
}

/// A warp that has ended would only say so once its neighbour has, which may be waiting for that.
pub(super) fn leave(b: &Builder) {
    let args = [b.i32(u32::MAX), b.i32(0), b.i32(0), b.truth(false)];
    b.meeting(Meeting::Barrier(Leave, Counted), &args);
}
