//! Owning wrappers over LLVM's C interface: the only code that uses `llvm-sys` or `unsafe`.
//!
//! A [`Module`] owns all that is made from it, and handles borrow it, so none can dangle. As in
//! LLVM itself, operands of the wrong type make a module that fails verification; `ptx_ir`'s
//! verifier rules them out beforehand.

mod builder;
mod module;
mod session;
pub mod spirv;
mod value;

use std::ffi::{CStr, CString, c_char};

pub use builder::{Builder, Order};
pub use llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as AtomicOp,
    LLVMIntPredicate as IntPredicate, LLVMOpcode as Opcode, LLVMRealPredicate as RealPredicate,
};
pub use module::{Linkage, Module};
pub use session::{FileKind, Session};
pub use value::{Block, Type, Value};

fn c_string(text: &str) -> CString {
    CString::new(text).expect("names, options and paths hold no NUL")
}

/// # Safety
/// `message` must be a string that was allocated with `malloc`, and is not used again.
unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: the contract above; `LLVMDisposeMessage` is `free`.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        llvm_sys::core::LLVMDisposeMessage(message);
        text
    }
}
