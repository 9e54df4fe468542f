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

impl Queue {
    const ALL: [Self; 3] = [Self::VectorMemory, Self::Lds, Self::Scalar];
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
    /// Some register may have more than one outstanding load.
    has_overlaps: bool,
    queues: [Loads; 3],
}

impl Pending {
    pub fn new(vgpr_count: u32) -> Self {
        Self {
            blocked: (VGPR_BASE + vgpr_count as u16..RegisterSet::CAPACITY as u16).collect(),
            has_overlaps: false,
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
        self.has_overlaps |= self.blocked.insert(&destination);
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
            self.blocked.remove(&destination);
        }
        if self.has_overlaps {
            self.block_outstanding();
        }
    }

    #[cold]
    fn block_outstanding(&mut self) {
        self.has_overlaps = false;
        for (_, destination) in self.queues.iter().flat_map(|loads| &loads.outstanding) {
            self.has_overlaps |= self.blocked.insert(destination);
        }
    }

    pub fn wait_for_all(&mut self) {
        for queue in Queue::ALL {
            self.wait(queue, 0);
        }
    }

    /// Whether a load has yet to write `register`. Loads on `ordered_after` do not count, since a
    /// later load on the same queue lands after them.
    pub fn awaits(&self, register: u16, ordered_after: Option<Queue>) -> bool {
        let others = Queue::ALL.into_iter().filter(|&queue| Some(queue) != ordered_after);
        let mut loads = others.flat_map(|queue| &self.queues[queue as usize].outstanding);
        loads.any(|(_, destination)| destination.contains(&register))
    }
}
