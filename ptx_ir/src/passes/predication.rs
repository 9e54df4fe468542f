//! Turns each guard into a branch around its instruction.
//!
//! A false guard must also suppress a load, an atomic, a call or a vote, so computing and then
//! selecting would be wrong in general. LLVM makes a select of the branch where that is safe.
//!
//! Leaves: no guards.

use super::{Outcome, rewrite};
use crate::ir::{Module, Op};

pub(crate) fn run(module: &mut Module) -> Outcome {
    rewrite(module, |b, _, mut inst| {
        let guard = if let Op::Ptx(source) = &mut inst.op { source.guard.take() } else { None };
        match guard {
            Some(guard) => b.when(b.read(&guard), || b.keep(inst)),
            None => b.keep(inst),
        }
        Ok(())
    })
}
