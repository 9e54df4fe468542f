//! Random control flow that depends on the warp, around barriers that pass values along the block.
//!
//! Barriers pair up by their order alone. So each warp first goes its own way, and then makes up the
//! rounds that it is short of.

use fastrand::Rng;

use crate::program::Program;

const PROGRAMS: u64 = 40;
const THREADS: u32 = 160;

enum Step {
    /// Takes the value of the same lane in the warp before.
    Round,
    /// Mixes another lane's trail into the lane's own.
    Shuffle(u32),
    /// By this bit of the warp's key.
    Either(u32, Vec<Step>, Vec<Step>),
    /// As many times as two bits of the key say.
    Repeat(u32, Vec<Step>),
}

pub fn programs() -> Vec<Program> {
    (0..PROGRAMS).map(program).collect()
}

fn key(warp: u32) -> u32 {
    (warp + 1).wrapping_mul(0x9e37_79b1)
}

/// With `rounds`, every way through the steps has just so many.
fn steps(rng: &mut Rng, depth: u32, rounds: Option<u32>) -> Vec<Step> {
    let mut left = rounds;
    let mut step = |rng: &mut Rng| match rng.u8(..if depth == 0 { 2 } else { 5 }) {
        0 if rounds.is_none() => Step::Round,
        0 | 1 => Step::Shuffle(rng.u32(1..32)),
        2 => Step::Repeat(rng.u32(..30), steps(rng, depth - 1, rounds.and(Some(0)))),
        _ => {
            let each = left.map(|left| rng.u32(..=left));
            left = left.zip(each).map(|(left, each)| left - each);
            Step::Either(rng.u32(..32), steps(rng, depth - 1, each), steps(rng, depth - 1, each))
        }
    };
    let mut all: Vec<_> = (0..rng.u32(1..4)).map(|_| step(rng)).collect();
    for _ in 0..left.unwrap_or(0) {
        all.insert(rng.usize(..=all.len()), Step::Round);
    }
    all
}

fn text(steps: &[Step], labels: &mut u32) -> String {
    let step = |step: &Step| {
        *labels += 1;
        let n = *labels;
        match step {
            Step::Round => "st.shared.u32 [%r1], %out0; bar.sync 0; ld.shared.u32 %out0, [%r2];
                 bar.sync 0; add.u32 %r5, %r5, 1; mad.lo.u32 %out1, %out1, 3, %out0;\n"
                .to_owned(),
            Step::Shuffle(lanes) => format!(
                "shfl.sync.bfly.b32 %r6, %out1, {lanes}, 31, -1; mad.lo.u32 %out1, %out1, 5, %r6;\n"
            ),
            Step::Either(bit, set, clear) => format!(
                "bfe.u32 %r6, %r3, {bit}, 1; setp.eq.u32 %p0, %r6, 0; @%p0 bra CLEAR{n};
                 {} bra END{n}; CLEAR{n}: {} END{n}:\n",
                text(set, labels),
                text(clear, labels)
            ),
            Step::Repeat(bit, body) => format!(
                ".reg .b32 %left{n}; bfe.u32 %left{n}, %r3, {bit}, 2;
                 TURN{n}: setp.eq.u32 %p0, %left{n}, 0; @%p0 bra END{n};
                 {} sub.u32 %left{n}, %left{n}, 1; bra TURN{n}; END{n}:\n",
                text(body, labels)
            ),
        }
    };
    steps.iter().map(step).collect()
}

/// One warp's state.
struct Walk {
    warp: u32,
    rounds: u32,
    trails: [u32; 32],
}

impl Walk {
    fn value(&self, lane: u32) -> u32 {
        (32 * self.warp + lane + self.rounds * (THREADS - 32)) % THREADS
    }

    fn take(&mut self, steps: &[Step]) {
        for step in steps {
            let (key, before) = (key(self.warp), self.trails);
            let mixed = |times: u32, other: &dyn Fn(usize) -> u32| {
                std::array::from_fn(|lane| {
                    before[lane].wrapping_mul(times).wrapping_add(other(lane))
                })
            };
            match step {
                Step::Round => {
                    self.rounds += 1;
                    self.trails = mixed(3, &|lane| self.value(lane as u32));
                }
                Step::Shuffle(lanes) => {
                    self.trails = mixed(5, &|lane| before[lane ^ *lanes as usize])
                }
                Step::Either(bit, set, clear) => {
                    self.take(if key >> bit & 1 == 1 { set } else { clear })
                }
                Step::Repeat(bit, body) => (0..key >> bit & 3).for_each(|_| self.take(body)),
            }
        }
    }
}

fn program(seed: u64) -> Program {
    let is_balanced = seed.is_multiple_of(2);
    let steps = steps(&mut Rng::with_seed(seed), 3, is_balanced.then_some(2));
    let start = |warp| Walk { warp, rounds: 0, trails: std::array::from_fn(|lane| lane as u32) };
    let mut walks: Vec<_> = (0..THREADS / 32).map(start).collect();
    walks.iter_mut().for_each(|walk| walk.take(&steps));
    let rounds = walks.iter().map(|walk| walk.rounds).fold(0, u32::max);
    walks.iter_mut().for_each(|walk| (walk.rounds..rounds).for_each(|_| walk.take(&[Step::Round])));

    let round = text(&[Step::Round], &mut 0);
    let rest =
        format!("REST: setp.eq.u32 %p0, %r5, {rounds}; @%p0 bra DONE; {round} bra REST; DONE:");
    let body = format!(
        ".shared .u32 words[{THREADS}]; mov.u32 %r0, words; mad.lo.u32 %r1, %index, 4, %r0;
         add.u32 %r2, %index, {}; rem.u32 %r2, %r2, {THREADS}; mad.lo.u32 %r2, %r2, 4, %r0;
         shr.u32 %r3, %index, 5; mad.lo.u32 %r3, %r3, {1}, {1};
         mov.u32 %r5, 0; mov.u32 %out0, %index; mov.u32 %out1, %lane;\n{2}{3}",
        THREADS - 32,
        key(0),
        text(&steps, &mut 0),
        if is_balanced { "" } else { &rest },
    );
    Program::new(format!("rounds of barriers {seed:02}"), body, move |thread| {
        let walk = &walks[thread.index as usize / 32];
        [walk.value(thread.lane()), walk.trails[thread.lane() as usize]]
    })
    .launching(1, THREADS)
}
