//! One file to a pass. `pipeline.rs` gives their order.

pub(crate) mod address_spaces;
pub(crate) mod chains;
pub(crate) mod dead_code;
pub(crate) mod division;
pub(crate) mod exits;
pub(crate) mod float_modes;
pub(crate) mod frames;
pub(crate) mod instructions;
pub(crate) mod lanes;
pub(crate) mod matrices;
pub(crate) mod meetings;
pub(crate) mod overflow;
pub(crate) mod parameters;
pub(crate) mod predication;
pub(crate) mod reconvergence;
pub(crate) mod ssa;

use crate::builder::Builder;
use crate::ir::{FunctionId, Inst, Module};
use crate::refusal::{Result, none_of};

/// What a pass gives: nothing, or every reason to refuse the kernel.
pub(crate) type Outcome = Result<(), Vec<ptx_parser::Diagnostic>>;

/// Hands each instruction of the module to `rewrite`, which emits what is to stand in its place.
pub(crate) fn rewrite(
    module: &mut Module,
    mut rewrite: impl FnMut(&Builder, FunctionId, Inst) -> Result<()>,
) -> Outcome {
    let mut faults = Vec::new();
    for (id, function) in &mut module.functions {
        let b = Builder::new(function, &mut module.variables);
        b.rewrite(|inst| faults.extend(rewrite(&b, id, inst).err()));
    }
    none_of(faults)
}

#[cfg(test)]
mod tests;
