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
mod float;
mod integer;
mod memory;
mod sync;
mod warp;

use kernel_abi::Stop;
use ptx_parser::Instruction;
use ptx_parser::instructions::control::Control;

use super::Outcome;
use crate::builder::Builder;
use crate::ir::{Module, Op, Terminator, Ty};
use crate::refusal::none_of;

pub(crate) fn run(module: &mut Module) -> Outcome {
    let mut faults = Vec::new();
    let mut tally = sync::Tally::default();
    for (id, function) in &mut module.functions {
        let b = &Builder::new(function, &mut module.variables);
        let carry = b.new_register("carry", Ty::BOOL);
        b.rewrite(|inst| {
            let Op::Ptx(source) = inst.op else { return b.keep(inst) };
            match source.instruction {
                Instruction::Bits(i) => faults.extend(bits::lower(b, i).err()),
                Instruction::Compare(i) => faults.extend(compare::lower(b, i).err()),
                Instruction::Memory(i) => {
                    faults.extend(memory::lower(b, i, id == Module::KERNEL).err())
                }
                Instruction::Synchronize(i) => faults.extend(sync::lower(b, i, &mut tally).err()),
                Instruction::Convert(i) => convert::lower(b, i),
                Instruction::Float(i) => float::lower(b, i),
                Instruction::Integer(i) => integer::lower(b, i, carry),
                Instruction::Warp(i) => warp::lower(b, i),
                Instruction::Control(Control::Trap(_)) => b.diverge(Terminator::Stop(Stop::Trap)),
                // Any sleep up to twice the time asked for is right, the shortest included.
                Instruction::Control(Control::Sleep(_)) => b.effect(Op::Sleep, &[]),
                Instruction::Untranslated(_) => unreachable!("name resolution refuses these"),
                Instruction::Control(_) => unreachable!("earlier passes lower branches and calls"),
            }
        });
    }
    none_of(faults)
}
