//! A module with a context of its own: types, constants, globals and functions.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::null_mut;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMCallConv, LLVMDiagnosticSeverity, LLVMLinkage, LLVMVisibility};

use super::{Block, Type, Value, c_string, take_message};

pub struct Module {
    pub(super) context: LLVMContextRef,
    pub(super) raw: LLVMModuleRef,
    /// The errors that LLVM has reported. Boxed, since its handler keeps the address.
    errors: Box<RefCell<Vec<String>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    Internal,
    /// Visible to the loader, and never replaced by another definition.
    Protected,
    /// Defined elsewhere.
    External,
}

extern "C" fn record_error(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and the pointer given in `Module::new`.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            let errors = &*errors.cast::<RefCell<Vec<String>>>();
            errors.borrow_mut().push(take_message(LLVMGetDiagInfoDescription(diagnostic)));
        }
    }
}

macro_rules! simple_types {
    ($($name:ident($($argument:ident)?) = $make:ident;)+) => {$(
        pub fn $name(&self $(, $argument: u32)?) -> Type<'_> {
            // SAFETY: the context lives as long as `self`.
            Type::new(unsafe { $make(self.context $(, $argument)?) })
        }
    )+};
}

impl Module {
    pub fn new(name: &str) -> Self {
        let errors = Box::<RefCell<Vec<String>>>::default();
        // SAFETY: `errors` outlives the context, which `drop` disposes of first.
        unsafe {
            let context = LLVMContextCreate();
            LLVMContextSetDiagnosticHandler(
                context,
                Some(record_error),
                (&raw const *errors).cast_mut().cast(),
            );
            Self {
                context,
                raw: LLVMModuleCreateWithNameInContext(c_string(name).as_ptr(), context),
                errors,
            }
        }
    }

    simple_types! {
        void() = LLVMVoidTypeInContext;
        half() = LLVMHalfTypeInContext;
        bfloat() = LLVMBFloatTypeInContext;
        float() = LLVMFloatTypeInContext;
        double() = LLVMDoubleTypeInContext;
        int(bits) = LLVMIntTypeInContext;
        pointer(address_space) = LLVMPointerTypeInContext;
    }

    pub fn structure(&self, fields: &[Type]) -> Type<'_> {
        // SAFETY: the handles are valid, and the array has the length given.
        Type::new(unsafe {
            LLVMStructTypeInContext(self.context, Type::array(fields), fields.len() as u32, 0)
        })
    }

    /// An integer of `width` bits, in each of `lanes` lanes.
    pub fn constant(&self, width: u32, lanes: u32, bits: u128) -> Value<'_> {
        let words = [bits as u64, (bits >> 64) as u64];
        // SAFETY: the type is an integer, and both arrays have the lengths given.
        unsafe {
            let scalar =
                Value::new(LLVMConstIntOfArbitraryPrecision(self.int(width).0, 2, words.as_ptr()));
            match lanes {
                1 => scalar,
                _ => {
                    Value::new(LLVMConstVector(Value::array(&vec![scalar; lanes as usize]), lanes))
                }
            }
        }
    }

    pub fn i32(&self, value: u32) -> Value<'_> {
        self.constant(32, 1, value.into())
    }

    pub fn set_flag(&self, name: &str, value: u32) {
        let behaviour = llvm_sys::LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorError;
        // SAFETY: the name has the length given, and the constant belongs to this context.
        unsafe {
            let value = LLVMValueAsMetadata(self.i32(value).0);
            LLVMAddModuleFlag(self.raw, behaviour, name.as_ptr().cast(), name.len(), value);
        }
    }

    /// A variable whose contents LLVM may assume nothing about. With no `placeholder` it is only
    /// declared.
    pub fn add_global<'m>(
        &'m self,
        name: &str,
        (ty, address_space, align): (Type<'m>, u32, u64),
        linkage: Linkage,
        placeholder: Option<Value<'m>>,
        read_only: bool,
    ) -> Value<'m> {
        // SAFETY: the handles are valid, and each setter is given the global just made.
        unsafe {
            let global =
                LLVMAddGlobalInAddressSpace(self.raw, ty.0, c_string(name).as_ptr(), address_space);
            LLVMSetAlignment(global, align as u32);
            LLVMSetGlobalConstant(global, read_only.into());
            if let Some(placeholder) = placeholder {
                LLVMSetInitializer(global, placeholder.0);
                LLVMSetExternallyInitialized(global, 1);
            }
            set_linkage(global, linkage);
            Value::new(global)
        }
    }

    /// An internal function. An attribute with no value is one of LLVM's keywords.
    pub fn add_function<'m>(
        &'m self,
        name: &str,
        ty: Type<'m>,
        attributes: &[(&str, Option<&str>)],
    ) -> Value<'m> {
        // SAFETY: the handles are valid, and each string has the length given.
        unsafe {
            let function = LLVMAddFunction(self.raw, c_string(name).as_ptr(), ty.0);
            set_linkage(function, Linkage::Internal);
            for &(key, value) in attributes {
                let attribute = match value {
                    None => LLVMCreateEnumAttribute(self.context, attribute_kind(key), 0),
                    Some(value) => LLVMCreateStringAttribute(
                        self.context,
                        key.as_ptr().cast(),
                        key.len() as u32,
                        value.as_ptr().cast(),
                        value.len() as u32,
                    ),
                };
                LLVMAddAttributeAtIndex(function, llvm_sys::LLVMAttributeFunctionIndex, attribute);
            }
            Value::new(function)
        }
    }

    /// Makes a function an entry point, whose parameter, if it has one, points to its `arguments`:
    /// a block of this type and alignment.
    pub fn make_kernel(&self, function: Value, arguments: (Type, u64)) {
        let has_arguments = !function.parameters().is_empty();
        // SAFETY: the value is checked to be a function, and the parameter to exist.
        unsafe {
            assert!(!LLVMIsAFunction(function.0).is_null());
            set_linkage(function.0, Linkage::Protected);
            LLVMSetFunctionCallConv(function.0, LLVMCallConv::LLVMAMDGPUKERNELCallConv as u32);
            if has_arguments {
                let by_reference =
                    LLVMCreateTypeAttribute(self.context, attribute_kind("byref"), arguments.0.0);
                LLVMAddAttributeAtIndex(function.0, 1, by_reference);
                LLVMSetParamAlignment(LLVMGetParam(function.0, 0), arguments.1 as u32);
            }
        }
    }

    pub fn add_block<'m>(&'m self, function: Value<'m>) -> Block<'m> {
        // SAFETY: the value is checked to be a function.
        unsafe {
            assert!(!LLVMIsAFunction(function.0).is_null());
            Block::new(LLVMAppendBasicBlockInContext(self.context, function.0, c"".as_ptr()))
        }
    }

    /// Attaches a list of constants to an instruction, as metadata of the given kind.
    pub fn annotate(&self, instruction: Value, kind: &str, constants: &[Value]) {
        // SAFETY: the value is checked to be an instruction, and each array has the length given.
        unsafe {
            assert!(!LLVMIsAInstruction(instruction.0).is_null());
            let mut items: Vec<_> =
                constants.iter().map(|constant| LLVMValueAsMetadata(constant.0)).collect();
            let node = LLVMMDNodeInContext2(self.context, items.as_mut_ptr(), items.len());
            let kind =
                LLVMGetMDKindIDInContext(self.context, kind.as_ptr().cast(), kind.len() as u32);
            LLVMSetMetadata(instruction.0, kind, LLVMMetadataAsValue(self.context, node));
        }
    }

    /// Says that a call returns, and touches no memory.
    pub(super) fn mark_pure(&self, call: Value) {
        // SAFETY: the value is checked to be a call. The value 0 of `memory` means none.
        unsafe {
            assert!(!LLVMIsACallInst(call.0).is_null());
            for name in ["memory", "nounwind", "willreturn"] {
                let attribute = LLVMCreateEnumAttribute(self.context, attribute_kind(name), 0);
                LLVMAddCallSiteAttribute(call.0, llvm_sys::LLVMAttributeFunctionIndex, attribute);
            }
        }
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut message = null_mut();
        // SAFETY: LLVM always allocates the message.
        unsafe {
            let failed = LLVMVerifyModule(
                self.raw,
                LLVMVerifierFailureAction::LLVMReturnStatusAction,
                &mut message,
            );
            let message = take_message(message);
            if failed == 0 { Ok(()) } else { Err(message) }
        }
    }

    /// Takes out what [`super::Builder::set_place`] has added, which is noise in a listing.
    pub fn forget_places(&self) {
        // SAFETY: the module is live, and no handle refers to debug information.
        unsafe { llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.raw) };
    }

    pub fn text(&self) -> String {
        // SAFETY: the module is live, and the caller owns the string that LLVM returns.
        unsafe { take_message(LLVMPrintModuleToString(self.raw)) }
    }

    /// What LLVM has reported as errors while it worked on the module.
    pub fn take_errors(&self) -> Vec<String> {
        self.errors.take()
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: both are owned here, and no handle outlives its borrow of `self`.
        unsafe {
            LLVMDisposeModule(self.raw);
            LLVMContextDispose(self.context);
        }
    }
}

pub(super) fn attribute_kind(name: &str) -> u32 {
    // SAFETY: the name has the length given.
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    assert_ne!(kind, 0, "LLVM has no attribute `{name}`");
    kind
}

/// # Safety
/// `global` must be a live function or global variable.
unsafe fn set_linkage(global: LLVMValueRef, linkage: Linkage) {
    let is_internal = linkage == Linkage::Internal;
    // SAFETY: the contract above.
    unsafe {
        LLVMSetLinkage(
            global,
            if is_internal {
                LLVMLinkage::LLVMInternalLinkage
            } else {
                LLVMLinkage::LLVMExternalLinkage
            },
        );
        if linkage == Linkage::Protected {
            LLVMSetVisibility(global, LLVMVisibility::LLVMProtectedVisibility);
        }
    }
}
