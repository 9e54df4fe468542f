//! What only the SPIR-V target asks of LLVM.

use std::ffi::c_char;
use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMModuleRef;
use llvm_sys::target_machine::*;
use llvm_sys::{LLVMCallConv, LLVMLinkage};

use super::module::attribute_kind;
use super::session::{FileKind, Machine, take_buffer};
use super::{Module, Session, Type, Value, c_string, take_message};

unsafe extern "C" {
    fn LLVMInitializeSPIRVTargetInfo();
    fn LLVMInitializeSPIRVTarget();
    fn LLVMInitializeSPIRVTargetMC();
    fn LLVMInitializeSPIRVAsmPrinter();
    fn cuprous_spirv_extension(name: *const c_char, length: usize, enable: bool) -> bool;
    fn cuprous_prepare_for_spirv(module: LLVMModuleRef);
}

/// Of an entry point.
pub struct Parameter<'a> {
    pub name: &'a str,
    /// Of what it points to.
    pub align: Option<u32>,
    /// What it points to, if that is passed by value.
    pub by_value: Option<Type<'a>>,
}

pub fn knows_extension(name: &str) -> bool {
    // SAFETY: the name has the length given, and nothing changes.
    unsafe { cuprous_spirv_extension(name.as_ptr().cast(), name.len(), false) }
}

impl Session {
    pub fn spirv_machine(
        &mut self,
        triple: &str,
        extensions: &[String],
    ) -> Result<Machine<'_>, String> {
        // SAFETY: the session's lock covers the global state, initialising twice is harmless, and
        // each name has the length given.
        unsafe {
            LLVMInitializeSPIRVTargetInfo();
            LLVMInitializeSPIRVTarget();
            LLVMInitializeSPIRVTargetMC();
            LLVMInitializeSPIRVAsmPrinter();
            for name in extensions {
                cuprous_spirv_extension(name.as_ptr().cast(), name.len(), true);
            }
        }
        // At any other level, passes for real processors make types that SPIR-V lacks.
        self.machine_for(&c_string(triple), ("", ""), LLVMCodeGenOptLevel::LLVMCodeGenLevelNone)
    }
}

impl Machine<'_> {
    pub fn generate_spirv(&self, module: &mut Module) -> Result<Vec<u8>, String> {
        let (mut message, mut buffer, kind) = (null_mut(), null_mut(), FileKind::LLVMObjectFile);
        // SAFETY: the machine and the module are live. Either the buffer or the message is set.
        unsafe {
            match LLVMTargetMachineEmitToMemoryBuffer(
                self.raw,
                module.raw,
                kind,
                &mut message,
                &mut buffer,
            ) {
                0 => Ok(take_buffer(buffer)),
                _ => Err(take_message(message)),
            }
        }
    }
}

impl Module {
    /// The function of this name that is defined elsewhere.
    pub fn declare_function<'m>(
        &'m self,
        name: &str,
        ty: Type<'m>,
        attributes: &[(&str, Option<&str>)],
    ) -> Value<'m> {
        // SAFETY: the module is live, and the linkage is set on a function.
        unsafe {
            let known = LLVMGetNamedFunction(self.raw, c_string(name).as_ptr());
            if !known.is_null() {
                return Value::new(known);
            }
            let function = self.add_function(name, ty, attributes);
            LLVMSetLinkage(function.0, LLVMLinkage::LLVMExternalLinkage);
            function
        }
    }

    /// Makes a function an entry point.
    pub fn make_spirv_kernel<'a>(
        &self,
        function: Value,
        parameters: impl Iterator<Item = Parameter<'a>>,
    ) {
        // SAFETY: the value is checked to be a function, and each parameter is one of its own.
        unsafe {
            assert!(!LLVMIsAFunction(function.0).is_null());
            LLVMSetLinkage(function.0, LLVMLinkage::LLVMExternalLinkage);
            LLVMSetFunctionCallConv(function.0, LLVMCallConv::LLVMSPIRKERNELCallConv as u32);
            let numbered = (1..).zip(function.parameters());
            for ((number, parameter), Parameter { name, align, by_value }) in
                numbered.zip(parameters)
            {
                LLVMSetValueName2(parameter.0, name.as_ptr().cast(), name.len());
                if let Some(ty) = by_value {
                    let by_value =
                        LLVMCreateTypeAttribute(self.context, attribute_kind("byval"), ty.0);
                    LLVMAddAttributeAtIndex(function.0, number, by_value);
                }
                if let Some(align) = align {
                    LLVMSetParamAlignment(parameter.0, align);
                }
            }
        }
    }

    /// Attaches a list of numbers to a kernel, as metadata of the given kind.
    pub fn require(&self, kernel: Value, kind: &str, numbers: &[u32]) {
        // SAFETY: the value is checked to be a function, and each array has the length given.
        unsafe {
            assert!(!LLVMIsAFunction(kernel.0).is_null());
            let mut items: Vec<_> =
                numbers.iter().map(|&number| LLVMValueAsMetadata(self.i32(number).0)).collect();
            let node = LLVMMDNodeInContext2(self.context, items.as_mut_ptr(), items.len());
            let kind =
                LLVMGetMDKindIDInContext(self.context, kind.as_ptr().cast(), kind.len() as u32);
            LLVMGlobalSetMetadata(kernel.0, kind, node);
        }
    }

    /// Runs `spirv.cpp`, which may delete anything.
    pub fn prepare_for_spirv(&mut self) {
        // SAFETY: the module is live, and no handle survives the borrow.
        unsafe { cuprous_prepare_for_spirv(self.raw) }
    }
}
