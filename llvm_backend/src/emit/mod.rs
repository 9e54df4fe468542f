//! Emits LLVM IR, one or two instructions for each operation.
//!
//! PTX has unspecified values where LLVM has poison and undefined behaviour, so nothing here sets
//! `nsw`, `nuw`, `exact`, `inbounds`, `noalias` or `mustprogress`, or any fast-math flag but
//! `contract`. What differs between platforms is behind `platform.rs`.

mod amdgpu;
mod float;
mod function;
mod integer;
mod memory;
mod platform;
mod spirv;
mod variables;

use std::collections::HashMap;

use cranelift_entity::PrimaryMap;
use kernel_abi::Signature;
use ptx_ir::ir::{self, FunctionId, Op, Query, VariableId};
use ptx_ir::opencl;

pub(crate) use amdgpu::table_slots;
pub(crate) use variables::address_table_name;

use crate::Target;
use crate::llvm::{Module, Type, Value};
use platform::Platform;

/// LLVM gives meaning to the names of library functions, and a PTX name has none.
const INTERNAL_PREFIX: &str = "ptx.";

/// What all functions of a module refer to.
struct Unit<'u, 'm> {
    source: &'m ir::Module,
    platform: &'u dyn Platform<'m>,
    code: &'m Module,
    functions: PrimaryMap<FunctionId, Value<'m>>,
    shared: HashMap<VariableId, Value<'m>>,
}

pub(crate) fn module(source: &ir::Module, target: &Target, code: &Module) {
    kernel(source, &amdgpu::Amdgpu::new(source, target, code), code);
}

pub(crate) fn spirv_kernel(source: &opencl::Kernel, code: &Module) {
    kernel(&source.module, &spirv::Spirv { kernel: source, code }, code);
}

/// Adds a kernel and all that it reaches to `code`.
fn kernel<'m>(source: &'m ir::Module, platform: &dyn Platform<'m>, code: &'m Module) {
    let functions = source.functions.keys().map(|id| declare(source, platform, id, code)).collect();
    let shared = variables::declare_shared(source, platform, code);
    let unit = Unit { source, platform, code, functions, shared };
    source.functions.keys().for_each(|id| function::define(&unit, id));
}

/// The kernel's signature, with what its code wants of the driver.
pub(crate) fn signature(source: &ir::Module) -> Signature {
    let mut operations = source.instructions().map(|(_, inst)| &inst.op);
    let wants_launch_facts = operations.any(|op| matches!(op, Op::Query(Query::Launch(_))));
    Signature { wants_launch_facts, ..source.signature.clone() }
}

fn declare<'m>(
    source: &ir::Module,
    platform: &dyn Platform<'m>,
    id: FunctionId,
    code: &'m Module,
) -> Value<'m> {
    let function = &source.functions[id];
    let mut attributes = vec![
        // A cross-lane operation must run where it is written, even inside a callee.
        ("convergent", None),
        ("nounwind", None),
        // An access through address 0 is a fault when it runs, not a licence to delete code.
        ("null_pointer_is_valid", None),
        ("no-builtins", Some("")),
    ];
    attributes.extend(platform.attributes());
    if id == ir::Module::KERNEL {
        return platform.declare_kernel(&attributes);
    }
    let inputs: Vec<_> =
        function.inputs.iter().map(|&input| platform.ty(code, function.ty(input))).collect();
    let name = format!("{INTERNAL_PREFIX}{}", function.name);
    code.add_function(&name, returned(platform, code, function).function(&inputs), &attributes)
}

/// A function gives its results back as the fields of a structure.
fn returned<'m>(
    platform: &dyn Platform<'m>,
    code: &'m Module,
    function: &ir::Function,
) -> Type<'m> {
    let fields: Vec<_> = function.outputs.iter().map(|&output| platform.ty(code, output)).collect();
    if fields.is_empty() { code.void() } else { code.structure(&fields) }
}
