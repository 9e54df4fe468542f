//! Removes instructions that have no effect and whose results nothing needs.

use cranelift_entity::SecondaryMap;

use super::Outcome;
use crate::ir::{Function, Inst, Module, Value};

pub(crate) fn run(module: &mut Module) -> Outcome {
    module.functions.values_mut().for_each(sweep);
    Ok(())
}

pub(super) fn sweep(function: &mut Function) {
    let mut definitions: SecondaryMap<Value, Option<&Inst>> = SecondaryMap::new();
    let mut pending: Vec<_> = function.blocks.values().flat_map(|block| block.end.args()).collect();
    for inst in function.instructions() {
        inst.results.iter().for_each(|&result| definitions[result] = Some(inst));
        if inst.op.has_effect() {
            pending.extend(&inst.args);
        }
    }
    let mut needed: SecondaryMap<Value, bool> = SecondaryMap::new();
    while let Some(&value) = pending.pop() {
        if !std::mem::replace(&mut needed[value], true) {
            pending.extend(definitions[value].into_iter().flat_map(|inst| &inst.args));
        }
    }
    for block in function.blocks.values_mut() {
        block
            .insts
            .retain(|inst| inst.op.has_effect() || inst.results.iter().any(|&value| needed[value]));
    }
}
