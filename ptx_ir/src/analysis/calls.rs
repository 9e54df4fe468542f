//! The call graph. Every call is direct by now.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::cfg::reachable;
use crate::ir::{FunctionId, Module, Op};

pub(crate) struct CallGraph<'m> {
    module: &'m Module,
    callers: SecondaryMap<FunctionId, Vec<FunctionId>>,
}

impl<'m> CallGraph<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut callers: SecondaryMap<_, Vec<_>> = SecondaryMap::new();
        for (id, function) in &module.functions {
            for inst in function.instructions() {
                if let Op::Call(callee) = inst.op {
                    callers[callee].push(id);
                }
            }
        }
        Self { module, callers }
    }

    /// The program's own functions that may run such an operation, themselves or in a callee.
    pub fn reaching(&self, wanted: impl Fn(&Op) -> bool) -> FxHashSet<FunctionId> {
        let direct = self.module.functions.iter().filter(|(_, function)| {
            !function.is_routine && function.instructions().any(|inst| wanted(&inst.op))
        });
        reachable(direct.map(|(id, _)| id), |function| self.callers[function].iter().copied())
    }
}
