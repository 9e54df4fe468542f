//! Handles to what a module owns.

use std::marker::PhantomData;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::Module;

macro_rules! handles {
    ($($name:ident($raw:ty);)+) => {$(
        /// Has the layout of LLVM's pointer, so a slice of these is an array that LLVM can read.
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name<'m>(pub(super) $raw, PhantomData<&'m Module>);

        impl $name<'_> {
            pub(super) fn new(raw: $raw) -> Self {
                Self(raw, PhantomData)
            }

            /// LLVM takes arrays as mutable pointers, but only reads them.
            pub(super) fn array(handles: &[Self]) -> *mut $raw {
                handles.as_ptr().cast_mut().cast()
            }
        }
    )+};
}

handles! {
    Type(LLVMTypeRef);
    Value(LLVMValueRef);
    Block(LLVMBasicBlockRef);
}

impl<'m> Type<'m> {
    pub fn is(self, other: Self) -> bool {
        self.0 == other.0
    }

    pub fn vector(self, lanes: u32) -> Self {
        // SAFETY: a handle is valid while its module lives.
        Self::new(unsafe { LLVMVectorType(self.0, lanes) })
    }

    pub fn repeated(self, length: u64) -> Self {
        // SAFETY: a handle is valid while its module lives.
        Self::new(unsafe { LLVMArrayType2(self.0, length) })
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Self]) -> Self {
        // SAFETY: the handles are valid, and the array has the length given.
        Self::new(unsafe {
            LLVMFunctionType(self.0, Self::array(parameters), parameters.len() as u32, 0)
        })
    }

    pub fn zero(self) -> Value<'m> {
        // SAFETY: a handle is valid while its module lives.
        Value::new(unsafe { LLVMConstNull(self.0) })
    }

    pub fn poison(self) -> Value<'m> {
        // SAFETY: a handle is valid while its module lives.
        Value::new(unsafe { LLVMGetPoison(self.0) })
    }
}

impl<'m> Value<'m> {
    pub fn ty(self) -> Type<'m> {
        // SAFETY: a handle is valid while its module lives.
        Type::new(unsafe { LLVMTypeOf(self.0) })
    }

    /// A function's parameters. Any other value has none.
    pub fn parameters(self) -> Vec<Self> {
        // SAFETY: the value is checked to be a function, and each index is below its count.
        unsafe {
            let count = if LLVMIsAFunction(self.0).is_null() { 0 } else { LLVMCountParams(self.0) };
            (0..count).map(|index| Self::new(LLVMGetParam(self.0, index))).collect()
        }
    }

    pub fn add_incoming(self, values: &[Self], blocks: &[Block<'m>]) {
        assert_eq!(values.len(), blocks.len());
        // SAFETY: the value is checked to be a phi, and both arrays have the length given.
        unsafe {
            assert!(!LLVMIsAPHINode(self.0).is_null());
            LLVMAddIncoming(self.0, Self::array(values), Block::array(blocks), values.len() as u32);
        }
    }

    /// Lets a floating-point instruction fuse with its neighbour. A folded constant is left alone.
    pub fn allow_contraction(self) {
        // SAFETY: the flag is set only on a value that can have it.
        unsafe {
            if LLVMCanValueUseFastMathFlags(self.0) != 0 {
                LLVMSetFastMathFlags(self.0, llvm_sys::LLVMFastMathAllowContract);
            }
        }
    }
}
