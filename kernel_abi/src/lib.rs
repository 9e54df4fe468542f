//! What the translator and the driver agree on: the request to compile a kernel, and all that
//! the driver must know to load and launch the result.

#![forbid(unsafe_code)]

mod capability;
pub mod heap;
pub mod image;
pub mod output;
mod variant;

pub use capability::{Capability, UnknownCapability};

use serde::{Deserialize, Serialize};
pub use variant::{
    MatrixPath, RESIDENT_SHARED_BYTES, Setting, SharedOverflow, UnknownSetting, Variant,
};

/// The compute capability that devices report, as 86 for 8.6. It also picks among the PTX modules
/// of a fat binary.
pub const DEFAULT_COMPUTE_CAPABILITY: u32 = 86;

/// One kernel to translate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompileRequest {
    /// What diagnostics call the source.
    pub source_name: String,
    /// A PTX module that holds the kernel and all that it reaches.
    pub ptx: String,
    pub kernel: String,
    /// The processor, as LLVM names it: `gfx1100`. [`Variant::target`] may add to that.
    pub target: String,
}

/// Why there is no code for a kernel. The text is ready to show, and begins `error:`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum CompileError {
    /// The PTX is malformed, or uses something that cuprous does not translate.
    #[error("{0}")]
    Refused(String),
    /// cuprous cannot generate code for the processor.
    #[error("{0}")]
    UnsupportedTarget(String),
    /// A fault in cuprous or in LLVM.
    #[error("{0}")]
    Internal(String),
}

/// A code object that holds one kernel, under the kernel's PTX name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompiledKernel {
    #[serde(with = "serde_bytes")]
    pub code_object: Vec<u8>,
    pub signature: Signature,
    /// Static shared memory of a block, with the translator's own and any padding before the
    /// dynamic part.
    pub shared_bytes: u32,
    /// The fixed part of a thread's stack.
    pub local_bytes: u32,
    /// Whether the stack grows beyond that by an amount that the compiler cannot bound.
    pub has_dynamic_stack: bool,
    pub address_table: Option<AddressTable>,
}

/// How a kernel may be launched.
///
/// The code object declares one argument, a block of `argument_bytes` bytes laid out as CUDA
/// lays out parameters, or no argument when that size is 0. The [`LaunchFact`]s, if the
/// kernel wants any, extend that block.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    /// The end of the last parameter.
    pub argument_bytes: u32,
    /// From `.maxntid` or `.reqntid`, else 1,024. A larger block is undefined behaviour.
    pub max_threads_per_block: u32,
    /// From `.reqntid`. Any other block shape is undefined behaviour.
    pub required_block: Option<[u32; 3]>,
    /// The static shared memory that the PTX declares, which is all that a program knows of.
    pub declared_shared_bytes: u32,
    pub wants_launch_facts: bool,
    pub has_matrices: bool,
}

impl Signature {
    /// The size of the code object's one argument.
    pub fn block_bytes(&self) -> u32 {
        match self.wants_launch_facts {
            true => self.argument_bytes.next_multiple_of(8) + LaunchFact::ALL_BYTES,
            false => self.argument_bytes,
        }
    }
}

/// What only the driver knows of a launch. Each takes 8 bytes, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaunchFact {
    /// Differs from every other launch's.
    Number,
    /// The address at which the blocks of a cooperative launch meet, or 0 in any other.
    Workspace,
    /// Where the first block keeps the shared memory that does not fit the GPU. The others follow.
    Overflow,
    /// How much that is for each block.
    OverflowBytes,
}

impl LaunchFact {
    pub const ALL_BYTES: u32 = 32;
    /// Of each block's overflow, so that no two share a cache line.
    pub const OVERFLOW_ALIGN: u32 = 128;
}

/// Where one kernel parameter lies in the argument block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    pub offset: u32,
    pub size: u32,
}

/// Device addresses that the driver writes into a copy of the code object before loading it,
/// since HIP links nothing across code objects.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AddressTable {
    /// The position in the code object's bytes of the first slot.
    pub file_offset: usize,
    /// Each takes 8 bytes, little-endian.
    pub slots: Vec<Slot>,
}

/// What one address in the table points to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Slot {
    /// The module's `.global` or `.const` variable of this name.
    Variable(String),
    /// The context's status word: a `u32` that is 0 until a kernel stores a [`Stop`] in it.
    Status,
    Service(Service),
    /// No address, but the number of the device's multiprocessors.
    Multiprocessors,
    /// No address, but the period of the device's steady counter, in units of 2⁻³² ns.
    Tick,
}

/// Memory that a context has only once a kernel needs it. A slot points to its control block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Service {
    Output,
    Heap,
}

/// Why a kernel ended its launch early. A real trap would kill the process, so a kernel stores
/// one of these in the status word and ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Stop {
    /// PTX's `trap`.
    Trap = 1,
    /// The lanes of one warp tried to meet at different `.sync` instructions.
    SplitWarp = 2,
    Deadlock = 3,
    Assertion = 4,
    WildCall = 5,
    WildFree = 6,
    OutsideSurface = 7,
    Anisotropic = 8,
}

impl Stop {
    pub fn from_status(word: u32) -> Option<Self> {
        use Stop::*;
        let all =
            [Trap, SplitWarp, Deadlock, Assertion, WildCall, WildFree, OutsideSurface, Anisotropic];
        all.into_iter().find(|stop| *stop as u32 == word)
    }

    /// The cause, for the user.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Trap => "a kernel executed `trap` or `brkpt`",
            Self::SplitWarp => {
                "lanes of one warp wait for each other at different `.sync` instructions or in \
                 different turns of a loop, where cuprous did not expect it: in a recursive \
                 function, or after a branch on the row or on a number such as `threadIdx.x / 32`; \
                 a block whose width is a multiple of 32 may cure it"
            }
            Self::Deadlock => {
                "a kernel would hang: every lane of a warp waits at a `.sync` instruction or a \
                 barrier for lanes that wait at another kind, or with another mask"
            }
            Self::Assertion => "an assertion failed in a kernel",
            Self::WildCall => {
                "a kernel called through a pointer that is no function of its module with those \
                 parameters"
            }
            Self::WildFree => {
                "a kernel freed memory that `malloc` had not given it, or freed it twice"
            }
            Self::OutsideSurface => {
                "a kernel reached outside a surface, with the boundary mode that traps; note that \
                 `x` counts bytes"
            }
            Self::Anisotropic => {
                "cuprous does not support anisotropic filtering yet: a kernel gave gradients to a \
                 texture whose `maxAnisotropy` is above 1"
            }
        }
    }
}
