//! Takes a module that `ptx_ir` has lowered, through LLVM's optimiser, code generator and linker,
//! to an AMDGPU code object. All of that runs in this process. [`spirv`] writes SPIR-V instead.

#![deny(unsafe_code)]

mod code_object;
mod emit;
#[allow(unsafe_code)]
mod llvm;
mod pipeline;
pub mod spirv;
mod target;

use kernel_abi::{CompileError, CompiledKernel, Slot};
use ptx_ir::ir::Module;

pub use code_object::link;
use llvm::{FileKind, Session};
pub use target::{TARGETS, Target};

/// How far to take a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Optimised LLVM IR, as text.
    Llvm,
    Assembly,
    /// A relocatable object, for [`link`].
    Object,
}

/// The code object of one kernel, with all that the driver needs to load and launch it.
pub fn compile(module: &Module, target: &Target) -> Result<CompiledKernel, CompileError> {
    let object = generate(module, target, Stage::Object)?;
    let slots: Vec<Slot> = emit::table_slots(module, target.design);
    code_object::describe(link(&[object])?, module, slots)
}

pub fn generate(module: &Module, target: &Target, stage: Stage) -> Result<Vec<u8>, CompileError> {
    let kernel = &module.kernel().name;
    let refuse = |cause| {
        CompileError::Refused(format!(
            "error: the kernel `{kernel}` does not fit {}: {cause}",
            target.name
        ))
    };
    let fault = |cause| internal(format!("LLVM failed on the kernel `{kernel}`: {cause}"));
    target.admits(module).map_err(refuse)?;

    let mut session = Session::start();
    let machine = session.machine(target.name, target.design.features()).map_err(fault)?;
    let mut code = machine.new_module(kernel);
    emit::module(module, target, &code);
    if stage != Stage::Object {
        code.forget_places();
    }
    code.verify().map_err(fault)?;
    machine.optimize(&mut code, &pipeline::text(target.design)).map_err(fault)?;
    let output = match stage {
        Stage::Llvm => Ok(code.text().into_bytes()),
        Stage::Assembly => machine.generate(&mut code, FileKind::LLVMAssemblyFile),
        Stage::Object => machine.generate(&mut code, FileKind::LLVMObjectFile),
    };
    // Valid IR draws an error only by needing more of some resource than the GPU has.
    match code.take_errors().as_slice() {
        [] => {}
        errors => return Err(refuse(errors.join("; "))),
    }
    let output = output.map_err(fault)?;
    if stage == Stage::Object {
        code_object::confirm(&output, kernel)?;
    }
    Ok(output)
}

fn internal(cause: impl std::fmt::Display) -> CompileError {
    CompileError::Internal(format!("error: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::Design;

    #[test]
    fn a_kernel_that_llvm_drops_is_an_error() {
        let design: &Design = Target::named("gfx1100").unwrap().design;
        let mistaken = Target { name: "gfx942", products: "", design };
        let text = ".version 8.0 .target sm_75 .address_size 64 .entry k() {}";
        let module = ptx_ir::translate("k.ptx", text, "k").unwrap();
        let error = generate(&module, &mistaken, Stage::Object).unwrap_err().to_string();
        assert!(error.contains("LLVM left `k` out of the code object"), "{error}");
    }
}
