//! The software GPU's own speed, beside the host's. The kernel is clang's HIP build, so that the
//! translator has no part in the figure.

use std::fs;
use std::process::Command;
use std::thread;

use anyhow::{Context, Result};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use serde::Deserialize;
use test_support::{Outcome, Sandbox, build, program_source, workspace_dir};

use super::cost::TIMED_RUNS;
use super::report::{Row, Table};
use crate::setup::catalog;

/// Whole tiles, and no power of two, whose stride would make the scalar loop miss its cache.
const SIDE: &str = "576";

#[derive(Deserialize)]
struct Launch {
    wave_instructions: u64,
    seconds: f64,
}

pub fn measure() -> Result<Vec<Table>> {
    catalog::hip().install()?;
    let sgemm = build::hip_program(&program_source("sgemm.cu"));
    let source = workspace_dir().join("xtask/src/bench/scalar_sgemm.c");
    let scalar = build::cc(&source, &["-O2"]);
    let launch = || -> Result<Launch> {
        let sandbox = Sandbox::new();
        let stats = sandbox.path("stats.jsonl");
        Outcome::of(sandbox.command(&sgemm).arg(SIDE).env("CUPROUS_STATS", &stats)).assert_passed();
        Ok(serde_json::from_str(&fs::read_to_string(stats)?)?)
    };
    let scalar_loop = || -> Result<f64> {
        Ok(Outcome::of(Command::new(&scalar).arg(SIDE)).assert_success().stdout.trim().parse()?)
    };

    // They take turns, so that a busy moment does not fall on one alone.
    let ([mut peer, mut one, mut two], mut instructions) = ([f64::INFINITY; 3], 0);
    for _ in 0..TIMED_RUNS {
        peer = peer.min(on_cores(1, scalar_loop)?);
        let alone = on_cores(1, launch)?;
        (one, instructions) = (one.min(alone.seconds), alone.wave_instructions);
        two = two.min(on_cores(2, launch)?.seconds);
    }

    let row = |name, ours: f64, peer: f64| Row::new(name, "ms", ours * 1e3, peer * 1e3).headline();
    let rows = vec![
        row("software GPU on one core, to the scalar loop", one, peer).at_most(3.0),
        row("software GPU on two cores, to one", two, one).at_most(1.0 / 1.7),
    ];
    let rate = instructions as f64 / one / 1e6;
    let title = format!(
        "`sgemm` of side {SIDE}, at {rate:.0} million wave instructions a second on one core"
    );
    Ok(vec![Table::new(title, "Peer", rows)])
}

/// The programs that `work` starts have only `count` cores.
fn on_cores<T: Send>(count: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let allowed = sched_getaffinity(None)?;
    let mut available = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core));
    let mut chosen = CpuSet::new();
    for _ in 0..count {
        chosen.set(available.next().with_context(|| format!("this figure needs {count} cores"))?);
    }
    let confined = || sched_setaffinity(None, &chosen).map_err(Into::into).and_then(|()| work());
    thread::scope(|scope| scope.spawn(confined).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
