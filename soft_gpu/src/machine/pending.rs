//! Loads that no `s_waitcnt` has covered yet.
//!
//! A load's data arrives at once, but its destination stays blocked until a wait proves that it
//! would have arrived on hardware too.

use std::collections::VecDeque;

use super::isa::{RegisterRange, RegisterSet, VGPR_BASE};

/// The most that a wait counter can hold. The wave stalls rather than exceed it.
pub const COUNTER_LIMIT: u64 = 63;

/// A path by which loaded data comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// In order, counted by `vmcnt`.
    VectorMemory,
    /// In order, counted by `lgkmcnt`.
    Lds,
    /// In any order, so only `lgkmcnt(0)` covers it.
    Scalar,
}

#[derive(Default)]
struct Loads {
    /// Operations ever issued, with or without a result.
    issued: u64,
    /// Each outstanding load's place among them, and its destination.
    outstanding: VecDeque<(u64, RegisterRange)>,
}

pub struct Pending {
    /// What no instruction may touch: destinations, and registers beyond the allocation.
    pub blocked: RegisterSet,
    /// How many outstanding loads write each register.
    writers: [u8; RegisterSet::CAPACITY],
    queues: [Loads; 3],
}

impl Pending {
    pub fn new(vgpr_count: u32) -> Self {
        Self {
            blocked: (VGPR_BASE + vgpr_count as u16..RegisterSet::CAPACITY as u16).collect(),
            writers: [0; _],
            queues: Default::default(),
        }
    }

    /// Counts an operation on `queue`, and blocks `destination`.
    #[inline(always)]
    pub fn issue(&mut self, queue: Queue, destination: RegisterRange) {
        let loads = &mut self.queues[queue as usize];
        loads.issued += 1;
        if destination.is_empty() {
            return;
        }
        for register in destination.clone() {
            self.blocked.insert(register);
            self.writers[usize::from(register)] += 1;
        }
        loads.outstanding.push_back((loads.issued, destination));
        if queue != Queue::Scalar && loads.outstanding.len() as u64 > COUNTER_LIMIT {
            self.wait(queue, COUNTER_LIMIT);
        }
    }

    /// How many operations `queue` has ever been given.
    #[inline(always)]
    pub fn issued(&self, queue: Queue) -> u64 {
        self.queues[queue as usize].issued
    }

    /// Completes all but the last `left` operations of `queue`.
    #[inline(always)]
    pub fn wait(&mut self, queue: Queue, left: u64) {
        let Loads { issued, outstanding } = &mut self.queues[queue as usize];
        while let Some((_, destination)) = outstanding.pop_front_if(|it| it.0 + left <= *issued) {
            for register in destination {
                let writers = &mut self.writers[usize::from(register)];
                *writers -= 1;
                if *writers == 0 {
                    self.blocked.remove(register);
                }
            }
        }
    }

    pub fn wait_for_all(&mut self) {
        for queue in [Queue::VectorMemory, Queue::Lds, Queue::Scalar] {
            self.wait(queue, 0);
        }
    }

    /// Whether a load has yet to write `register`. Loads on `ordered_after` do not count, since a
    /// later load on the same queue lands after them.
    pub fn awaits(&self, register: u16, ordered_after: Option<Queue>) -> bool {
        let earlier = ordered_after.map_or(0, |queue| {
            let outstanding = self.queues[queue as usize].outstanding.iter();
            outstanding.filter(|(_, destination)| destination.contains(&register)).count()
        });
        usize::from(self.writers[usize::from(register)]) > earlier
    }
}
