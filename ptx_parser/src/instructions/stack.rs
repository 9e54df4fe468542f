//! The stack of local memory.

use ptx_parser_macros::instructions;

use crate::OperandType::Immediate;
use crate::Type;

instructions! {
    /// The stack of local memory.
    family Stack;

    /// Reads the stack pointer.
    Save {
        forms { "stacksave.ty(u32|u64) d" }
        modifiers { ty: Type }
        writes { d: ty }
    }

    /// Sets the stack pointer to a value that was saved.
    Restore {
        forms { "stackrestore.ty(u32|u64) a" }
        modifiers { ty: Type }
        reads { a: ty }
    }

    /// Takes memory from the stack until the function returns.
    Allocate {
        forms { "alloca.ty(u32|u64) d, size{, alignment}" }
        modifiers { ty: Type }
        writes { d: ty }
        reads { size: ty, alignment: Immediate }
    }
}
