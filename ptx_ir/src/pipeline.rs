//! The passes, in order.

use kernel_abi::CompileError;
use ptx_parser::{Diagnostic, Fault};

use crate::ir::{FloatOp, MatrixOp, Module, Op, Options, Subnormals};
use crate::names::{self, Declarations, Root};
use crate::passes::*;
use crate::refusal::{Refusal, Result, in_order, none_of};
use crate::{Places, verify};

pub(crate) struct Pass {
    pub name: &'static str,
    pub run: fn(&mut Module) -> Result<(), Vec<Diagnostic>>,
    /// What no instruction may be once the pass has run.
    pub removes: fn(&Op) -> bool,
}

pub(crate) const PASSES: &[Pass] = &[
    Pass { name: "names", run: |_| Ok(()), removes: |_| false },
    Pass { name: "chains", run: chains::run, removes: |_| false },
    Pass {
        name: "predication",
        run: predication::run,
        removes: |op| matches!(op, Op::Ptx(source) if source.guard.is_some()),
    },
    Pass { name: "parameters", run: parameters::run, removes: |op| parameters::call(op).is_some() },
    Pass { name: "instructions", run: instructions::run, removes: |op| matches!(op, Op::Ptx(_)) },
    Pass { name: "exits", run: exits::run, removes: |op| matches!(op, Op::Exit) },
    Pass { name: "reconvergence", run: reconvergence::run, removes: |_| false },
    Pass { name: "lanes", run: lanes::run, removes: |_| false },
    Pass { name: "frames", run: frames::run, removes: |_| false },
    Pass { name: "meetings", run: meetings::run, removes: |op| matches!(op, Op::Meeting(_)) },
    Pass { name: "ssa", run: ssa::run, removes: |op| matches!(op, Op::Get(_) | Op::Set(_)) },
    Pass { name: "address spaces", run: address_spaces::run, removes: |_| false },
    Pass {
        name: "matrices",
        run: matrices::run,
        removes: |op| matches!(op, Op::Matrix(op) if !matches!(op, MatrixOp::Native { .. })),
    },
    Pass { name: "overflow", run: overflow::run, removes: |_| false },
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
    Pass { name: "dead code", run: dead_code::run, removes: |_| false },
];

/// The passes that can refuse a kernel. They all run even after a fault, on what is left of the
/// module, so that one run reports everything.
pub(crate) const CHECKING_PASSES: &[Pass] = PASSES.split_at(5).0;

/// Takes one kernel of `text`, with all that it reaches, to the form that a back end emits for
/// any GPU.
pub fn translate(source_name: &str, text: &str, kernel: &str) -> Result<Module, CompileError> {
    translate_for(Options::default(), source_name, text, kernel)
}

/// As [`translate`], for one GPU and one kind of launch.
pub fn translate_for(
    options: Options,
    source_name: &str,
    text: &str,
    kernel: &str,
) -> Result<Module, CompileError> {
    translate_with(PASSES, options, text, kernel)
        .map_err(|faults| compile_error(faults, source_name, text))
}

pub(crate) fn compile_error(
    faults: Vec<Diagnostic>,
    source_name: &str,
    text: &str,
) -> CompileError {
    let is_internal = faults.iter().any(|fault| fault.kind == Fault::Internal);
    let message = Refusal::new(&in_order(faults), source_name, text).to_string();
    if is_internal { CompileError::Internal(message) } else { CompileError::Refused(message) }
}

fn translate_with(
    passes: &[Pass],
    options: Options,
    text: &str,
    kernel: &str,
) -> Result<Module, Vec<Diagnostic>> {
    let syntax = ptx_parser::parse_module(text).map_err(|error| vec![error.into()])?;
    let declarations = Declarations::new(&syntax);
    none_of(declarations.module_faults.clone())?;
    let kernel = declarations.kernel(kernel).map_err(|fault| vec![fault])?;
    match run(passes, options, text, &declarations, Root::Kernel(kernel)) {
        (Some(module), faults) if faults.is_empty() => {
            Ok(Module { places: Places::of_module(&syntax), ..module })
        }
        (_, faults) => Err(faults),
    }
}

/// The faults, and the module as far as it got. It is complete only if there are none.
pub(crate) fn run<'a>(
    passes: &[Pass],
    options: Options,
    text: &'a str,
    declarations: &'a Declarations<'a>,
    root: Root<'a>,
) -> (Option<Module>, Vec<Diagnostic>) {
    let (resolved, mut faults) = names::resolve(text, declarations, root);
    let Some(mut module) = resolved else { return (None, faults) };
    module.options = options;
    for (index, pass) in passes.iter().enumerate() {
        if !faults.is_empty() && index >= CHECKING_PASSES.len() {
            break;
        }
        faults.extend((pass.run)(&mut module).err().into_iter().flatten());
        if faults.is_empty()
            && let Err(fault) = verify::module(&module, &passes[..=index])
        {
            let message =
                format!("a fault in cuprous: after the pass \"{}\", {}", pass.name, fault.message);
            return (None, vec![Diagnostic { kind: Fault::Internal, message, ..fault }]);
        }
    }
    (Some(module), faults)
}

/// The text form of the kernel `k` in `items`, after the pass named `last`, or the refusal.
#[cfg(test)]
pub(crate) fn show(last: &str, items: &str) -> String {
    let count = 1 + PASSES.iter().position(|pass| pass.name == last).expect("no such pass");
    let text = format!(".version 8.0 .target sm_90 .address_size 64\n{items}");
    match translate_with(
        &PASSES[..count],
        Options { matrix_unit: Some(crate::ir::MatrixUnit::Rdna3), ..Options::default() },
        &text,
        "k",
    ) {
        Ok(mut module) => {
            dead_code::run(&mut module).expect("removing dead code cannot fail");
            module.to_string()
        }
        Err(faults) => ptx_parser::render(&in_order(faults), "test.ptx", &text),
    }
}
