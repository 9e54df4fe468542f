//! PTX instructions whose operands have been resolved.

use kernel_abi::LaunchFact;
use ptx_parser::Instruction;

use super::{Axis, Block, FunctionId, Register, Ty, VariableId};

#[derive(Clone, Debug)]
pub struct Source {
    pub guard: Option<Operand>,
    pub instruction: Instruction<Operand>,
}

/// An operand. Each `ty` is the type with which the instruction reads or writes it.
#[derive(Clone, Debug)]
pub enum Operand {
    /// Of the same width as `ty`, or wider. `offset` is added to what is read.
    Register {
        register: Register,
        offset: i64,
        ty: Ty,
    },
    /// A predicate register, negated.
    Not(Register),
    Constant {
        bits: u128,
        ty: Ty,
    },
    Special {
        special: Special,
        ty: Ty,
    },
    /// A variable's address in its own space; in a call, the variable itself.
    Variable {
        variable: VariableId,
        offset: i64,
        ty: Ty,
    },
    /// A variable's address, plus a register's value times `stride`.
    Indexed {
        array: Box<Operand>,
        index: Box<Operand>,
        stride: u64,
    },
    /// The operand of a video instruction. `picks` are the digits of its selector, as written.
    Selected {
        whole: Box<Operand>,
        negated: bool,
        /// The bits of each part: 32 if there is no selector.
        width: u32,
        picks: Vec<u32>,
    },
    Sink,
    /// The elements of a vector, or the arguments of a call.
    List(Vec<Operand>),
    /// Memory at the address that the inner operand gives.
    Memory(Box<Operand>),
    Targets(Vec<Block>),
    Callee(FunctionId),
}

impl Operand {
    /// A list's elements; any other operand is a list of one.
    pub fn elements(&self) -> &[Operand] {
        if let Operand::List(elements) = self { elements } else { std::slice::from_ref(self) }
    }
}

/// How much shared memory `%reserved_smem_offset_begin` stands for.
pub(crate) const RESERVED_SHARED_BYTES: u32 = 1024;

/// A special register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    ThreadId(Axis),
    BlockSize(Axis),
    BlockId(Axis),
    GridSize(Axis),
    LaneId,
    WarpId,
    WarpLimit,
    LaneMask(LaneMask),
    DynamicSharedBytes,
    /// The block's static and dynamic shared memory, in whole units of this many bytes.
    TotalSharedBytes(u32),
    /// The address so many bytes into the shared memory that CUDA's own headers use.
    ReservedShared(u32),
    Multiprocessor,
    Multiprocessors,
    Constant(u32),
    /// Without this many low bits.
    Launch(LaunchFact, u32),
    /// The cycle counter, without this many low bits.
    Clock(u32),
    /// The time in nanoseconds, without this many low bits.
    Timer(u32),
}

/// A set of lanes, by how their ids compare with the thread's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneMask {
    Eq,
    Lt,
    Le,
    Gt,
    Ge,
}
