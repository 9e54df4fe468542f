//! Instructions that run straight through, prepared together when a wave first reaches them.
//!
//! What they do to the counts and to the pending loads is worked out once, so that a wave pays
//! for it by the passage and not by the instruction.

use std::sync::OnceLock;

use super::steps::{Step, Steps};
use super::{Direction, Flow, Handler, Outcome, Transfer, control, matrix, memory, vector};
use crate::machine::isa::{AGPR_BASE, Action, Format, Instruction, VGPR_BASE};
use crate::machine::launch::Launch;
use crate::machine::mode::Mode;
use crate::machine::pending::{Queue, Summary};
use crate::machine::wave::Wave;
use crate::machine::{Class, Counts, FaultKind, Program};

/// Passages that start at different places overlap, and this bounds what each repeats.
const LONGEST: usize = 512;

pub struct Passage {
    mode: Mode,
    /// The index of its first instruction.
    start: usize,
    steps: Box<[Step]>,
    /// For each instruction, how many steps are complete at its end.
    step_ends: Box<[usize]>,
    /// The last instruction, if that says where the wave goes on.
    exit: Option<(Handler, Instruction)>,
    counts: Counts,
    /// How many vector registers, and how many accumulation registers.
    needed: [u32; 2],
    /// If it does, then its first instruction does.
    pub may_write_lds: bool,
    loads: Summary,
    /// The same instructions in another mode.
    alternative: OnceLock<Box<Passage>>,
}

impl Passage {
    /// The passage that begins at instruction `start`, for a wave that is in `mode`.
    #[inline(always)]
    pub fn at(program: &Program, start: usize, mode: Mode) -> Outcome<&Self> {
        let mut cell = &program.slots[start].passage;
        loop {
            match cell.get() {
                Some(passage) if passage.mode == mode => return Ok(passage),
                Some(other) => cell = &other.alternative,
                None => _ = cell.set(Box::new(Self::new(program, start, mode)?)),
            }
        }
    }

    #[cold]
    fn new(program: &Program, start: usize, mode: Mode) -> Outcome<Self> {
        let first = program.slots[start].decoded.as_ref();
        let may_write_lds =
            writes_lds(first.map_err(|refusal| FaultKind::Unsupported(refusal.clone()))?);
        let mut steps = Steps::new(mode, program.processor.halves(), program.wide_vectors);
        let (mut loads, mut counts) = (Summary::default(), Counts::default());
        let (mut step_ends, mut exit, mut needed) = (Vec::new(), None, [0; 2]);
        for slot in program.slots[start..].iter().take(LONGEST) {
            // An instruction that is sure to fault is left to begin a passage of its own.
            let Ok(instruction) = &slot.decoded else { break };
            steps.lds_operations = loads.issued(Queue::Lds);
            steps.vector_operations = counts.of(Class::VectorAlu);
            if writes_lds(instruction) && !may_write_lds || !loads.add(instruction) {
                break;
            }
            slot.mark_executed();
            counts.record(instruction.class);
            for registers in instruction.registers() {
                let is_agpr = registers.start >= AGPR_BASE;
                let end = registers.end.saturating_sub(if is_agpr { AGPR_BASE } else { VGPR_BASE });
                needed[usize::from(is_agpr)] = needed[usize::from(is_agpr)].max(end.into());
            }
            let is_vector = matches!(instruction.class, Class::VectorAlu | Class::Matrix);
            match instruction.action {
                _ if is_vector && mode.departs_in(Mode::INDEXING) => {
                    exit = Some((vector::indexed_move as Handler, instruction.clone()));
                }
                Action::Nothing => {}
                Action::Steps(lower) => lower(instruction, &mut steps),
                Action::Lanes(_) => vector::lower(instruction, &mut steps),
                Action::Transfer(transfer) => memory::lower(instruction, transfer, &mut steps),
                Action::Product(product) => matrix::lower(instruction, product, &mut steps),
                Action::Wait => control::lower_wait(instruction, &mut steps),
                Action::Special(handler) => exit = Some((handler, instruction.clone())),
            }
            step_ends.push(steps.len());
            // What a flat instruction leaves pending depends on its addresses.
            if exit.is_some() || instruction.format == Format::Flat {
                break;
            }
        }
        let (steps, step_ends, alternative) = (steps.finish(), step_ends.into(), OnceLock::new());
        Ok(Self {
            mode,
            start,
            steps,
            step_ends,
            exit,
            counts,
            needed,
            may_write_lds,
            loads,
            alternative,
        })
    }

    pub fn len(&self) -> usize {
        self.step_ends.len()
    }

    /// Leaves `wave.pc` at the last instruction, or at the one at fault.
    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, launch: &Launch) -> Outcome<Flow> {
        wave.vector_operations_before = wave.counts.of(Class::VectorAlu);
        wave.counts += self.counts;
        wave.lds_operations_before = wave.pending.issued(Queue::Lds);
        let fits = (self.needed[0] <= wave.allocated[0]) & (self.needed[1] <= wave.allocated[1]);
        if fits && wave.pending.pass(&self.loads) {
            for step in &self.steps {
                if let Err(violation) = step(wave, launch) {
                    wave.pc = self.instruction_of(step);
                    return Err(violation);
                }
            }
        } else {
            self.step_warily(wave, launch)?;
        }
        wave.pc = self.start + self.len() - 1;
        match &self.exit {
            Some((handler, instruction)) => handler(wave, instruction, launch),
            None => Ok(Flow::Next),
        }
    }

    /// Checks each instruction's registers by themselves, since one of them may break a rule.
    #[cold]
    fn step_warily(&self, wave: &mut Wave, launch: &Launch) -> Outcome {
        let mut taken = 0;
        for (pc, &end) in (self.start..).zip(&self.step_ends) {
            wave.pc = pc;
            let instruction = launch.program.slots[pc].decoded.as_ref().expect("it was prepared");
            for (register, ordered_after) in instruction.uses() {
                wave.check_register(register.into(), ordered_after)?;
            }
            self.steps[taken..end].iter().try_for_each(|step| step(wave, launch))?;
            wave.pending.record(instruction);
            taken = end;
        }
        self.steps[taken..].iter().try_for_each(|step| step(wave, launch))
    }

    #[cold]
    fn instruction_of(&self, step: &Step) -> usize {
        let place = self.steps.element_offset(step).expect("it is one of the steps");
        self.start + self.step_ends.partition_point(|&end| end <= place)
    }
}

/// A flat address may lie there.
fn writes_lds(instruction: &Instruction) -> bool {
    let is_write = |transfer: Transfer| !matches!(transfer.direction, Direction::Load);
    matches!(instruction.class, Class::Lds | Class::Flat)
        && matches!(instruction.action, Action::Transfer(transfer) if is_write(transfer))
}
