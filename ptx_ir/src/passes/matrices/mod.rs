//! Puts products on the matrix unit, and expands what it cannot do into plain operations.
//!
//! The unit deals a matrix out to the lanes in another way than PTX does. Converting around each
//! product would cost many times the product, so these steps avoid it:
//! 1. `pairing` joins two products of 16×8 into the 16×16 that the unit computes.
//! 2. `native` gets each argument in the unit's layout as cheaply as it can: from an earlier
//!    product, round a loop, through arithmetic on each element, or straight from memory.
//! 3. `collect` converts sums back where other code needs them, outside loops if it can.
//! 4. `order` moves each load down to its first use, since the unit's factors take twice the registers.
//! 5. `loads` and `portable` expand what is left.
//!
//! Expects: SSA form, with addresses as pointers. Leaves: no `MatrixOp` but `Native`.

mod addresses;
mod collect;
mod edges;
mod editor;
mod layout;
mod loads;
mod native;
mod neighbours;
mod order;
mod pairing;
mod parts;
mod portable;
pub(super) mod quad_pairs;
mod threads;
mod unit;
mod widening;

use editor::edit;
use unit::Unit;

use super::{Outcome, dead_code};
use crate::ir::*;

pub(crate) fn run(module: &mut Module) -> Outcome {
    let has_neighbours = module.has_neighbours();
    let Module { functions, variables, signature, options, .. } = module;
    let unit = options.matrix_unit.and_then(Unit::new);
    let has_dots = options.matrix_unit == Some(MatrixUnit::Dots);
    let has_matrices = |(_, function): &(_, &mut Function)| {
        function.instructions().any(|inst| matches!(inst.op, Op::Matrix(_)))
    };
    for (id, function) in functions.iter_mut().filter(has_matrices) {
        dead_code::sweep(function);
        let edges = edges::split(function);
        let apart = match has_neighbours && unit.is_some() {
            true => neighbours::find(function, id == Module::KERNEL),
            false => neighbours::Apart::default(),
        };
        let unit = unit.as_ref().filter(|unit| apart.is_empty() || unit.can_spare_neighbour());
        if let Some(unit) = unit {
            pairing::run(function, unit);
            let held = edit(function, variables, |editor| native::run(editor, unit, &apart));
            edit(function, variables, |editor| collect::run(editor, unit, &held));
            order::delay_loads(function);
        }
        edit(function, variables, |editor| {
            loads::expand(editor, unit, signature.required_block);
            portable::expand(editor, has_dots);
        });
        dead_code::sweep(function);
        edges::rejoin(function, edges);
    }
    Ok(())
}
