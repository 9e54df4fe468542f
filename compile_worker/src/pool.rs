//! Keeps workers for reuse, and bounds how many compile at once.

use std::num::NonZeroUsize;
use std::process;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::worker::{TICK, Worker};

#[derive(Default)]
pub(crate) struct Pool {
    state: Mutex<State>,
    turn_ended: Condvar,
}

#[derive(Default)]
struct State {
    /// The process whose workers these are.
    owner: u32,
    idle: Vec<Worker>,
    turns: usize,
}

/// The right to use one worker. Dropping it puts `worker` back in the pool.
pub(crate) struct Turn<'a> {
    pool: &'a Pool,
    pub(crate) worker: Option<Worker>,
}

impl Pool {
    /// Waits for one of `limit` turns, which comes with an idle worker if there is one.
    pub(crate) fn take_turn(&self, limit: NonZeroUsize, waiting: &dyn Fn()) -> Turn<'_> {
        let mut state = self.state();
        while state.turns >= limit.get() {
            waiting();
            let waited = self.turn_ended.wait_timeout(state, TICK);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        state.turns += 1;
        Turn { pool: self, worker: state.idle.pop() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        // After a fork, the workers still answer to the parent.
        if state.owner != process::id() {
            *state = State { owner: process::id(), ..State::default() };
        }
        state
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        for worker in self.state().idle.drain(..) {
            worker.stop();
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.state();
        state.turns -= 1;
        state.idle.extend(self.worker.take());
        self.pool.turn_ended.notify_one();
    }
}
