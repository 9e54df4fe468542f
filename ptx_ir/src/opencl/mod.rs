//! Lowers a kernel for OpenCL, whose devices promise less than AMD's GPUs do.
//!
//! It runs the usual passes, with steps of its own between them. What is left has scalar types that
//! SPIR-V has, no generic pointer, and barriers that every thread of a block reaches. All that the
//! kernel needs of its launch is among its inputs.

mod atomics;
mod barriers;
mod chains;
mod floats;
mod generic;
mod hidden;
mod hub;
mod integers;
mod interface;
mod limits;
mod lockstep;
mod pointers;
mod registers;
mod roots;
mod rounding;
mod stops;
mod waiting;
mod windows;

use kernel_abi::{CompileError, Stop};
use ptx_parser::{Diagnostic, Fault, ast};

pub use self::interface::{Argument, Role, VariableBlock};
pub use self::stops::SUB_GROUPS_ARE_NOT_WARPS;
use self::{chains::Chains, interface::Parameter};
use crate::check::{self, Report};
use crate::ir::{Module, Op, Terminator, WarpOp};
use crate::names::{Declarations, Root};
use crate::passes::{Outcome, dead_code, division, float_modes, ssa};
use crate::pipeline::{self, CHECKING_PASSES, PASSES};
use crate::refusal::none_of;
use crate::verify;

/// What a module may ask of its device.
#[derive(Clone, Copy, Debug)]
pub struct Device {
    pub has_fp16: bool,
    pub has_fp64: bool,
    /// Ballots and shuffles, which came with SPIR-V 1.3.
    pub has_sub_groups: bool,
    pub adds_floats_atomically: bool,
}

#[derive(Debug)]
pub struct Kernel {
    pub module: Module,
    /// One for each of the kernel's inputs.
    pub arguments: Vec<Argument>,
}

impl Kernel {
    pub fn needs_sub_groups(&self) -> bool {
        has_warp_operations(&self.module)
    }
}

fn has_warp_operations(module: &Module) -> bool {
    module.instructions().any(|(_, inst)| matches!(inst.op, Op::Warp(op) if op != WarpOp::LaneId))
}

/// Whether the lanes pass has given the kernel a hub, which alone can find a deadlock.
fn takes_turns(module: &Module) -> bool {
    module.kernel().blocks.values().any(|it| matches!(it.end, Terminator::Stop(Stop::Deadlock)))
}

/// As [`crate::translate`]. `variables` is the block of the module that `text` is an excerpt of.
pub fn translate(
    device: Device,
    variables: &VariableBlock,
    source_name: &str,
    text: &str,
    kernel: &str,
) -> Result<Kernel, CompileError> {
    let attempt = || {
        let syntax = ptx_parser::parse_module(text).map_err(|error| vec![error.into()])?;
        let declarations = Declarations::new(&syntax);
        none_of(declarations.module_faults.clone())?;
        let kernel = declarations.kernel(kernel).map_err(|fault| vec![fault])?;
        lower(device, variables, text, &declarations, kernel)
    };
    attempt().map_err(|faults| pipeline::compile_error(faults, source_name, text))
}

/// As [`check::translate_all`].
pub fn translate_all(device: Device, text: &str, mut progress: impl FnMut()) -> Report {
    check::each_kernel(
        text,
        |_| true,
        |text, declarations, kernel| {
            progress();
            match lower(device, &VariableBlock::default(), text, declarations, kernel) {
                Ok(kernel) => (Some(kernel.module), Vec::new()),
                Err(faults) => (None, faults),
            }
        },
    )
}

fn lower<'a>(
    device: Device,
    variables: &VariableBlock,
    text: &'a str,
    declarations: &'a Declarations<'a>,
    kernel: &'a ast::Function<'a>,
) -> Result<Kernel, Vec<Diagnostic>> {
    let root = Root::Kernel(kernel);
    let run = |passes| pipeline::run(passes, Default::default(), text, declarations, root);
    let (with_calls, _) = CHECKING_PASSES.split_at(CHECKING_PASSES.len() - 1);
    let mut steps = match run(with_calls) {
        (Some(module), faults) if faults.is_empty() => Steps(module),
        // The last checking pass may have faults to add.
        _ => return Err(run(CHECKING_PASSES).1),
    };

    let chains = Chains::new(&steps.0, text);
    let mut parameters = Parameter::all_of(kernel, &steps.0);
    let as_written = limits::as_written(&steps.0, &chains);
    steps.usual(&["instructions"])?;
    none_of(as_written)?;
    none_of(limits::once_lowered(&steps.0, device, &parameters, &chains))?;
    steps.usual(&["exits"])?;
    steps.own("waiting", |module| waiting::run(module, device, &chains))?;
    if barriers::has_other_meetings(&steps.0) {
        steps.usual(&["reconvergence", "lanes"])?;
    }
    let mut has_hub = takes_turns(&steps.0);
    steps.own("barriers", barriers::expand)?;
    steps.usual(&["meetings"])?;
    steps.own("stops", stops::run)?;
    steps.own("inlined barriers", barriers::inline)?;
    steps.usual(&["ssa"])?;
    pointers::find(&steps.0, &mut parameters);
    steps.own("uniform barriers", |module| {
        has_hub |= hub::make_uniform(module);
        Ok(())
    })?;
    steps.usual(&["address spaces"])?;
    steps.own("division", |module| division::expand(module, rounding::NEAREST))?;
    steps.own("float modes", float_modes::flush_by_hand)?;
    steps.own("dead code", dead_code::run)?;

    steps.own("registers", registers::replace_phis)?;
    if has_hub && has_warp_operations(&steps.0) {
        steps.own("hidden branches", hidden::hide_branches)?;
    }
    steps.own("lane numbers", stops::check_lanes)?;
    steps.own("rounding", rounding::run)?;
    steps.own("floats", floats::run)?;
    steps.own("generic accesses", |module| generic::run(module, &parameters))?;
    steps.own("atomics", |module| atomics::run(module, device))?;
    let mut arguments = Vec::new();
    steps.own("windows", |module| {
        windows::run(module, &parameters, variables).map(|all| arguments = all)
    })?;
    none_of(Vec::from_iter(limits::as_entry_point(&steps.0, &arguments, &chains)))?;
    steps.own("integers", integers::run)?;
    steps.own("ssa", ssa::run)?;
    Ok(Kernel { module: steps.0, arguments })
}

/// A module on its way, which is verified after each step.
struct Steps(Module);

impl Steps {
    fn usual(&mut self, names: &[&str]) -> Outcome {
        names.iter().try_for_each(|&name| {
            let pass = PASSES.iter().find(|pass| pass.name == name).expect("the pass exists");
            self.own(name, pass.run)
        })
    }

    fn own(&mut self, name: &str, step: impl FnOnce(&mut Module) -> Outcome) -> Outcome {
        step(&mut self.0)?;
        verify::module(&self.0, &[]).map_err(|fault| {
            let message =
                format!("a fault in cuprous: after the step \"{name}\", {}", fault.message);
            vec![Diagnostic { kind: Fault::Internal, message, ..fault }]
        })
    }
}
