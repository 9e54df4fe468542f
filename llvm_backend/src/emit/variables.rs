//! Where variables live.
//!
//! `.global` and `.const` variables belong to the module and not to one kernel's code object. The
//! driver allocates them, and writes their addresses into a table in the object.

use std::collections::HashMap;

use kernel_abi::Slot;
use ptx_ir::ir::{self, Op, Query, Space, Storage, Terminator, VariableId};

use super::INTERNAL_PREFIX;
use super::function::Emitter;
use super::platform::Platform;
use crate::llvm::{Linkage, Module, Value};

pub(crate) fn address_table_name(kernel: &str) -> String {
    format!("{kernel}.addresses")
}

/// What the address table holds, in order.
pub(crate) fn address_slots(module: &ir::Module) -> Vec<Slot> {
    let on_device =
        module.variables.values().filter(|v| matches!(v.storage, Storage::Global | Storage::Const));
    let mut blocks = module.functions.values().flat_map(|function| function.blocks.values());
    let status =
        blocks.any(|block| matches!(block.end, Terminator::Stop(_))).then_some(Slot::Status);
    let mut slots: Vec<_> =
        on_device.map(|variable| Slot::Variable(variable.name.clone())).chain(status).collect();
    for (_, inst) in module.instructions() {
        let slot = match inst.op {
            Op::Query(Query::Service(service)) => Slot::Service(service),
            Op::Query(Query::Multiprocessors) => Slot::Multiprocessors,
            _ => continue,
        };
        if !slots.contains(&slot) {
            slots.push(slot);
        }
    }
    slots
}

/// Declares the variables in shared memory that have a size.
pub(super) fn declare_shared<'m>(
    module: &ir::Module,
    platform: &dyn Platform<'m>,
    code: &'m Module,
) -> HashMap<VariableId, Value<'m>> {
    let declare = |variable: &ir::Variable| {
        // An empty array would be taken for the dynamic one.
        let ty = code.int(8).repeated(variable.size.max(1));
        let layout = (ty, platform.address_space(Space::Shared), variable.align);
        let name = format!("{INTERNAL_PREFIX}{}", variable.name);
        code.add_global(&name, layout, Linkage::Internal, Some(ty.poison()), false)
    };
    let shared = module.variables.iter().filter(|(_, v)| v.storage == Storage::Shared);
    shared.map(|(id, variable)| (id, declare(variable))).collect()
}

/// Programs declare dynamic shared memory as bytes or floats, and then keep vectors in it.
pub(super) const DYNAMIC_ALIGN: u64 = 16;

pub(super) fn dynamic_alignment(module: &ir::Module) -> u64 {
    let dynamic = module.variables.values().filter(|v| v.storage == Storage::DynamicShared);
    dynamic.map(|variable| variable.align).fold(DYNAMIC_ALIGN, u64::max)
}

impl<'m> Emitter<'_, 'm> {
    pub(super) fn address_of(&self, id: VariableId) -> Value<'m> {
        match self.unit.source.variables[id].storage {
            Storage::Shared => self.unit.shared[&id],
            Storage::Local | Storage::Param => self.stack[&id],
            Storage::Global | Storage::Const | Storage::DynamicShared | Storage::Argument(_) => {
                self.platform.address_of(self, id)
            }
        }
    }
}
