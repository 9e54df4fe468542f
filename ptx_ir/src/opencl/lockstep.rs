//! Asks for sub-groups where a kernel may count on its lanes being in step with no warp operation.
//!
//! The classic reduction does: it passes sums between lanes through volatile shared memory.

use super::Device;
use super::chains::Chains;
use crate::builder::Builder;
use crate::ir::*;
use crate::passes::Outcome;

/// `flat` is the module's kernel with its callees inlined and its addresses followed.
pub(super) fn require_if_assumed(
    module: &mut Module,
    flat: &Module,
    device: Device,
    chains: &Chains,
) -> Outcome {
    let has_shared = module.variables.values().any(|it| it.storage.space() == Space::Shared);
    let first = |wanted: fn(&Op) -> bool| {
        flat.instructions().find_map(|(function, inst)| {
            let space = || function.ty(inst.args[0]).space();
            (wanted(&inst.op) && matches!(space(), Some(Space::Shared | Space::Generic)))
                .then_some(inst)
        })
    };
    let store = first(|op| matches!(op, Op::Store(Access { volatile: true, .. })));
    let load = first(|op| matches!(op, Op::Load(Access { volatile: true, .. })));
    let Some(store) = load.and(store).filter(|_| has_shared) else {
        return Ok(());
    };
    if !device.has_sub_groups {
        let reason = "lanes in step need `--spirv-version` 1.3 or later";
        return Err(vec![chains.refuse(store.span, "a volatile store to shared memory", reason)]);
    }
    let b = Builder::new(&mut module.functions[Module::KERNEL], &mut module.variables);
    b.prepend(Function::ENTRY, || b.effect(Op::Warp(WarpOp::Meet), &[]));
    Ok(())
}
