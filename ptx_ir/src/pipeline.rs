//! The passes, in order.

use kernel_abi::CompileError;
use ptx_parser::Diagnostic;

use crate::ir::{FloatOp, Module, Op, Subnormals};
use crate::passes::*;
use crate::refusal::{Refusal, Result};
use crate::{names, verify};

pub(crate) struct Pass {
    pub name: &'static str,
    run: fn(&mut Module) -> Result<(), Vec<Diagnostic>>,
    /// What no instruction may be once the pass has run.
    pub removes: fn(&Op) -> bool,
}

const PASSES: &[Pass] = &[
    Pass { name: "names", run: |_| Ok(()), removes: |_| false },
    Pass {
        name: "predication",
        run: predication::run,
        removes: |op| matches!(op, Op::Ptx(source) if source.guard.is_some()),
    },
    Pass { name: "split warps", run: split_warps::run, removes: |_| false },
    Pass { name: "parameters", run: parameters::run, removes: |op| parameters::call(op).is_some() },
    Pass { name: "instructions", run: instructions::run, removes: |op| matches!(op, Op::Ptx(_)) },
    Pass { name: "ssa", run: ssa::run, removes: |op| matches!(op, Op::Get(_) | Op::Set(_)) },
    Pass {
        name: "division",
        run: division::run,
        removes: |op| matches!(op, Op::Float(FloatOp::Div | FloatOp::Sqrt, _)),
    },
    Pass {
        name: "float modes",
        run: float_modes::run,
        removes: |op| matches!(op, Op::Float(_, mode) if mode.subnormals == Subnormals::Flush),
    },
    Pass { name: "address spaces", run: address_spaces::run, removes: |_| false },
    Pass { name: "dead code", run: dead_code::run, removes: |_| false },
];

/// Takes one kernel of `text`, with all that it reaches, to the form that a back end emits.
pub fn translate(source_name: &str, text: &str, kernel: &str) -> Result<Module, CompileError> {
    run(PASSES, source_name, text, kernel)
}

fn run(
    passes: &[Pass],
    source_name: &str,
    text: &str,
    kernel: &str,
) -> Result<Module, CompileError> {
    let refuse = |faults: Vec<_>| {
        CompileError::Refused(Refusal::new(&faults, source_name, text).to_string())
    };
    let mut module = names::resolve(text, kernel).map_err(refuse)?;
    for (index, pass) in passes.iter().enumerate() {
        (pass.run)(&mut module).map_err(refuse)?;
        verify::module(&module, &passes[..=index]).map_err(|mut fault| {
            let cause = format!("a fault in cuprous: after the pass \"{}\"", pass.name);
            fault.message = format!("{cause}, {}", fault.message);
            CompileError::Internal(Refusal::new(&[fault], source_name, text).to_string())
        })?;
    }
    Ok(module)
}

/// The text form of the kernel `k` in `items`, after the pass named `last`, or the refusal.
#[cfg(test)]
pub(crate) fn show(last: &str, items: &str) -> String {
    let count = 1 + PASSES.iter().position(|pass| pass.name == last).expect("no such pass");
    let text = format!(".version 8.0 .target sm_90 .address_size 64\n{items}");
    match run(&PASSES[..count], "test.ptx", &text, "k") {
        Ok(mut module) => {
            dead_code::run(&mut module).expect("removing dead code cannot fail");
            module.to_string()
        }
        Err(CompileError::Refused(message)) => message,
        Err(error) => panic!("{error}"),
    }
}
