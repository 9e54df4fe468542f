//! What operations do, and the loop that runs a wave.

mod control;
mod memory;
mod scalar;
mod vector;

use std::collections::HashMap;
use std::sync::LazyLock;

pub(super) use memory::{Apertures, Direction, LocalMemory, MemoryPort, Transfer};
pub(super) use scalar::ScalarFunction;
pub(super) use vector::{Kernel, Plan};

use super::host::vectorised;
use super::isa::{Action, Instruction, Operand, Operation};
use super::launch::Launch;
use super::pending::Queue;
use super::wave::Wave;
use super::{Class, FaultKind};

/// A fault, before it is given its place in the grid.
pub struct Violation {
    pub kind: FaultKind,
    /// `None` if the fault is the whole wave's.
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
    Barrier,
    Ended,
}

/// Where a wave goes after an instruction.
pub enum Flow {
    Next,
    Jump(usize),
    Pause(Pause),
}

pub type Handler = fn(&mut Wave, &Instruction, &Launch) -> Outcome<Flow>;

/// Panics on an unknown name, which is a mistake in an opcode table.
pub fn operation_named(name: &str) -> &'static Operation {
    static OPERATIONS: LazyLock<HashMap<String, Operation>> = LazyLock::new(|| {
        let groups =
            [scalar::operations, control::operations, vector::operations, memory::operations];
        let all = groups.into_iter().flat_map(|group| group());
        all.map(|operation| (operation.name.clone(), operation)).collect()
    });
    OPERATIONS.get(name).unwrap_or_else(|| panic!("no operation is named {name}"))
}

/// Runs `wave` until it pauses, or to its first jump after `turn` instructions. After a fault,
/// `wave.pc` is the instruction at fault.
pub fn run(wave: &mut Wave, launch: &Launch, turn: u64) -> Outcome<Pause> {
    vectorised(
        launch.wide_vectors,
        #[inline(always)]
        || run_turn(wave, launch, turn),
    )
}

#[inline(always)]
fn run_turn(wave: &mut Wave, launch: &Launch, turn: u64) -> Outcome<Pause> {
    let wide = launch.wide_vectors;
    let slots = launch.program.slots.as_slice();
    let (mut pc, mut executed) = (wave.pc, 0);
    loop {
        wave.pc = pc;
        let slot = &slots[pc];
        let instruction = match &slot.decoded {
            Ok(instruction) => instruction,
            Err(refusal) => return Err(FaultKind::Unsupported(refusal.clone()).into()),
        };
        slot.mark_executed();
        if instruction.touched.intersects(&wave.pending.blocked) {
            check_registers(wave, instruction)?;
        }
        wave.counts.record(instruction.class);
        executed += 1;
        pc += 1;
        match &instruction.action {
            Action::Nothing => {}
            Action::Scalar(function) => scalar::execute(wave, instruction, *function),
            Action::Lanes(_) => vector::execute(wave, instruction, wide)?,
            Action::Transfer(transfer) => vectorised(
                wide,
                #[inline(always)]
                || memory::execute(wave, instruction, transfer, launch),
            )?,
            Action::Wait => control::wait(wave, instruction),
            Action::Special(handler) => match handler(wave, instruction, launch)? {
                Flow::Next => {}
                Flow::Jump(target) if executed < turn => pc = target,
                Flow::Jump(target) => {
                    wave.pc = target;
                    return Ok(Pause::TurnOver);
                }
                Flow::Pause(pause) => {
                    wave.pc = pc;
                    return Ok(pause);
                }
            },
        }
    }
}

/// Finds the blocked register that `instruction` touches, unless it is one that a load may
/// overwrite because earlier loads of it come back first.
#[cold]
fn check_registers(wave: &Wave, instruction: &Instruction) -> Outcome {
    let ordered_after = match instruction.class {
        Class::Global | Class::Scratch => Some(Queue::VectorMemory),
        Class::Lds => Some(Queue::Lds),
        _ => None,
    };
    let check = |operand: &Operand, ordered_after| {
        let mut registers = operand.registers();
        registers.try_for_each(|register| wave.check_register(register.into(), ordered_after))
    };
    for part in instruction.parts() {
        part.sources.iter().chain([&part.mask_result]).try_for_each(|it| check(it, None))?;
        check(&part.result, ordered_after)?;
    }
    Ok(())
}
