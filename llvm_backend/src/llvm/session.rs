//! What uses LLVM's process-wide state: optimising, generating code and linking.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, PoisonError};

use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMMemoryBufferRef, LLVMModuleRef};
use llvm_sys::target::*;
use llvm_sys::target_machine::*;

use super::{Module, c_string, take_message};

pub use llvm_sys::target_machine::LLVMCodeGenFileType as FileKind;

const TRIPLE: &CStr = c"amdgcn-amd-amdhsa";

const OPTIONS: [&CStr; 4] = [
    c"cuprous",
    // It would merge the float additions of a wave's lanes into one, and so round once where PTX
    // rounds for each lane.
    c"-amdgpu-atomic-optimizer-strategy=None",
    // An access that stands for several keeps the place of one of them.
    c"-pick-merged-source-locations",
    // It would take shared memory that the launch may be going to ask for.
    c"-disable-promote-alloca-to-lds",
];

unsafe extern "C" {
    fn cuprous_link(arguments: *const *const c_char, count: usize) -> *mut c_char;
    fn cuprous_optimise(
        machine: LLVMTargetMachineRef,
        module: LLVMModuleRef,
        pipeline: *const c_char,
    ) -> *mut c_char;
    fn cuprous_generate(
        machine: LLVMTargetMachineRef,
        module: LLVMModuleRef,
        kind: FileKind,
        message: *mut *mut c_char,
    ) -> LLVMMemoryBufferRef;
}

/// The right to use LLVM's options and LLD, which one thread has at a time.
pub struct Session(MutexGuard<'static, State>);

struct State {
    /// LLD puts every option back to its default.
    options_are_set: bool,
}

impl Session {
    pub fn start() -> Self {
        static STATE: Mutex<State> = Mutex::new(State { options_are_set: false });
        Self(STATE.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn machine(&mut self, processor: &str, features: &str) -> Result<Machine<'_>, String> {
        // SAFETY: the session's lock covers the global state, initialising twice is harmless, and
        // each string outlives its call.
        unsafe {
            if !std::mem::replace(&mut self.0.options_are_set, true) {
                LLVMInitializeAMDGPUTargetInfo();
                LLVMInitializeAMDGPUTarget();
                LLVMInitializeAMDGPUTargetMC();
                LLVMInitializeAMDGPUAsmPrinter();
                LLVMInitializeAMDGPUAsmParser();
                let options = OPTIONS.map(CStr::as_ptr);
                llvm_sys::support::LLVMParseCommandLineOptions(
                    options.len() as i32,
                    options.as_ptr(),
                    c"".as_ptr(),
                );
            }
        }
        self.machine_for(
            TRIPLE,
            (processor, features),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
        )
    }

    /// The triple's target must have been initialised.
    pub(super) fn machine_for(
        &self,
        triple: &CStr,
        (processor, features): (&str, &str),
        level: LLVMCodeGenOptLevel,
    ) -> Result<Machine<'_>, String> {
        let (mut target, mut message) = (null_mut(), null_mut());
        // SAFETY: the lock is held, and each string outlives its call.
        unsafe {
            if LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(take_message(message));
            }
            let raw = LLVMCreateTargetMachine(
                target,
                triple.as_ptr(),
                c_string(processor).as_ptr(),
                c_string(features).as_ptr(),
                level,
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelDefault,
            );
            Ok(Machine { raw, _session: self })
        }
    }

    /// Runs `ld.lld` with these arguments.
    pub fn link(&mut self, arguments: &[&std::ffi::OsStr]) -> Result<(), String> {
        let owned =
            arguments.iter().map(|argument| std::ffi::CString::new(argument.as_encoded_bytes()));
        let owned: Vec<_> = owned.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
        let pointers: Vec<_> =
            [c"ld.lld".as_ptr()].into_iter().chain(owned.iter().map(|a| a.as_ptr())).collect();
        self.0.options_are_set = false;
        // SAFETY: the lock is held, the array has the length given, and a message is ours to free.
        unsafe {
            let message = cuprous_link(pointers.as_ptr(), pointers.len());
            if message.is_null() { Ok(()) } else { Err(take_message(message)) }
        }
    }
}

/// A code generator for one processor.
pub struct Machine<'s> {
    pub(super) raw: LLVMTargetMachineRef,
    _session: &'s Session,
}

impl Machine<'_> {
    pub fn new_module(&self, name: &str) -> Module {
        let module = Module::new(name);
        // SAFETY: the machine and the module are live, and the module copies the layout.
        unsafe {
            let triple = take_message(LLVMGetTargetMachineTriple(self.raw));
            LLVMSetTarget(module.raw, c_string(&triple).as_ptr());
            let layout = LLVMCreateTargetDataLayout(self.raw);
            LLVMSetModuleDataLayout(module.raw, layout);
            LLVMDisposeTargetData(layout);
        }
        module
    }

    /// Runs a pipeline, written as for `opt -passes` and with the passes that `optimise.cpp` adds.
    /// It may delete anything, so no handle survives.
    pub fn optimize(&self, module: &mut Module, pipeline: &str) -> Result<(), String> {
        // SAFETY: the machine and the module are live, and a message is ours to free.
        unsafe {
            let message = cuprous_optimise(self.raw, module.raw, c_string(pipeline).as_ptr());
            if message.is_null() { Ok(()) } else { Err(take_message(message)) }
        }
    }

    /// Runs the code generator, as `codegen.cpp` sets it up.
    pub fn generate(&self, module: &mut Module, kind: FileKind) -> Result<Vec<u8>, String> {
        let mut message = null_mut();
        // SAFETY: the machine and the module are live. Either the buffer or the message is set, and
        // it is freed.
        unsafe {
            let buffer = cuprous_generate(self.raw, module.raw, kind, &mut message);
            if buffer.is_null() {
                return Err(take_message(message));
            }
            Ok(take_buffer(buffer))
        }
    }
}

/// # Safety
/// `buffer` must be live, and is not used again.
pub(super) unsafe fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    // SAFETY: the contract above.
    unsafe {
        let start = LLVMGetBufferStart(buffer).cast::<u8>();
        let bytes = std::slice::from_raw_parts(start, LLVMGetBufferSize(buffer)).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        // SAFETY: the machine is owned here.
        unsafe { LLVMDisposeTargetMachine(self.raw) }
    }
}
