//! Emits LLVM IR, one or two instructions for each operation.
//!
//! PTX has unspecified values where LLVM has poison and undefined behaviour, so nothing here sets
//! `nsw`, `nuw`, `exact`, `inbounds`, `noalias` or `mustprogress`, or any fast-math flag but
//! `contract`. All that is particular to AMD's GPUs is in `amdgpu.rs`.

mod amdgpu;
mod float;
mod function;
mod integer;
mod memory;
mod variables;

use cranelift_entity::PrimaryMap;
use kernel_abi::Signature;
use ptx_ir::ir::{self, FunctionId, Op, Query, Scalar, Storage, Ty};

pub(crate) use variables::{address_slots, address_table_name};

use crate::Target;
use crate::llvm::{Module, Type, Value};
use variables::Globals;

/// LLVM gives meaning to the names of library functions, and a PTX name has none.
const INTERNAL_PREFIX: &str = "ptx.";

/// What all functions of a module refer to.
struct Unit<'m> {
    source: &'m ir::Module,
    target: &'m Target,
    code: &'m Module,
    functions: PrimaryMap<FunctionId, Value<'m>>,
    globals: Globals<'m>,
}

pub(crate) fn module(source: &ir::Module, target: &Target, code: &Module) {
    code.set_flag("amdhsa_code_object_version", amdgpu::CODE_OBJECT_VERSION);
    let functions = source.functions.keys().map(|id| declare(source, id, code)).collect();
    let unit = Unit { source, target, code, functions, globals: Globals::new(source, code) };
    source.functions.keys().for_each(|id| function::define(&unit, id));
}

/// The kernel's signature, with what its code wants of the driver.
pub(crate) fn signature(source: &ir::Module) -> Signature {
    let mut operations = source.instructions().map(|(_, inst)| &inst.op);
    let wants_launch_facts = operations.any(|op| matches!(op, Op::Query(Query::Launch(_))));
    Signature { wants_launch_facts, ..source.signature.clone() }
}

fn declare<'m>(source: &ir::Module, id: FunctionId, code: &'m Module) -> Value<'m> {
    let function = &source.functions[id];
    let block_sizes = format!("1,{}", source.signature.max_threads_per_block);
    let mut attributes = vec![
        // A cross-lane operation must run where it is written, even inside a callee.
        ("convergent", None),
        ("nounwind", None),
        // An access through address 0 is a fault when it runs, not a licence to delete code.
        ("null_pointer_is_valid", None),
        ("no-builtins", Some("")),
    ];
    attributes.extend(amdgpu::attributes(source, &block_sizes));

    if id != ir::Module::KERNEL {
        let inputs: Vec<_> =
            function.inputs.iter().map(|&input| ty(code, function.ty(input))).collect();
        let name = format!("{INTERNAL_PREFIX}{}", function.name);
        return code.add_function(&name, returned(code, function).function(&inputs), &attributes);
    }
    let bytes = signature(source).block_bytes();
    let block = Vec::from_iter((bytes > 0).then(|| ty(code, Ty::pointer(ir::Space::Const))));
    let kernel = code.add_function(&function.name, code.void().function(&block), &attributes);
    let arguments = source.variables.values().filter(|v| matches!(v.storage, Storage::Argument(_)));
    let align = arguments.map(|argument| argument.align).fold(4, u64::max);
    code.make_kernel(kernel, (code.int(8).repeated(bytes.into()), align));
    kernel
}

/// A function gives its results back as the fields of a structure.
fn returned<'m>(code: &'m Module, function: &ir::Function) -> Type<'m> {
    let fields: Vec<_> = function.outputs.iter().map(|&output| ty(code, output)).collect();
    if fields.is_empty() { code.void() } else { code.structure(&fields) }
}

fn ty(code: &Module, Ty { scalar, lanes }: Ty) -> Type<'_> {
    let scalar = match scalar {
        Scalar::Int(bits) => code.int(bits),
        Scalar::F16 => code.half(),
        Scalar::Bf16 => code.bfloat(),
        Scalar::F32 => code.float(),
        Scalar::F64 => code.double(),
        Scalar::Pointer(space) => code.pointer(amdgpu::address_space(space)),
    };
    if lanes == 1 { scalar } else { scalar.vector(lanes) }
}
