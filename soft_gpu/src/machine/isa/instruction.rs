//! A decoded instruction.

use super::{Action, Operand, Operation, RegisterRange, Trait};
use crate::machine::pending::Queue;
use crate::machine::{Class, Processor};

/// An encoding: a layout of bit fields with a range of opcodes of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Format {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vopd,
    Ds,
    Flat,
    Scratch,
    Global,
    Mubuf,
}

/// How an opcode's operands depart from the usual ones of its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Usual,
    /// The destination is also the last source.
    Accumulate,
    /// The source at this position is the word after the instruction.
    LiteralAt(usize),
    /// The first source is a number, where the format usually has a register.
    ImmediateFirst,
    /// The second source is.
    ImmediateSecond,
    /// The source is modelled only as an inline constant.
    InlineOnly,
    /// The last source is VCC, with no field to say so.
    ImplicitVcc,
    /// The comparison writes EXEC.
    WritesExec,
    /// The comparison writes EXEC as well as its destination.
    AlsoWritesExec,
    /// The vector instruction's destination is a scalar register.
    ScalarResult,
    /// `op_sel` says what inactive source lanes give.
    Permute,
    /// The 16-bit operation is applied to both halves.
    Packed,
    /// As `Packed` and `Accumulate` together.
    PackedAccumulate,
    /// The 32-bit operation is applied to both registers of a pair.
    PackedWords,
    /// The result's words are one of the first source's and one of the second's.
    PickedWords,
    /// Whether the destination is an accumulation register, and whether the source is.
    Agprs {
        result: bool,
        source: bool,
    },
    /// Each source is f32 or f16 as `op_sel_hi` says. A 16-bit result goes to the half named here.
    Mixed {
        high: bool,
    },
    /// `neg_lo` says which sources are signed.
    SignSelect,
    /// The operands are matrices, of several registers each.
    Matrix,
    /// Which bits of the wait's number hold each count of [`Instruction::wait_counts`].
    Counts([u16; 4]),
    /// The LDS atomic returns the old value.
    Returns,
    /// The LDS instruction has two addresses, whose offsets count this many elements.
    TwoAddresses {
        stride: u8,
    },
}

/// One entry of a family's opcode tables.
pub struct Opcode {
    pub mnemonic: String,
    pub form: Form,
    pub operation: &'static Operation,
    /// It exists in a 32-bit encoding as well as in VOP3.
    pub has_two_sizes: bool,
    /// A 16-bit result clears the upper half of its register.
    pub clears_upper_half: bool,
}

/// Which lane each lane takes its first source from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DppPattern {
    /// Two bits for each lane of a group of four.
    Quad(u8),
    /// Three bits for each lane of a group of eight.
    Octet(u32),
    ShiftLeft(u8),
    ShiftRight(u8),
    RotateRight(u8),
    Mirror,
    HalfMirror,
    Share(u8),
    Xor(u8),
    /// These move the whole wave by one lane.
    WaveShiftLeft,
    WaveRotateLeft,
    WaveShiftRight,
    WaveRotateRight,
    /// The last lane of each row goes to all of the next row.
    Broadcast15,
    /// Lane 31 goes to all the lanes above it.
    Broadcast31,
}

/// The data-parallel modifier, which moves the first source between lanes.
#[derive(Clone, Copy, Debug)]
pub struct Dpp {
    pub pattern: DppPattern,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// A lane with no valid source reads zero, where otherwise it would be left unwritten.
    pub bound_control: bool,
    pub fetch_inactive: bool,
}

/// The bits of a register that SDWA picks.
#[derive(Clone, Copy, Debug)]
pub struct Select {
    pub shift: u8,
    pub bits: u8,
    pub sign_extends: bool,
}

/// What becomes of the destination's bits that SDWA does not pick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unused {
    Cleared,
    SignExtended,
    Kept,
}

/// The sub-dword modifier, which makes operands of bytes and halves.
#[derive(Clone, Copy, Debug)]
pub struct Sdwa {
    pub sources: [Select; 2],
    pub result: Select,
    pub unused: Unused,
}

/// An operation that reads its sources before the first one's result is written.
#[derive(Clone)]
pub enum Second {
    DualIssue(Box<Instruction>),
    UpperHalf(Box<Instruction>),
}

impl Second {
    #[inline(always)]
    pub fn instruction(&self) -> &Instruction {
        let (Self::DualIssue(instruction) | Self::UpperHalf(instruction)) = self;
        instruction
    }
}

/// A memory instruction's sources are the vector address, two data operands and the scalar base.
/// A scalar load has its scalar offset first. A buffer instruction's last two are its scalar offset
/// and its descriptor.
#[derive(Clone)]
pub struct Instruction {
    pub action: Action,
    pub second: Option<Second>,
    pub class: Class,
    pub result: Operand,
    pub mask_result: Operand,
    pub sources: [Operand; 4],
    /// A memory instruction's offset in bytes, and that of an LDS instruction's second address.
    pub offsets: [i32; 2],
    /// The bits that must be zero in each address of a memory instruction.
    pub alignment_mask: u8,
    /// The cache policy, as bits for `dlc` or `sc1`, `glc` or `sc0`, and `slc` or `nt`. gfx12 has
    /// two bits of scope, and the temporal hint above them.
    pub cache_policy: u8,
    pub parameter: u8,
    pub clamp: bool,
    /// The output modifier: nothing, times 2, times 4 or halved.
    pub omod: u8,
    pub dpp: Option<Dpp>,
    pub sdwa: Option<Sdwa>,
    /// MFMA's `cbsz`, `abid` and `blgp`, which repeat parts of A and of B.
    pub broadcasts: [u8; 3],
    pub processor: Processor,
    pub opcode: &'static Opcode,
    pub format: Format,
    /// The address of the next instruction.
    pub end: u64,
}

impl Instruction {
    pub fn new(processor: Processor, format: Format, opcode: &'static Opcode) -> Self {
        let is_vector = opcode.operation.class == Class::VectorAlu;
        let class = match format {
            Format::Flat => Class::Flat,
            Format::Scratch => Class::Scratch,
            Format::Ds => Class::Lds,
            Format::Sop1 | Format::Sop2 | Format::Sopc if is_vector => Class::ScalarAlu,
            _ => opcode.operation.class,
        };
        Self {
            action: opcode.operation.action,
            class,
            second: None,
            result: Operand::default(),
            mask_result: Operand::default(),
            sources: Default::default(),
            offsets: [0; 2],
            alignment_mask: 0,
            cache_policy: 0,
            parameter: opcode.operation.parameter,
            clamp: false,
            omod: 0,
            dpp: None,
            sdwa: None,
            broadcasts: [0; 3],
            processor,
            opcode,
            format,
            end: 0,
        }
    }

    /// The instruction itself and, if it has one, its second operation.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.second.as_ref().map(Second::instruction))
    }

    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        [&self.result, &self.mask_result].into_iter().chain(&self.sources)
    }

    /// Every register that it reads or writes.
    pub fn registers(&self) -> impl Iterator<Item = RegisterRange> {
        self.parts().flat_map(Self::operands).map(Operand::registers).filter(|it| !it.is_empty())
    }

    /// The same one by one. With each comes the queue, if any, whose loads of it need no wait: a
    /// load may overwrite what comes back before it.
    pub fn uses(&self) -> impl Iterator<Item = (u16, Option<Queue>)> {
        let own_queue = self.queue().filter(|&queue| queue != Queue::Scalar);
        self.parts().flat_map(move |part| {
            let others =
                part.sources.iter().chain([&part.mask_result]).flat_map(Operand::registers);
            let results = part.result.registers().map(move |register| (register, own_queue));
            others.map(|register| (register, None)).chain(results)
        })
    }

    /// The queue that counts it. A flat instruction has no one queue.
    pub fn queue(&self) -> Option<Queue> {
        let is_counted = self.result.is_present() || self.processor.is_gfx9();
        match self.class {
            Class::Global | Class::Scratch if is_counted => Some(Queue::VectorMemory),
            _ if self.opcode.operation.has(Trait::CountsAsLoad) => Some(Queue::VectorMemory),
            Class::Lds => Some(Queue::Lds),
            Class::ScalarMemory => Some(Queue::Scalar),
            _ => None,
        }
    }

    /// How many vector loads, LDS operations, scalar loads and vector stores a wait leaves
    /// outstanding: `u64::MAX` of those that it does not wait for.
    pub fn wait_counts(&self) -> [u64; 4] {
        let Form::Counts(fields) = self.opcode.form else { return [u64::MAX; 4] };
        fields.map(|field| {
            let places = (0..16).rev().filter(|at| field >> at & 1 == 1);
            let bits = places.map(|at| self.sources[0].value >> at & 1);
            bits.reduce(|high, bit| high << 1 | bit).unwrap_or(u64::MAX)
        })
    }
}
