//! Refuses what SPIR-V, or the device, cannot do exactly. Each function reports each cause once.

use std::collections::HashSet;

use ptx_parser::{Diagnostic, Instruction, Type};

use super::Device;
use super::chains::{Chains, calls};
use super::interface::{Argument, Parameter};
use crate::cfg::reachable;
use crate::ir::*;

type Cause = (&'static str, &'static str);

const FP16: Cause = ("a use of `.f16`", "`--no-fp16` says that the device lacks it");
const FP64: Cause = ("a use of `.f64`", "`--no-fp64` says that the device lacks it");
const NO_DRIVER: &str = "it needs cuprous's driver";

/// Expects: PTX instructions, but for calls.
pub(super) fn as_written(module: &Module, chains: &Chains) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for (id, function) in &module.functions {
        let mut seen = HashSet::new();
        for inst in function.instructions() {
            let (what, reason) = match &inst.op {
                Op::Ptx(source) => {
                    let (kind, reason) = match source.instruction {
                        Instruction::Matrix(_) => ("the matrix instruction", "OpenCL has none"),
                        Instruction::Image(_) => ("the texture or surface instruction", NO_DRIVER),
                        Instruction::Stack(_) => ("the instruction", "a stack cannot grow there"),
                        _ => continue,
                    };
                    (format!("{kind} `{}`", source.instruction.mnemonic()), reason)
                }
                &Op::Call(callee) => {
                    let Function { name, is_routine, .. } = &module.functions[callee];
                    if *is_routine && name != super::stops::ASSERT {
                        (format!("a call of `{name}`"), NO_DRIVER)
                    } else if leads_to(module, callee, id) {
                        (format!("the recursion through `{name}`"), "OpenCL forbids it")
                    } else {
                        continue;
                    }
                }
                _ => continue,
            };
            if seen.insert(what.clone()) {
                faults.push(chains.refuse(inst.span, &what, reason));
            }
        }
    }
    faults
}

fn leads_to(module: &Module, from: FunctionId, to: FunctionId) -> bool {
    reachable([from], |id| calls(&module.functions[id]).map(|(callee, _)| callee)).contains(&to)
}

/// Expects: no PTX instructions.
pub(super) fn once_lowered(
    module: &Module,
    device: Device,
    parameters: &[Parameter],
    chains: &Chains,
) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for function in module.functions.values().filter(|function| !function.is_routine) {
        let mut insts: Vec<_> = function.instructions().collect();
        // What a function does with its parameters has the span of its name, and is a last resort.
        insts.sort_by_key(|inst| (inst.span == function.span, inst.span));
        let mut seen = HashSet::new();
        for inst in insts {
            let types = inst.args.iter().chain(&inst.results).map(|&value| function.ty(value));
            let causes = types.filter_map(|ty| missing_type(device, ty));
            for cause @ (what, reason) in causes.chain(operation(device, function, inst)) {
                if seen.insert(cause) {
                    faults.push(chains.refuse(inst.span, what, reason));
                }
            }
        }
    }
    let doubles = parameters.iter().filter(|each| each.scalar == Some(Type::F64));
    for parameter in doubles.filter(|_| !device.has_fp64) {
        faults.push(chains.refuse(parameter.span, FP64.0, FP64.1));
    }
    faults
}

pub(super) fn as_entry_point(
    module: &Module,
    arguments: &[Argument],
    chains: &Chains,
) -> Option<Diagnostic> {
    const MOST_ARGUMENTS: usize = 255;
    let Function { name, span, .. } = module.kernel();
    if arguments.len() > MOST_ARGUMENTS {
        let what = format!("a kernel with {} arguments", arguments.len());
        return Some(chains.refuse(*span, &what, &format!("the limit is {MOST_ARGUMENTS}")));
    }
    let what = format!("the name `{name}`");
    name.contains("__spirv_").then(|| chains.refuse(*span, &what, "its built-ins are named so"))
}

fn missing_type(device: Device, ty: Ty) -> Option<Cause> {
    match ty.scalar {
        Scalar::F16 if !device.has_fp16 => Some(FP16),
        Scalar::F64 if !device.has_fp64 => Some(FP64),
        _ => None,
    }
}

fn operation(device: Device, function: &Function, inst: &Inst) -> Option<Cause> {
    const ONE_BARRIER: &str = "OpenCL has one barrier, which waits for the whole block";
    Some(match inst.op {
        Op::Meeting(Meeting::Barrier(..)) if function.constant(inst.args[1]) != Some(0) => {
            ("a numbered barrier", ONE_BARRIER)
        }
        Op::Meeting(Meeting::Barrier(_, BarrierKind::Whole)) => return None,
        Op::Meeting(Meeting::Barrier(..)) => {
            ("a numbered barrier that counts its threads", ONE_BARRIER)
        }
        Op::Meeting(_) | Op::Warp(WarpOp::Ballot | WarpOp::Read) if !device.has_sub_groups => {
            ("a warp operation", "sub-groups need `--spirv-version` 1.3 or later")
        }
        Op::Query(Query::Nanoseconds) => {
            ("`%clock` or `%globaltimer`", "OpenCL has no clock of a known rate")
        }
        Op::Query(Query::Multiprocessors) => ("`%smid` or `%nsmid`", NO_DRIVER),
        Op::Query(Query::Launch(_)) => ("`%gridid`, `%envreg1` or `%envreg2`", NO_DRIVER),
        _ => return None,
    })
}
