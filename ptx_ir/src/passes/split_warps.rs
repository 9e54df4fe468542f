//! Makes a launch fail if lanes of one warp try to meet at different instructions.
//!
//! From `sm_70`, a `.sync` operation in one arm of a branch pairs with one in the other arm. A
//! wave runs the arms in turn, so each side would see the other as absent and compute something
//! else. Whether that happens depends on the data, so it is detected as the kernel runs: each lane
//! records which members it has missed, and at the end of the kernel two lanes that have missed
//! *each other* stop the launch. A lane that had exited is missed too, but misses nobody back.
//!
//! The same goes for lanes that reach one instruction in different turns of a loop. A kernel whose
//! meeting points all lie on one path, outside loops, cannot split and pays nothing.
//!
//! Expects: no guards, and calls still as PTX wrote them.

use kernel_abi::Stop;
use ptx_parser::Instruction;
use ptx_parser::instructions::control::Control;
use ptx_parser::instructions::sync::Synchronize;
use ptx_parser::instructions::warp::Warp;

use super::Outcome;
use crate::builder::Builder;
use crate::cfg::{Cfg, Dominators};
use crate::ir::*;

pub(crate) fn run(module: &mut Module) -> Outcome {
    if !can_split(module) {
        return Ok(());
    }
    for (id, function) in &mut module.functions {
        let b = Builder::new(function, &mut module.variables);
        let missed = b.new_register("missed_lanes", Ty::I32);
        b.rewrite(|mut inst| {
            if let Some(members) = members(&inst.op) {
                let absent = b.and(b.read(&members), b.not(b.active_lanes()));
                b.set(missed, b.or(b.get(missed), absent));
            }
            pass_through_call(&mut inst.op, missed);
            b.keep(inst);
        });
        if id == Module::KERNEL {
            b.prepend(Function::ENTRY, || b.set(missed, b.constant(Ty::I32, 0)));
            b.prepend(Function::EXIT, || stop_if_mutual(&b, b.get(missed)));
        } else {
            function.parameters.push(Formal::Register(missed));
            function.results.push(Formal::Register(missed));
        }
    }
    Ok(())
}

/// The lanes that the operation waits for, if it is a meeting point.
pub(super) fn members(op: &Op) -> Option<Operand> {
    let Op::Ptx(source) = op else { return None };
    match &source.instruction {
        Instruction::Warp(Warp::Shuffle(i)) => i.members.clone(),
        Instruction::Warp(Warp::Vote(i)) => i.members.clone(),
        Instruction::Warp(Warp::Match(i)) => Some(i.members.clone()),
        Instruction::Warp(Warp::Reduce(i)) => Some(i.members.clone()),
        Instruction::Warp(Warp::WarpBarrier(i)) => Some(i.members.clone()),
        // An aligned barrier promises not to be split, but nvcc's own unrolling can break that.
        Instruction::Synchronize(Synchronize::Barrier(_) | Synchronize::ReducingBarrier(_)) => {
            Some(Operand::Constant { bits: u32::MAX.into(), ty: Ty::I32 })
        }
        _ => None,
    }
}

pub(super) fn callee_meets(module: &Module) -> bool {
    let mut in_callees = module.functions.values().skip(1).flat_map(Function::instructions);
    in_callees.any(|inst| members(&inst.op).is_some())
}

/// Whether a meeting point is in a callee or in a loop, or neither of two dominates the other.
fn can_split(module: &Module) -> bool {
    let meets = |inst: &Inst| members(&inst.op).is_some();
    if callee_meets(module) {
        return true;
    }
    let kernel = module.kernel();
    let cfg = Cfg::new(kernel);
    let dominators = Dominators::new(&cfg);
    let in_loops = cfg.in_loops();
    let mut blocks = cfg.order;
    blocks.retain(|&block| kernel.blocks[block].insts.iter().any(meets));
    blocks.iter().any(|&block| in_loops[block])
        || blocks.windows(2).any(|pair| !dominators.dominates(pair[0], pair[1]))
}

/// Hands the record to the callee as a last argument, and takes it back as a last result.
fn pass_through_call(op: &mut Op, missed: Register) {
    if let Op::Ptx(source) = op
        && let Instruction::Control(Control::Call(call)) = &mut source.instruction
    {
        for list in [&mut call.arguments, &mut call.results] {
            if let Operand::List(operands) = list.get_or_insert(Operand::List(Vec::new())) {
                operands.push(Operand::Register { register: missed, offset: 0, ty: Ty::I32 });
            }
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
            b.when(b.ne(b.ballot(mutual), 0), || b.diverge(Terminator::Stop(Stop::SplitWarp)));
            b.set(lane, b.add(other, 1));
            b.below(other, 31)
        });
    });
}
