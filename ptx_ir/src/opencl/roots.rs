//! The pointers that are a variable's address plus offsets.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::interface::{Parameter, Role};
use crate::cfg::Cfg;
use crate::ir::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Root {
    pub variable: VariableId,
    /// If it is a constant.
    pub offset: Option<i64>,
}

pub(super) type Roots = SecondaryMap<Value, Option<Root>>;

pub(super) fn roots(function: &Function) -> Roots {
    let mut roots = Roots::new();
    for inst in Cfg::new(function).order.into_iter().flat_map(|it| &function.blocks[it].insts) {
        match inst.op {
            Op::AddressOf(variable) => {
                roots[inst.results[0]] = Some(Root { variable, offset: Some(0) });
            }
            Op::Offset => {
                let step = function.constant(inst.args[1]).map(|bits| bits as i64);
                roots[inst.results[0]] = roots[inst.args[0]].map(|root| Root {
                    offset: root.offset.zip(step).map(|(so_far, step)| so_far.wrapping_add(step)),
                    ..root
                });
            }
            _ => {}
        }
    }
    roots
}

pub(super) fn is_access(op: &Op) -> bool {
    matches!(op, Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::CompareExchange(_))
}

/// The variables whose address is used for more than accesses that name them.
pub(super) fn escaping(module: &Module) -> FxHashSet<VariableId> {
    let mut found = FxHashSet::default();
    for function in module.functions.values() {
        let roots = roots(function);
        for inst in function.instructions() {
            let followed = usize::from(is_access(&inst.op) || matches!(inst.op, Op::Offset));
            found
                .extend(inst.args[followed..].iter().filter_map(|&arg| Some(roots[arg]?.variable)));
        }
    }
    found
}

/// Whether the kernel needs its parameters side by side in memory, as CUDA has them.
pub(super) fn needs_argument_block(module: &Module, parameters: &[Parameter]) -> bool {
    let is_argument = |id: VariableId| matches!(module.variables[id].storage, Storage::Argument(_));
    let (kernel, roots) = (module.kernel(), roots(module.kernel()));
    let reads_otherwise = |inst: &Inst| {
        let Some(root) = roots[inst.args[0]].filter(|it| is_argument(it.variable)) else {
            return false;
        };
        let read = i64::from(kernel.ty(inst.results[0]).bits() / 8);
        let parameter = parameters.iter().find(|each| each.variable == root.variable);
        match (parameter.map(|each| each.argument.role), root.offset) {
            (Some(Role::Structure { bytes, .. }), offset) => {
                offset.is_some_and(|offset| !(0..=i64::from(bytes) - read).contains(&offset))
            }
            (Some(_), Some(0)) => read as u64 > module.variables[root.variable].size,
            _ => true,
        }
    };
    escaping(module).into_iter().any(is_argument)
        || kernel.instructions().filter(|inst| matches!(inst.op, Op::Load(_))).any(reads_otherwise)
        || module.instructions().any(|(_, inst)| matches!(inst.op, Op::Query(Query::Arguments)))
}
