//! Takes a function out of SSA form, so that a step can add blocks and edges.

use cranelift_entity::SecondaryMap;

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

/// Sends each value that leaves its block through a register, so that no block need dominate
/// another. Expects: no phis.
pub(super) fn confine_values(function: &mut Function) {
    let mut homes: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    for (block, data) in &function.blocks {
        data.insts.iter().flat_map(|inst| &inst.results).for_each(|&it| homes[it] = Some(block));
    }
    let mut registers: SecondaryMap<Value, Option<Register>> = SecondaryMap::new();
    let (span, mut writes) = (function.span, Vec::new());
    for block in function.blocks.keys() {
        let (mut data, mut reads) = (std::mem::take(&mut function.blocks[block]), Vec::new());
        for arg in data.insts.iter_mut().flat_map(|inst| &mut inst.args).chain(data.end.args_mut())
        {
            let Some(home) = homes[*arg].filter(|&home| home != block) else { continue };
            let register = *registers[*arg].get_or_insert_with(|| {
                let register = register_for(function, *arg);
                writes.push((home, Inst::new(Op::Set(register), &[*arg], &[], span)));
                register
            });
            *arg = function.new_value(function.ty(*arg), ValueKind::Computed);
            reads.push(Inst::new(Op::Get(register), &[], &[*arg], span));
        }
        data.insts.splice(0..0, reads);
        function.blocks[block] = data;
    }
    writes.into_iter().for_each(|(home, write)| function.blocks[home].insts.push(write));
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
