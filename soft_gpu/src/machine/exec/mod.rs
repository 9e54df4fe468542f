//! What operations do, and the loop that runs a wave.

mod control;
mod matrix;
mod memory;
mod passage;
mod scalar;
mod steps;
mod vector;

use std::collections::HashMap;
use std::sync::LazyLock;

pub(super) use matrix::{ACCUMULATOR_DWORDS, LatestProduct, Product};
pub(super) use memory::{
    Apertures, Direction, LocalMemory, MemoryPort, SCRATCH_BASE, Transfer, scratch_descriptor,
};
pub(super) use passage::Passage;
pub(super) use steps::Steps;
pub(super) use vector::Kernel;

use super::FaultKind;
use super::isa::{Instruction, Operation};
use super::launch::Launch;
use super::wave::Wave;

/// A fault, before it is given its place in the grid.
pub struct Violation {
    pub kind: FaultKind,
    /// Within the wave's current half. `None` if the fault is the whole wave's.
    pub lane: Option<usize>,
}

impl From<FaultKind> for Box<Violation> {
    #[cold]
    fn from(kind: FaultKind) -> Self {
        Self::new(Violation { kind, lane: None })
    }
}

pub type Outcome<T = ()> = Result<T, Box<Violation>>;

/// Why a wave stops running.
#[derive(Clone, Copy)]
pub enum Pause {
    TurnOver,
    BeforeSharing,
    Barrier,
    Ended,
}

#[derive(Clone, Copy)]
pub struct Turn {
    /// It ends at the first jump after so many.
    pub instructions: u64,
    /// Whether it also ends before the first instruction that may write LDS.
    pub ends_before_sharing: bool,
}

/// Where a wave goes after an instruction.
pub enum Flow {
    Next,
    Jump(usize),
    Pause(Pause),
}

pub type Handler = fn(&mut Wave, &Instruction, &Launch) -> Outcome<Flow>;

/// Adds the steps that carry an instruction out.
pub type Lowering = fn(&Instruction, &mut Steps);

/// The [`Lowering`] to one step, which looks at the instruction as it runs.
macro_rules! one_step {
    (|$wave:pat_param, $instruction:pat_param, $launch:pat_param| $body:expr) => {
        |instruction, steps| {
            let instruction = instruction.clone();
            steps.push_vectorised(
                #[inline(always)]
                move |$wave, $launch| {
                    let $instruction = &instruction;
                    $body
                },
            )
        }
    };
}
use one_step;

/// Panics on an unknown name, which is a mistake in an opcode table.
pub fn operation_named(name: &str) -> &'static Operation {
    static OPERATIONS: LazyLock<HashMap<String, Operation>> = LazyLock::new(|| {
        let groups = [
            scalar::operations,
            control::operations,
            vector::operations,
            matrix::operations,
            memory::operations,
        ];
        let all = groups.into_iter().flat_map(|group| group());
        all.map(|operation| (operation.name.clone(), operation)).collect()
    });
    OPERATIONS.get(name).unwrap_or_else(|| panic!("no operation is named {name}"))
}

/// Runs `wave` until it pauses, or its turn ends. After a fault, `wave.pc` is
/// the instruction at fault.
pub fn run(wave: &mut Wave, launch: &Launch, turn: Turn) -> Outcome<Pause> {
    let mut executed = 0;
    loop {
        let passage = Passage::at(launch.program, wave.pc, wave.mode)?;
        if turn.ends_before_sharing && passage.may_write_lds {
            return Ok(Pause::BeforeSharing);
        }
        executed += passage.len() as u64;
        match passage.run(wave, launch)? {
            Flow::Next => wave.pc += 1,
            Flow::Jump(target) => {
                wave.pc = target;
                if executed >= turn.instructions {
                    return Ok(Pause::TurnOver);
                }
            }
            Flow::Pause(pause) => {
                wave.pc += 1;
                return Ok(pause);
            }
        }
    }
}
