//! What a whole process takes.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use test_support::Sandbox;
use wait4::Wait4;

pub const TIMED_RUNS: usize = 5;

/// Gives the command of one run, in a sandbox that is new for that run.
type Contender<'a> = dyn Fn(&Sandbox) -> Result<Command> + 'a;

#[derive(Clone, Copy)]
pub struct Cost {
    pub milliseconds: f64,
    /// Unlike the clock's, this leaves out waiting for a busy machine.
    pub cpu_milliseconds: f64,
    pub peak_megabytes: f64,
}

impl Cost {
    /// Runs `command`, which must succeed.
    pub fn of(command: &mut Command) -> Result<Self> {
        Self::of_exit(command, &[0])
    }

    /// Runs `command`, which must exit with one of `codes`.
    pub fn of_exit(command: &mut Command, codes: &[i32]) -> Result<Self> {
        let start = Instant::now();
        let ended = command.stdout(Stdio::null()).spawn()?.wait4()?;
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        let is_expected = ended.status.code().is_some_and(|code| codes.contains(&code));
        ensure!(is_expected, "{command:?} failed ({})", ended.status);
        let used = ended.rusage;
        Ok(Self {
            milliseconds,
            cpu_milliseconds: (used.utime + used.stime).as_secs_f64() * 1e3,
            peak_megabytes: used.maxrss as f64 / 1e6,
        })
    }

    /// Of each one's quickest run. They take turns, so that a busy moment does not fall on one alone.
    pub fn in_turn<const N: usize>(commands: [&Contender; N]) -> Result<[Self; N]> {
        let mut quickest = [None::<Self>; N];
        for _ in 0..TIMED_RUNS {
            for (command, best) in commands.iter().zip(&mut quickest) {
                let sandbox = Sandbox::new();
                let cost = Self::of(&mut command(&sandbox)?)?;
                *best = best.filter(|best| best.milliseconds < cost.milliseconds).or(Some(cost));
            }
        }
        Ok(quickest.map(|cost| cost.expect("each has run")))
    }
}
