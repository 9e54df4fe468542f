//! Takes a function out of SSA form, so that a step can add blocks and edges.

use crate::ir::*;
use crate::passes::Outcome;

pub(super) fn replace_phis(module: &mut Module) -> Outcome {
    module.functions.values_mut().for_each(replace_phis_in);
    Ok(())
}

fn register_for(function: &mut Function, value: Value) -> Register {
    function.registers.push(RegisterData { name: "carried".to_owned(), ty: function.ty(value) })
}

pub(super) fn replace_phis_in(function: &mut Function) {
    for block in function.blocks.keys() {
        for place in 0..function.blocks[block].insts.len() {
            let phi = function.blocks[block].insts[place].clone();
            let Op::Phi(sources) = phi.op else { break };
            let register = register_for(function, phi.results[0]);
            function.blocks[block].insts[place] =
                Inst::new(Op::Get(register), &[], &phi.results, phi.span);
            for (source, arg) in sources.into_iter().zip(phi.args) {
                let set = Inst::new(Op::Set(register), &[arg], &[], phi.span);
                function.blocks[source].insts.push(set);
            }
        }
    }
}

/// Changes the type of every value and register, for a step that then rewrites their operations.
/// Gives the types that the values had.
pub(super) fn retype(function: &mut Function, new: fn(Ty) -> Ty) -> impl Fn(Value) -> Ty + use<> {
    let old = function.values.clone();
    let values = function.values.values_mut().map(|value| &mut value.ty);
    let registers = function.registers.values_mut().map(|register| &mut register.ty);
    values.chain(registers).chain(&mut function.outputs).for_each(|ty| *ty = new(*ty));
    move |value| old[value].ty
}
