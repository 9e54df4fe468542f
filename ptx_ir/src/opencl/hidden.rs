//! Hides where a thread goes next from the runtime's optimiser.
//!
//! Intel's threads jumps through a hub. That copies the barriers in it, or makes loops with several
//! entries, which it then cannot run in sub-groups.

use crate::builder::Builder;
use crate::ir::*;
use crate::passes::Outcome;

/// The same word, with nothing known about it. No grid has 2^16 blocks along both these axes.
pub(super) fn hide(b: &Builder, word: Value) -> Value {
    let [rows, layers] = [Axis::Y, Axis::Z].map(|axis| b.query(Query::GridSize(axis)));
    b.xor(word, b.shr(b.at_most(rows, layers), 16))
}

/// Hides the condition of each of the kernel's branches.
pub(super) fn hide_branches(module: &mut Module) -> Outcome {
    let kernel = &mut module.functions[Module::KERNEL];
    let blocks = kernel.blocks.keys();
    let b = Builder::new(kernel, &mut module.variables);
    for block in blocks {
        let mut end = b.extend(block);
        if let Terminator::Branch { condition, .. } = &mut end {
            *condition = b.ne(hide(&b, b.fit(*condition, 32)), 0);
        }
        b.end(end);
    }
    Ok(())
}
