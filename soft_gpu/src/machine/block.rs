//! A resident block: its waves take turns in a seeded order and meet at barriers.

use std::collections::HashSet;
use std::env;
use std::sync::LazyLock;

use fastrand::Rng;

use super::exec::{self, LocalMemory, Pause, Turn, Violation};
use super::lanes::LANES;
use super::launch::{Launch, coordinates};
use super::wave::{Barrier, Wave};
use super::{Counts, Fault, FaultKind, Location};

/// A wave that executes more than this is taken to hang. It would keep a real GPU busy for
/// upwards of ten seconds, and the software GPU for minutes.
const WAVE_BUDGET: u64 = 1 << 34;
/// The longest turn of a wave, in instructions. A turn ends only at a jump.
const LONGEST_TURN: usize = 1 << 12;

/// Programs such as ggml's softmax count on every wave having read shared memory, after a barrier,
/// before another gets round to writing it. Hardware makes that likely, and does not promise it.
static LEAVES_TOGETHER: LazyLock<bool> =
    LazyLock::new(|| env::var_os("CUPROUS_SOFT_RACES").is_none_or(|value| value.is_empty()));

pub struct Block {
    id: [u32; 3],
    rng: Rng,
    waves: Vec<Wave>,
    /// The waves that can run, and those that wait at the barrier. The others have ended.
    running: Vec<usize>,
    at_barrier: Vec<usize>,
    /// How many of the first running waves have had no turn since the barrier.
    leaving: usize,
    /// The states in which its waves have been seen.
    fingerprints: HashSet<u64>,
    /// The waves hold its address.
    lds: LocalMemory,
}

impl Block {
    /// Room for a block, which can be used for one after another.
    pub fn new(launch: &Launch) -> Self {
        let lds = LocalMemory::new(launch.dispatch.lds_bytes as usize);
        let wave_size = launch.program.processor.wave_size() as usize;
        let first_threads = (0..launch.threads_per_block).step_by(wave_size);
        Self {
            id: [0; 3],
            rng: Rng::with_seed(0),
            waves: first_threads.map(|first| Wave::new(launch, &lds, first)).collect(),
            running: Vec::new(),
            at_barrier: Vec::new(),
            leaving: 0,
            fingerprints: HashSet::new(),
            lds,
        }
    }

    pub fn start(&mut self, launch: &Launch, index: u64) {
        self.id = coordinates(index, launch.dispatch.grid);
        self.rng = Rng::with_seed(launch.dispatch.seed ^ Rng::with_seed(index).u64(..));
        self.lds.litter(&mut self.rng);
        self.waves.iter_mut().for_each(|wave| wave.start(launch, self.id, &mut self.rng));
        self.running.extend(0..self.waves.len());
        self.fingerprints.clear();
    }

    pub fn has_ended(&self) -> bool {
        self.running.is_empty()
    }

    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        self.waves.iter().for_each(|wave| counts += wave.counts);
        counts
    }

    /// Runs until the block ends or has executed about `instructions`.
    pub fn advance(&mut self, launch: &Launch, instructions: u64) -> Result<(), Fault> {
        let mut executed = 0;
        while executed < instructions && !self.has_ended() {
            let (place, turn) = self.next_turn();
            let chosen = self.running[place];
            let wave = &mut self.waves[chosen];
            let before = wave.counts.total();
            let outcome = exec::run(wave, launch, turn);
            let after = wave.counts.total();
            executed += after - before;
            // On gfx9 a block's waves share one cache, and see each other's stores with no wait.
            if launch.program.processor.is_gfx9() {
                wave.port.release_global_stores(0);
            }
            match outcome.map_err(|violation| self.fault(launch, chosen, *violation))? {
                _ if after > WAVE_BUDGET => {
                    let kind = FaultKind::Runaway { instructions: WAVE_BUDGET };
                    return Err(self.fault(launch, chosen, Violation { kind, lane: None }));
                }
                // Time has passed, so stores arrive even though nothing waited for them.
                Pause::TurnOver => self.waves.iter_mut().for_each(|wave| wave.port.release_all()),
                Pause::BeforeSharing => {}
                Pause::Barrier => self.at_barrier.push(self.running.swap_remove(place)),
                Pause::Ended => _ = self.running.swap_remove(place),
            }
            if self.running.iter().all(|&wave| self.waves[wave].barrier == Barrier::Signalled) {
                self.open_barrier();
            }
        }
        Ok(())
    }

    fn open_barrier(&mut self) {
        self.running.iter().for_each(|&wave| self.waves[wave].barrier = Barrier::Open);
        self.at_barrier.iter().for_each(|&wave| self.waves[wave].barrier = Barrier::Ahead);
        self.running.append(&mut self.at_barrier);
        self.leaving = if *LEAVES_TOGETHER { self.running.len() } else { 0 };
    }

    /// A place among the running waves, and how far that one goes.
    fn next_turn(&mut self) -> (usize, Turn) {
        if self.leaving == 0 {
            let place = self.rng.usize(..self.running.len());
            let instructions = self.rng.usize(..LONGEST_TURN) as u64;
            return (place, Turn { instructions, ends_before_sharing: false });
        }
        self.running.swap(self.rng.usize(..self.leaving), self.leaving - 1);
        self.leaving -= 1;
        (self.leaving, Turn { instructions: LONGEST_TURN as u64, ends_before_sharing: true })
    }

    /// Whether any wave is in a state in which it has not been seen before.
    pub fn has_moved_on(&mut self) -> bool {
        const REMEMBERED: usize = 1 << 14;
        if self.fingerprints.len() > REMEMBERED {
            self.fingerprints.clear();
        }
        let known = self.fingerprints.len();
        self.fingerprints.extend(self.waves.iter().map(Wave::fingerprint));
        self.fingerprints.len() > known
    }

    pub fn hang(&self, launch: &Launch) -> Fault {
        self.fault(launch, self.running[0], Violation { kind: FaultKind::Hang, lane: None })
    }

    fn fault(&self, launch: &Launch, wave: usize, violation: Violation) -> Fault {
        let wave = &self.waves[wave];
        let first_of_half = LANES * usize::from(wave.half());
        let lane = violation.lane.map_or(wave.first_active_lane(), |lane| first_of_half + lane);
        let thread = coordinates(u64::from(wave.first_thread) + lane as u64, launch.dispatch.block);
        let (pc, instruction) = launch.program.describe(wave.pc);
        let location = Location { block: self.id, thread, pc, instruction };
        Fault { kind: violation.kind, location: Box::new(location) }
    }
}
