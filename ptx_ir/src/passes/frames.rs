//! Starts the per-thread stack of each function that has one, once inlining has merged them.

use super::Outcome;
use crate::builder::Builder;
use crate::ir::{Frame, Function, Module};

pub(crate) fn run(module: &mut Module) -> Outcome {
    for function in module.functions.values_mut() {
        let Some(Frame { top, limit }) = function.frame.take() else { continue };
        let b = Builder::new(function, &mut module.variables);
        b.prepend(Function::ENTRY, || {
            let start = b.grow_frame(b.i32(0));
            [top, limit].into_iter().for_each(|register| b.set(register, start));
        });
    }
    Ok(())
}
