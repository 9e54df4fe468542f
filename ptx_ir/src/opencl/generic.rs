//! Sends each generic access to the space that its address is in.
//!
//! OpenCL's generic pointers are optional, and cannot be told apart by their value. Ours are global
//! addresses, or a tag above an offset in a window. Only a kernel that makes a generic address for
//! a window has to test for it, in one function for each kind of access.
//!
//! Expects: no phis. Leaves: generic and constant accesses only to global memory, or by name to a
//! parameter.

use std::collections::HashMap;

use cranelift_entity::EntityRef;

use super::interface::Parameter;
use super::roots::{is_access, needs_argument_block, roots};
use crate::builder::{Arm, Builder, Variables};
use crate::ir::*;
use crate::passes::Outcome;

/// The high words of generic addresses, which no device gives to global memory.
pub(super) const SHARED_TAG: u32 = 0x7fff_fff0;
pub(super) const LOCAL_TAG: u32 = 0x7fff_fff2;
/// The parameters are copied to the start of local memory, but `isspacep` must not say so.
pub(super) const ARGUMENT_TAG: u32 = 0x7fff_fff4;

pub(super) fn has_tag(b: &Builder, address: Value, tag: u32) -> Value {
    b.eq(b.fit(b.shr(address, 32), 32), tag)
}

pub(super) fn run(module: &mut Module, parameters: &[Parameter]) -> Outcome {
    let is_exposed = |space| {
        module.instructions().any(|(function, inst)| {
            matches!(inst.op, Op::Cast(Cast::ToSpace))
                && function.ty(inst.args[0]).space() == Some(space)
        })
    };
    let has_block = needs_argument_block(module, parameters);
    let windows = [
        (is_exposed(Space::Shared), (SHARED_TAG, Space::Shared)),
        (is_exposed(Space::Local), (LOCAL_TAG, Space::Local)),
        (has_block, (ARGUMENT_TAG, Space::Local)),
    ];
    let windows: Vec<_> = windows.into_iter().filter(|it| it.0).map(|it| it.1).collect();

    let (first, mut ids, mut kinds) = (module.functions.len(), HashMap::new(), Vec::new());
    for function in module.functions.values_mut() {
        let roots = roots(function);
        let b = Builder::new(function, &mut module.variables);
        b.rewrite(|mut inst| {
            let may_be_in_window = |pointer: Value| match b.ty(pointer).space() {
                Some(Space::Generic) => !windows.is_empty(),
                space => space == Some(Space::Const) && has_block && roots[pointer].is_none(),
            };
            if is_access(&inst.op) && may_be_in_window(inst.args[0]) {
                inst.args[0] = b.address(inst.args[0]);
                let types = |values: &[Value]| values.iter().map(|&it| b.ty(it)).collect();
                let kind =
                    Kind { op: inst.op, args: types(&inst.args), results: types(&inst.results) };
                inst.op = Op::Call(*ids.entry(format!("{kind:?}")).or_insert_with(|| {
                    kinds.push(kind);
                    FunctionId::new(first + kinds.len() - 1)
                }));
            }
            b.keep(inst);
        });
    }
    for kind in kinds {
        module.functions.push(kind.dispatcher(&windows, &mut module.variables));
    }
    Ok(())
}

/// An access, with an address in place of its pointer.
#[derive(Debug)]
struct Kind {
    op: Op,
    args: Vec<Ty>,
    results: Vec<Ty>,
}

impl Kind {
    fn dispatcher(self, windows: &[(u32, Space)], variables: &mut Variables) -> Function {
        let mut function = Function::new("generic.access", Default::default());
        let b = &Builder::new(&mut function, variables);
        let inputs: Vec<_> = self.args.iter().map(|&ty| b.new_input(ty)).collect();
        let access = |space| {
            let results: Vec<_> = self.results.iter().map(|&ty| b.new_value(ty)).collect();
            let args = [&[b.pointer(inputs[0], space)], &inputs[1..]].concat();
            b.emit_into(self.op.clone(), &args, &results);
            results
        };
        let access = &access;
        let accesses: Vec<_> = windows.iter().map(|&(_, space)| move || access(space)).collect();
        let tests = windows.iter().map(|&(tag, _)| has_tag(b, inputs[0], tag));
        let arms: Vec<_> = tests.zip(accesses.iter().map(|it| it as Arm)).collect();
        let results = b.first_of(&arms, &|| access(Space::Global));
        b.end(Terminator::Jump(Function::EXIT));
        b.before_return(|returned| returned.extend(results));
        function
    }
}
