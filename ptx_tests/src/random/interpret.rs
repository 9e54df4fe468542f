//! Works out what a random program leaves behind. Threads run their regions one after another, and
//! their steps together.

use std::iter::zip;
use std::ops::ControlFlow::{self, Break, Continue};

use itertools::Itertools;

use super::operations;
use super::syntax::*;
use crate::expected::Expected;
use crate::form::{Row, WARP_SIZE};
use crate::inputs::Inputs;
use crate::program::UNWRITTEN;
use crate::reference::warp::{Shuffle, VOTES, ballot, lanes};
use crate::types::{B32, F32, PRED, Type};

const OUTPUT_WORDS: usize = 20;

pub fn initial_memory(kernel: &Kernel) -> Vec<u32> {
    let mut inputs = Inputs::new(kernel.data, "memory");
    let words = CELLS + kernel.threads as usize * CELL_BYTES / 4;
    (0..words).map(|n| inputs.any_row(&[[B32, B32, F32][n % 3]])[0] as u32).collect()
}

/// The outputs of each thread, and memory afterwards.
pub fn run(kernel: &Kernel, memory: Vec<u32>) -> (Vec<Vec<u32>>, Vec<u32>) {
    let cell =
        |words: &[u32]| words.iter().rev().fold(0, |cell, &word| cell << 32 | u128::from(word));
    let thread = |index: usize| {
        let [x, y] = [0, 1].map(|word| memory[ARGUMENTS + 2 * index + word]);
        let (z, uniform) = (x.wrapping_add(index as u32), memory[UNIFORM_WORD]);
        Thread {
            index: index as u32,
            uniform,
            frames: vec![Frame::new([x, y], index as u32, uniform)],
            cells: [cell(&memory[CELLS + 4 * index..][..4]), cell(&[y, z, x]), cell(&[x, y, z])],
            mail: 0,
            tallies: [0; TALLIES.end],
            exited: false,
        }
    };
    let mut block = Block { kernel, threads: (0..kernel.threads as usize).map(thread).collect() };
    let everyone = (0..block.threads.len()).collect_vec();
    for (steps, exchange) in &kernel.phases {
        everyone.chunks(WARP_SIZE).for_each(|warp| block.steps(steps, warp));
        exchange.iter().for_each(|&exchange| block.exchange(exchange));
    }

    let mut memory = memory;
    for (index, thread) in block.threads.iter().enumerate() {
        memory[CELLS + 4 * index..][..4]
            .copy_from_slice(&words(thread.cells[Space::Global as usize]));
        for word in TALLIES {
            memory[word] = memory[word].wrapping_add(thread.tallies[word]);
        }
    }
    (block.threads.iter().map(Thread::outputs).collect(), memory)
}

fn words(cell: u128) -> [u32; 4] {
    [0, 32, 64, 96].map(|shift| (cell >> shift) as u32)
}

struct Frame {
    registers: [u64; REGISTERS.len()],
    trace: u32,
}

impl Frame {
    fn new(arguments: [u32; 2], index: u32, uniform: u32) -> Frame {
        let [x, y] = arguments.map(u64::from);
        let z = u64::from(arguments[0].wrapping_add(index));
        let (low, high, below) = (y & 0xffff, y >> 16, (x < y).into());
        let registers =
            [x, y, z, uniform.into(), y << 32 | x, z << 32 | y, low, high, below, x >> 31];
        Frame { registers, trace: 0 }
    }
}

struct Thread {
    index: u32,
    uniform: u32,
    frames: Vec<Frame>,
    /// By `Space`.
    cells: [u128; 3],
    mail: u64,
    tallies: [u32; TALLIES.end],
    exited: bool,
}

/// Why statements end early.
enum Leave {
    /// To the target of this number, counted as `Statement::Jump` counts them.
    Jump(usize),
    Exit,
}

/// What a statement may call, and how many loops of its region enclose it.
#[derive(Clone, Copy)]
struct Context<'a> {
    helpers: &'a [Vec<Statement>],
    loops: usize,
}

impl Thread {
    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the kernel's frame stays")
    }

    fn get(&self, register: Register, ty: Type) -> u64 {
        self.frames[self.frames.len() - 1].registers[register.of(ty)]
    }

    fn set(&mut self, register: Register, ty: Type, value: u64) {
        self.frame().registers[register.of(ty)] = ty.wrap(value.into());
    }

    fn operand(&self, operand: Operand, ty: Type) -> u64 {
        match operand {
            Operand::Register(register) => self.get(register, ty),
            Operand::Constant(bits) => ty.wrap(bits.into()),
        }
    }

    fn word(&self, source: Source) -> u32 {
        match source {
            Source::Uniform => self.uniform,
            Source::ThreadIndex => self.index,
            Source::Register(register) => self.get(register, B32) as u32,
        }
    }

    fn holds(&self, condition: Condition) -> bool {
        match condition {
            Condition::Predicate { register, negated } => {
                (self.get(register, PRED) == 1) != negated
            }
            Condition::Bit(source, bit) => self.word(source) >> bit & 1 == 1,
        }
    }

    fn turns(&self, turns: Turns) -> u32 {
        match turns {
            Turns::Constant(count) => count,
            Turns::Of(source) => self.word(source) % 4,
        }
    }

    fn observe(&mut self, register: Register, ty: Type) {
        let (value, frame) = (self.get(register, ty), self.frame());
        frame.trace = frame.trace.wrapping_mul(33).wrapping_add((value ^ value >> 32) as u32);
    }

    /// The cell, and the position of the element's first bit.
    fn locate(&mut self, access: Access) -> (&mut u128, u32) {
        let space = match access.cell {
            Cell::In(space) => space,
            Cell::Either(condition, spaces) => spaces[usize::from(!self.holds(condition))],
        };
        let position = 8 * (self.word(access.offset) & access.offset_mask());
        (&mut self.cells[space as usize], position)
    }

    fn enter(&mut self, call: Call) {
        let arguments = call.arguments.map(|register| self.get(register, B32) as u32);
        self.frames.push(Frame::new(arguments, self.index, self.uniform));
    }

    fn leave(&mut self, call: Call) {
        let frame = self.frames.pop().expect("the call has a frame");
        self.set(call.result, B32, frame.registers[0] ^ u64::from(frame.trace));
    }

    fn region(&mut self, statements: &[Statement], helpers: &[Vec<Statement>]) {
        let flow = self.statements(statements, Context { helpers, loops: 0 });
        self.exited |= matches!(flow, Break(Leave::Exit));
    }

    fn statements(&mut self, statements: &[Statement], context: Context) -> ControlFlow<Leave> {
        statements.iter().try_for_each(|statement| self.statement(statement, context))
    }

    fn statement(&mut self, statement: &Statement, context: Context) -> ControlFlow<Leave> {
        let Context { helpers, loops } = context;
        match *statement {
            Statement::Observe(register) => self.observe(register, B32),
            Statement::Compute { operation, guard, result, operands, observed } => {
                let runs = guard.is_none_or(|condition| self.holds(condition));
                let ty = self.compute(operation, runs, result, operands);
                if observed {
                    self.observe(result, ty);
                }
            }
            Statement::Load(register, access) => {
                let (&mut cell, position) = self.locate(access);
                let value = access.ty.value((cell >> position) as u64);
                self.set(register, access.register_type(), value as u64);
            }
            Statement::Store(access, register) => {
                let value = access.ty.wrap(self.get(register, access.register_type()).into());
                let (cell, position) = self.locate(access);
                *cell &= !(u128::from(access.ty.wrap(-1)) << position);
                *cell |= u128::from(value) << position;
            }
            Statement::Tally(word, value) => {
                self.tallies[word] = self.tallies[word].wrapping_add(self.get(value, B32) as u32);
            }
            Statement::Jump(condition, target) if self.holds(condition) => {
                return Break(Leave::Jump(target % (2 * loops + 1)));
            }
            Statement::Exit(source, value) if self.word(source) & EXIT_MASK == value => {
                return Break(Leave::Exit);
            }
            Statement::Call(helper, pointer, call) if !helpers.is_empty() => {
                let next = pointer.is_some_and(|condition| self.holds(condition));
                let helper = (helper + usize::from(next)) % helpers.len();
                self.enter(call);
                self.region(&helpers[helper], &helpers[..helper]);
                self.leave(call);
                if self.exited {
                    return Break(Leave::Exit);
                }
            }
            Statement::Jump(..) | Statement::Exit(..) | Statement::Call(..) => {}
            Statement::If(condition, ref arms) => {
                self.statements(&arms[usize::from(!self.holds(condition))], context)?;
            }
            Statement::Loop { turns, tested_at_the_bottom, ref body, .. } => {
                for _ in 0..self.turns(turns) + u32::from(tested_at_the_bottom) {
                    match self.statements(body, Context { helpers, loops: loops + 1 }) {
                        Break(Leave::Jump(target)) if target == 2 * loops + 1 => break,
                        Break(Leave::Jump(target)) if target == 2 * loops + 2 => {}
                        flow => flow?,
                    }
                }
            }
            Statement::Switch(source, ref arms) => {
                for (body, falls_through) in &arms[self.word(source) as usize % arms.len()..] {
                    self.statements(body, context)?;
                    if !falls_through {
                        break;
                    }
                }
            }
        }
        Continue(())
    }

    /// Returns the type of the first result.
    fn compute(
        &mut self,
        operation: (usize, usize),
        runs: bool,
        result: Register,
        operands: [Operand; 4],
    ) -> Type {
        operations::with(operation, |form| {
            let mut row = Row::default();
            for (input, (&ty, operand)) in zip(&mut row, zip(&form.inputs, operands)) {
                *input = self.operand(operand, ty);
            }
            let outputs = zip(&form.outputs, form.expected(&[row], 0)).enumerate();
            for (n, (&ty, expected)) in outputs.filter(|_| runs) {
                let bits = match expected {
                    Expected::Bits(bits) => bits,
                    Expected::Nan(_) => NAN_SUBSTITUTE,
                    open => unreachable!("{} gives {open}", form.text),
                };
                self.set(Register(result.0 + n), ty, bits);
            }
            let ty = form.outputs[0];
            if ty.format().is_some_and(|format| format.is_nan(self.get(result, ty))) {
                self.set(result, ty, NAN_SUBSTITUTE);
            }
            ty
        })
    }

    fn outputs(&self) -> Vec<u32> {
        if self.exited {
            return vec![UNWRITTEN; OUTPUT_WORDS];
        }
        let Frame { registers: [a, b, c, d, e, f, low, high, p, q], trace } = self.frames[0];
        let registers = [trace.into(), a, b, c, d, e, e >> 32, f, f >> 32, high << 16 | low, p, q];
        let cells = [Space::Shared, Space::Local].map(|space| words(self.cells[space as usize]));
        [&registers.map(|bits| bits as u32), cells.as_flattened()].concat()
    }
}

struct Block<'a> {
    kernel: &'a Kernel,
    threads: Vec<Thread>,
}

impl Block<'_> {
    fn those(&self, team: &[usize], test: impl Fn(&Thread) -> bool) -> Vec<usize> {
        let passes = |&index: &usize| !self.threads[index].exited && test(&self.threads[index]);
        team.iter().copied().filter(passes).collect()
    }

    fn split(&self, team: &[usize], condition: Condition) -> [Vec<usize>; 2] {
        [true, false].map(|wanted| self.those(team, |thread| thread.holds(condition) == wanted))
    }

    fn alone(&mut self, statements: &[Statement], team: &[usize]) {
        for index in self.those(team, |_| true) {
            self.threads[index].region(statements, &self.kernel.helpers);
        }
    }

    /// `team` holds threads of one warp.
    fn steps(&mut self, steps: &[Step], team: &[usize]) {
        steps.iter().for_each(|step| self.step(step, &self.those(team, |_| true)));
    }

    fn step(&mut self, step: &Step, team: &[usize]) {
        match *step {
            Step::Alone(ref statements) => self.alone(statements, team),
            Step::Warp { operation, result, operand } => {
                let members = team.iter().map(|&index| (index, result, operand));
                self.collective(operation, &members.collect_vec());
            }
            Step::Call(call) => {
                let in_kernel = self.those(team, |thread| thread.frames.len() == 1);
                if !in_kernel.is_empty() {
                    team.iter().for_each(|&index| self.threads[index].enter(call));
                    self.steps(&self.kernel.team_function, team);
                    team.iter().for_each(|&index| self.threads[index].leave(call));
                }
            }
            Step::Meet(condition, operation, ref arms) => {
                let (teams, mut members) = (self.split(team, condition), Vec::new());
                for (arm, team) in zip(arms, &teams) {
                    self.alone(&arm.before, team);
                    let live = self.those(team, |_| true).into_iter();
                    members.extend(live.map(|index| (index, arm.result, arm.operand)));
                }
                self.collective(operation, &members);
                zip(arms, &teams).for_each(|(arm, team)| self.alone(&arm.after, team));
            }
            Step::If(condition, ref arms) => {
                zip(arms, self.split(team, condition))
                    .for_each(|(arm, team)| self.steps(arm, &team));
            }
            Step::Loop(turns, ref body) => {
                let counts = self.threads.iter().map(|thread| thread.turns(turns)).collect_vec();
                for turn in 0..counts.iter().copied().max().unwrap_or(0) {
                    self.steps(
                        body,
                        &self.those(team, |thread| turn < counts[thread.index as usize]),
                    );
                }
            }
        }
    }

    /// Each member is a thread, with its registers for the result and the operand.
    fn collective(&mut self, operation: Collective, members: &[(usize, Register, Register)]) {
        let (mut mask, mut words, mut truths) = (0, [0; WARP_SIZE], [false; WARP_SIZE]);
        for &(index, _, operand) in members {
            let (thread, lane) = (&self.threads[index], index % WARP_SIZE);
            mask |= 1 << lane;
            words[lane] = thread.get(operand, B32) as u32;
            truths[lane] = thread.get(operand, PRED) == 1;
        }
        let ayes = ballot(mask, |lane| truths[lane]);
        let values = || lanes(mask).map(|lane| words[lane]);
        for &(index, result, _) in members {
            let (thread, lane) = (&mut self.threads[index], index % WARP_SIZE);
            let value = match operation {
                Collective::Ballot => ayes,
                Collective::Vote(mode) => VOTES[mode].1(mask, ayes).into(),
                Collective::Match => ballot(mask, |other| words[other] % 4 == words[lane] % 4),
                Collective::Sum => values().fold(0, u32::wrapping_add),
                Collective::SignedMinimum => {
                    values().min_by_key(|&word| word as i32).expect("a lane is in its own mask")
                }
                Collective::Shuffle(mode, operand) => {
                    let bound = if matches!(mode, Shuffle::Up) { 0 } else { 31 };
                    let source = mode.source(lane, thread.operand(operand, B32), bound);
                    words[source.filter(|source| mask >> source & 1 == 1).unwrap_or(lane)]
                }
            };
            thread.set(result, B32, value.into());
            thread.observe(result, B32);
        }
    }

    fn exchange(&mut self, Exchange { register, distance }: Exchange) {
        for thread in self.threads.iter_mut().filter(|thread| !thread.exited) {
            thread.mail = thread.get(register, B32);
        }
        let mail = self.threads.iter().map(|thread| thread.mail).collect_vec();
        for thread in &mut self.threads {
            thread.set(register, B32, mail[(thread.index + distance) as usize % mail.len()]);
        }
    }
}
