//! Lowers each PTX instruction to operations that mean exactly the same, one file to a family.
//!
//! Where PTX leaves a result unspecified, the operations give some value: nothing here is
//! undefined. Each lowering reads all its sources before it writes, since a destination may also be
//! a source. It takes its instruction apart without `..`, so that no modifier is dropped unseen.
//!
//! Expects: no guards and no PTX calls. Leaves: no PTX instructions.

mod approximate;
mod atomic;
mod bits;
mod compare;
mod convert;
mod copy;
mod float;
mod fragments;
mod image;
mod integer;
mod matrix;
mod mbarrier;
mod memory;
mod packed;
mod stack;
mod sync;
mod video;
mod warp;

use kernel_abi::Stop;
use ptx_parser::Instruction;
use ptx_parser::instructions::control::Control;
use ptx_parser::instructions::hint::Hint;
pub(super) use sync::BARRIERS;

use super::Outcome;
use crate::builder::Builder;
use crate::ir::{Inst, Module, Op, Terminator, Ty};
use crate::refusal::none_of;

pub(crate) fn run(module: &mut Module) -> Outcome {
    let mut faults = Vec::new();
    let counted = sync::Counted::in_module(module);
    let mut lookups = image::Lookups::in_module(module);
    let argument_bytes = module.signature.argument_bytes;
    for (id, function) in &mut module.functions {
        let b = &Builder::new(function, &mut module.variables);
        let carry = b.new_register("carry", Ty::BOOL);
        let mut lower = |inst: Inst, copies: &mut copy::Pending| {
            b.set_span(inst.span);
            if may_await_copies(&inst.op) {
                copies.complete_all(b);
            }
            let Op::Ptx(source) = inst.op else { return b.keep(inst) };
            let mut report = |outcome: Result<_, _>| faults.extend(outcome.err());
            match source.instruction {
                Instruction::AsyncCopy(i) => report(copies.lower(b, i)),
                Instruction::Bits(i) => report(bits::lower(b, i)),
                Instruction::Compare(i) => report(compare::lower(b, i)),
                Instruction::Image(i) => report(image::lower(b, i, &mut lookups)),
                Instruction::Matrix(i) => {
                    module.signature.has_matrices = true;
                    report(matrix::lower(b, i))
                }
                Instruction::Mbarrier(i) => report(mbarrier::lower(b, i)),
                Instruction::Memory(i) => report(memory::lower(
                    b,
                    i,
                    id == Module::KERNEL,
                    argument_bytes,
                    module.options,
                )),
                Instruction::Stack(i) => report(stack::lower(b, i)),
                Instruction::Synchronize(i) => report(sync::lower(b, i, counted)),
                Instruction::Video(i) => report(video::lower(b, i)),
                Instruction::Convert(i) => convert::lower(b, i),
                Instruction::Float(i) => float::lower(b, i),
                Instruction::Integer(i) => integer::lower(b, i, carry),
                Instruction::Packed(i) => packed::lower(b, i),
                Instruction::Warp(i) => warp::lower(b, i),
                Instruction::Hint(Hint::CreatePolicy(policy)) => b.write(&policy.d, b.i64(0)),
                // No launch overlaps the one before it, so `griddepcontrol` has nothing to wait for.
                Instruction::Hint(_) => {}
                // With no debugger, a breakpoint ends the launch.
                Instruction::Control(Control::Trap(_) | Control::Breakpoint(_)) => {
                    b.diverge(Terminator::Stop(Stop::Trap))
                }
                Instruction::Control(Control::Exit(_)) => b.effect(Op::Exit, &[]),
                // Any sleep up to twice the time asked for is right, the shortest included.
                Instruction::Control(Control::Sleep(_)) => b.effect(Op::Sleep, &[]),
                Instruction::Untranslated(_) => unreachable!("name resolution refuses these"),
                Instruction::Control(_) => unreachable!("earlier passes lower branches and calls"),
            }
        };
        b.rewrite_blocks(|insts| {
            let mut copies = copy::Pending::default();
            insts.into_iter().for_each(|inst| lower(inst, &mut copies));
            copies.complete_all(b);
        });
    }
    lookups.add_routines(module);
    none_of(faults)
}

/// Other than with `cp.async`'s own waits.
fn may_await_copies(op: &Op) -> bool {
    match op {
        Op::Ptx(source) => {
            matches!(source.instruction, Instruction::Mbarrier(_) | Instruction::Control(_))
        }
        _ => matches!(op, Op::Call(_)),
    }
}
