//! Loads that no `s_waitcnt` has covered yet.
//!
//! A load's data arrives at once, but its destination stays blocked until a wait proves that it
//! would have arrived on hardware too.

use super::isa::{Action, Instruction, RegisterRange, RegisterSet};

/// The most that a wait counter can hold. The wave stalls rather than exceed it.
const COUNTER_LIMIT: usize = 63;

/// A path by which loaded data comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// In order, counted by `vmcnt` or `loadcnt`. On gfx9 stores take it too.
    VectorMemory,
    /// In order, counted by `lgkmcnt` or `dscnt`.
    Lds,
    /// In any order, so only a wait for none to be left covers it.
    Scalar,
}

/// For each queue, how many of its latest operations a wait leaves outstanding.
type Left = [u64; 3];
const NO_WAIT: Left = [u64::MAX; 3];

#[derive(Clone)]
struct Load {
    queue: Queue,
    /// Its place among the queue's operations.
    ticket: u64,
    destination: RegisterRange,
}

impl Load {
    #[inline(always)]
    fn outlasts(&self, left: &Left, issued: &[u64; 3]) -> bool {
        issued[self.queue as usize] - self.ticket < left[self.queue as usize]
    }
}

#[derive(Default)]
pub struct Pending {
    /// The operations that each queue has ever been given, with or without a result.
    issued: [u64; 3],
    loads: Vec<Load>,
}

impl Pending {
    /// Counts an operation on `queue`, and blocks `destination`.
    pub fn issue(&mut self, queue: Queue, destination: RegisterRange) {
        self.issued[queue as usize] += 1;
        if destination.is_empty() {
            return;
        }
        self.loads.push(Load { queue, ticket: self.issued(queue), destination });
        let on_queue = self.loads.iter().filter(|load| load.queue == queue);
        if queue != Queue::Scalar && on_queue.count() > COUNTER_LIMIT {
            let mut left = NO_WAIT;
            left[queue as usize] = COUNTER_LIMIT as u64;
            self.wait(&left);
        }
    }

    /// How many operations `queue` has ever been given.
    #[inline(always)]
    pub fn issued(&self, queue: Queue) -> u64 {
        self.issued[queue as usize]
    }

    #[inline(always)]
    fn wait(&mut self, left: &Left) {
        self.loads.retain(|load| load.outlasts(left, &self.issued));
    }

    pub fn wait_for_all(&mut self) {
        self.loads.clear();
    }

    /// Accounts for an instruction, as far as its encoding tells.
    pub fn record(&mut self, instruction: &Instruction) {
        if let Some(left) = left_by(instruction) {
            self.wait(&left);
        } else if let Some(queue) = instruction.queue() {
            self.issue(queue, instruction.result.registers());
        }
    }

    /// Whether a load has yet to write `register`. Loads on `ordered_after` do not count, since a
    /// later load on the same queue lands after them.
    pub fn awaits(&self, register: u16, ordered_after: Option<Queue>) -> bool {
        let mut loads = self.loads.iter().filter(|load| Some(load.queue) != ordered_after);
        loads.any(|load| load.destination.contains(&register))
    }

    /// Does what `record` would for each of a passage's instructions, if none of them touches a
    /// blocked register or could meet a counter's limit. Otherwise it does nothing, and says so.
    #[inline(always)]
    pub fn pass(&mut self, summary: &Summary) -> bool {
        if !self.loads.is_empty() {
            if self.loads.len() + summary.most_loads > COUNTER_LIMIT {
                return false;
            }
            for load in &self.loads {
                let exposed =
                    summary.stages.iter().take_while(|it| load.outlasts(&it.left, &self.issued));
                if exposed.last().is_some_and(|it| it.touched.has_any(load.destination.clone())) {
                    return false;
                }
            }
            self.wait(&summary.last_stage().left);
        }
        for load in &summary.own.loads {
            let ticket = self.issued(load.queue) + load.ticket;
            self.loads.push(Load { ticket, ..load.clone() });
        }
        for (issued, more) in self.issued.iter_mut().zip(summary.own.issued) {
            *issued += more;
        }
        true
    }
}

fn left_by(instruction: &Instruction) -> Option<Left> {
    matches!(instruction.action, Action::Wait).then(|| {
        let [vector, lds, scalar, _] = instruction.wait_counts();
        [vector, lds, if scalar == 0 { 0 } else { u64::MAX }]
    })
}

/// A part of a passage in which no wait covers more of the loads from before the passage.
#[derive(Clone, Copy)]
struct Stage {
    /// The one wait, at the passage's start, that would cover the same ones of them.
    left: Left,
    /// What the passage touches up to the end of this part.
    touched: RegisterSet,
}

/// What a passage does to the pending loads, whichever they are when it starts.
pub struct Summary {
    /// What it leaves if there are none.
    own: Pending,
    /// The most of its own that are outstanding at once.
    most_loads: usize,
    stages: Vec<Stage>,
}

impl Default for Summary {
    fn default() -> Self {
        let stages = vec![Stage { left: NO_WAIT, touched: RegisterSet::default() }];
        Self { own: Pending::default(), most_loads: 0, stages }
    }
}

impl Summary {
    /// Adds an instruction, unless it touches what one of the passage's own loads has blocked.
    pub fn add(&mut self, instruction: &Instruction) -> bool {
        let is_blocked = |(register, ordered_after)| self.own.awaits(register, ordered_after);
        if !self.own.loads.is_empty() && instruction.uses().any(is_blocked) {
            return false;
        }
        let stage = self.stages.last_mut().expect("there is always one");
        instruction.registers().for_each(|registers| stage.touched.insert(registers));
        if let Some(left) = left_by(instruction) {
            let at_start = |queue: usize| match left[queue] {
                u64::MAX => stage.left[queue],
                left => left.saturating_sub(self.own.issued[queue]).min(stage.left[queue]),
            };
            let next = Stage { left: std::array::from_fn(at_start), ..*stage };
            if next.left != stage.left {
                self.stages.push(next);
            }
        }
        self.own.record(instruction);
        self.most_loads = self.most_loads.max(self.own.loads.len());
        true
    }

    pub fn issued(&self, queue: Queue) -> u64 {
        self.own.issued(queue)
    }

    #[inline(always)]
    fn last_stage(&self) -> &Stage {
        self.stages.last().expect("there is always one")
    }
}
