//! Turns `exit` in a called function into returns.
//!
//! The hardware can end only a whole wave. So a function that may exit gives one more result, and
//! each caller returns at once if that is true.
//!
//! Expects: no PTX instructions. Leaves: no `Exit`.

use super::Outcome;
use crate::analysis::calls::CallGraph;
use crate::builder::Builder;
use crate::ir::*;

pub(crate) fn run(module: &mut Module) -> Outcome {
    let exiting = CallGraph::new(module).reaching(|op| matches!(op, Op::Exit));
    for (id, function) in module.functions.iter_mut().filter(|(id, _)| exiting.contains(id)) {
        let b = Builder::new(function, &mut module.variables);
        let exited = b.new_register("exited", Ty::BOOL);
        b.rewrite(|mut inst| match inst.op {
            Op::Exit => {
                b.set(exited, b.truth(true));
                b.diverge(Terminator::Jump(Function::EXIT));
            }
            Op::Call(callee) if exiting.contains(&callee) => {
                let in_callee = b.new_value(Ty::BOOL);
                inst.results.push(in_callee);
                b.keep(inst);
                b.set(exited, in_callee);
                b.jump_if(in_callee, Function::EXIT);
            }
            _ => b.keep(inst),
        });
        if id != Module::KERNEL {
            b.prepend(Function::ENTRY, || b.set(exited, b.truth(false)));
            b.before_return(|results| results.push(b.get(exited)));
        }
    }
    Ok(())
}
