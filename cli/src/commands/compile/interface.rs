//! `--emit interface`: what a host needs to launch the kernels of a SPIR-V module, as JSON.

use anyhow::Result;
use ptx_ir::index::{DeviceVariable, ModuleIndex};
use ptx_ir::opencl::{Argument, Kernel, Role, VariableBlock};
use serde_json::{Value, json};

/// It grows when a field is removed or changes its meaning.
const SCHEMA_VERSION: u32 = 1;

pub fn describe(index: &ModuleIndex, kernels: &[Kernel]) -> Result<Vec<u8>> {
    let block = VariableBlock::new(index.variables());
    let variables = index.variables().iter().map(|each| variable(each, &block));
    let description = json!({
        "schema_version": SCHEMA_VERSION,
        "kernels": Vec::from_iter(kernels.iter().map(kernel)),
        "variables": { "bytes": block.bytes, "align": block.align, "list": Vec::from_iter(variables) },
    });
    Ok(format!("{description:#}\n").into_bytes())
}

fn kernel(kernel: &Kernel) -> Value {
    json!({
        "name": kernel.module.kernel().name,
        "needs_sub_groups": kernel.needs_sub_groups(),
        "arguments": Vec::from_iter(kernel.arguments.iter().map(argument)),
    })
}

fn argument(Argument { name, role }: &Argument) -> Value {
    let (kind, bytes) = match *role {
        Role::Scalar(bytes) => ("scalar", Some(bytes)),
        Role::Pointer => ("pointer", None),
        Role::Structure { bytes, .. } => ("structure", Some(bytes)),
        Role::Variables => ("variables", None),
        Role::DynamicShared => ("dynamic_shared", None),
        Role::DynamicSharedBytes => ("dynamic_shared_bytes", Some(4)),
        Role::Status => ("status", None),
    };
    json!({ "name": name, "kind": kind, "bytes": bytes })
}

fn variable(variable: &DeviceVariable, block: &VariableBlock) -> Value {
    let start = block.offset(&variable.name);
    let contents = variable.contents.iter();
    let runs = contents.clone().flat_map(|contents| &contents.runs);
    let addresses = contents.flat_map(|contents| &contents.addresses).map(|patch| {
        json!({
            "offset": start + patch.offset,
            "target": block.offset(&patch.variable) as i64 + patch.addend,
            "first_byte": patch.bytes.start,
            "bytes": patch.bytes.len(),
        })
    });
    json!({
        "name": variable.name,
        "offset": start,
        "bytes": variable.size,
        "initial": Vec::from_iter(runs.map(|run| json!({ "offset": start + run.offset, "data": run.bytes }))),
        "addresses": Vec::from_iter(addresses),
        "error": variable.contents.as_ref().err().map(ToString::to_string),
    })
}
