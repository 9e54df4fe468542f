//! Why a dispatch stopped, and where.

use std::fmt;

/// What an instruction tried to do to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Atomic,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Atomic => "atomic update",
        })
    }
}

/// The rule that a kernel broke.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FaultKind {
    #[error("{access} of {size} bytes at {address:#x} is outside every allocation{}", past(*.address, *.below))]
    OutOfBounds {
        access: Access,
        address: u64,
        size: u32,
        /// The start and size of the nearest allocation below.
        below: Option<(u64, u64)>,
    },
    #[error("{access} of {size} bytes at {address:#x} is in read-only memory")]
    ReadOnly { access: Access, address: u64, size: u32 },
    #[error("{access} of {size} bytes at {address:#x} is misaligned")]
    Misaligned { access: Access, address: u64, size: u32 },
    #[error(
        "{access} of {size} bytes at offset {offset:#x} is outside the block's {limit} bytes of shared memory (LDS)"
    )]
    LdsOutOfBounds { access: Access, offset: u32, size: u32, limit: u32 },
    #[error(
        "{access} of {size} bytes at offset {offset:#x} is outside the thread's {limit} bytes of stack (scratch); deep recursion needs a higher stack limit, such as `cudaLimitStackSize`"
    )]
    ScratchOutOfBounds { access: Access, offset: u32, size: u32, limit: u32 },
    #[error(
        "native floating-point atomic at {address:#x} is in fine-grained memory, where hardware may ignore it"
    )]
    FineGrainedFloatAtomic { address: u64 },
    #[error(
        "scalar load at {address:#x} reads data that this wave stored, but the scalar cache does not see vector stores"
    )]
    StaleScalarLoad { address: u64 },
    #[error("{register} is used before an s_waitcnt covers the load that writes it")]
    MissingWait { register: String },
    #[error("v{register} is beyond the kernel's {allocated} vector registers")]
    VgprOutOfRange { register: u32, allocated: u32 },
    #[error("a{register} is beyond the kernel's {allocated} accumulation registers")]
    AgprOutOfRange { register: u32, allocated: u32 },
    #[error("scratch is reached through {0}, which does not point at the wave's own")]
    ScratchNotSetUp(&'static str),
    #[error("s_barrier_signal and s_barrier_wait do not alternate")]
    UnpairedBarrier,
    #[error(
        "lane {lane} of v{register} differs from lane {}, but WMMA needs lanes 16 to 31 of matrix {matrix} to repeat lanes 0 to 15",
        lane - 16
    )]
    MatrixNotRepeated { matrix: char, register: u32, lane: usize },
    #[error("only {lanes} of a warp's 32 lanes reach a matrix product, which needs them all")]
    MatrixLacksLanes { lanes: u32 },
    #[error(
        "WMMA multiplies v{register}, which the WMMA before it writes, with no vector instruction between them"
    )]
    MatrixHazard { register: u32 },
    #[error(
        "WMMA writes v{register}, which is part of its matrix A or B, or another part of its matrix C"
    )]
    MatrixOverlap { register: u32 },
    #[error(
        "a matrix product runs with no active lane, where hardware would write all the lanes of its result"
    )]
    MatrixWithoutLanes,
    #[error("{0} is not supported by the software GPU")]
    Unsupported(String),
    #[error("control reaches {target:#x}, which is not an instruction of this code object")]
    BadJump { target: u64 },
    #[error("the kernel raised trap {id}")]
    Trap { id: u16 },
    #[error(
        "the kernel hangs: its waves repeat the same steps and nothing changes that they wait for"
    )]
    Hang,
    #[error("the kernel seems to hang: one wave has executed {instructions} instructions")]
    Runaway { instructions: u64 },
}

fn past(address: u64, below: Option<(u64, u64)>) -> String {
    const NEARBY: u64 = 1 << 20;
    match below {
        Some((start, len)) if address - start < len + NEARBY => {
            format!(" (offset {} of the {len} bytes at {start:#x})", address - start)
        }
        _ => String::new(),
    }
}

/// The thread and instruction at which a fault arose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub block: [u32; 3],
    /// The thread at fault, or the wave's first if the fault is the whole wave's.
    pub thread: [u32; 3],
    /// The instruction's device address.
    pub pc: u64,
    /// The instruction in LLVM's syntax.
    pub instruction: String,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { block: [bx, by, bz], thread: [x, y, z], pc, instruction } = self;
        write!(f, "block ({bx},{by},{bz}), thread ({x},{y},{z}), pc {pc:#x}: {instruction}")
    }
}

/// A dispatch that could not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}; at {location}")]
pub struct Fault {
    pub kind: FaultKind,
    pub location: Box<Location>,
}
