//! The shape of a random program.
//!
//! Any number is valid in any field: it is taken modulo how many there are to choose from, so that
//! a shrunk program is still a program. No thread reads what another may be writing.

use std::ops::Range;

use crate::reference::warp::Shuffle;
use crate::types::{B16, B32, B64, PRED, Type};

/// The registers that each function has.
pub const REGISTERS: [Type; 10] = [B32, B32, B32, B32, B64, B64, B16, B16, PRED, PRED];

/// The layout of global memory, in words.
pub const UNIFORM_WORD: usize = 0;
pub const TALLIES: Range<usize> = 1..4;
/// Two words for each thread, from which its registers start.
pub const ARGUMENTS: usize = 4;
/// Four words for each thread.
pub const CELLS: usize = 256;
pub const CELL_BYTES: usize = 16;

/// What replaces a NaN, whose bits the manual leaves open.
pub const NAN_SUBSTITUTE: u64 = 0x3fc0_3fc0_3fc0_3fc0;

/// One of the registers of whichever size is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Register(pub usize);

impl Register {
    /// Its place in [`REGISTERS`].
    pub fn of(self, ty: Type) -> usize {
        let fitting = (0..REGISTERS.len()).filter(|&place| REGISTERS[place].bits() == ty.bits());
        fitting.cycle().nth(self.0).expect("there are registers of every size")
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Register(Register),
    Constant(u64),
}

/// A word on which control flow depends.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// The same in all threads, but not known to the compiler.
    Uniform,
    ThreadIndex,
    Register(Register),
}

#[derive(Clone, Copy, Debug)]
pub enum Condition {
    Predicate { register: Register, negated: bool },
    Bit(Source, u32),
}

#[derive(Clone, Copy, Debug)]
pub enum Turns {
    Constant(u32),
    /// The two low bits.
    Of(Source),
}

/// Where a thread has a cell of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Shared,
    Local,
}

#[derive(Clone, Copy, Debug)]
pub enum Cell {
    In(Space),
    /// Through a generic address: the first if the condition holds.
    Either(Condition, [Space; 2]),
}

/// An element of a cell.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub cell: Cell,
    pub ty: Type,
    /// Its offset is this, less the bits that would misalign it or leave the cell.
    pub offset: Source,
}

impl Access {
    pub fn offset_mask(self) -> u32 {
        CELL_BYTES as u32 - self.ty.bytes()
    }

    pub fn register_type(self) -> Type {
        if self.ty.bits() == 64 { B64 } else { B32 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub result: Register,
    pub arguments: [Register; 2],
}

/// What a thread does without regard to others.
#[derive(Clone, Debug)]
pub enum Statement {
    /// Folds a register into the function's trace, which nothing overwrites.
    Observe(Register),
    Compute {
        /// The group and the member, in `operations`.
        operation: (usize, usize),
        guard: Option<Condition>,
        result: Register,
        operands: [Operand; 4],
        observed: bool,
    },
    Load(Register, Access),
    Store(Access, Register),
    /// Adds to a word that all threads add to.
    Tally(usize, Register),
    /// To the end of the region, or to the end of an enclosing loop or of its turn.
    Jump(Condition, usize),
    /// Ends the thread if the low bits of the source have this value.
    Exit(Source, u32),
    /// Calls a helper; with a condition, through a pointer to the next one where that holds.
    Call(usize, Option<Condition>, Call),
    If(Condition, [Vec<Statement>; 2]),
    /// If it is tested at the bottom, it has one turn more.
    Loop {
        turns: Turns,
        tested_at_the_bottom: bool,
        /// Its end seems to depend on a volatile read, so that lanes must take turns in it.
        polls: bool,
        body: Vec<Statement>,
    },
    /// Each arm says whether it falls through to the next.
    Switch(Source, Vec<(Vec<Statement>, bool)>),
}

pub const EXIT_MASK: u32 = 15;

#[derive(Clone, Copy, Debug)]
pub enum Collective {
    Ballot,
    /// By its place in `VOTES`.
    Vote(usize),
    Match,
    Sum,
    SignedMinimum,
    /// A lane whose source takes no part keeps its own value.
    Shuffle(Shuffle, Operand),
}

/// One side of a [`Step::Meet`].
#[derive(Clone, Debug)]
pub struct Arm {
    pub before: Vec<Statement>,
    pub result: Register,
    pub operand: Register,
    pub after: Vec<Statement>,
}

/// What lanes do while they keep a mask of those that go the same way.
#[derive(Clone, Debug)]
pub enum Step {
    /// A region, which no jump leaves.
    Alone(Vec<Statement>),
    Warp {
        operation: Collective,
        result: Register,
        operand: Register,
    },
    /// Calls the team's function. Within that function, does nothing.
    Call(Call),
    /// A branch with the same collective operation in both arms.
    Meet(Condition, Collective, [Arm; 2]),
    If(Condition, [Vec<Step>; 2]),
    Loop(Turns, Vec<Step>),
}

/// Between barriers, each thread gets the word of the thread so many places on.
#[derive(Clone, Copy, Debug)]
pub struct Exchange {
    pub register: Register,
    pub distance: u32,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub phases: Vec<(Vec<Step>, Option<Exchange>)>,
    pub team_function: Vec<Step>,
    /// Each may call those before it.
    pub helpers: [Vec<Statement>; 2],
    pub threads: u32,
    /// Decides the contents of memory.
    pub data: u64,
}
