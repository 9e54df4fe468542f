//! `cargo xtask bench`: each figure beside its peer's, from the same run.

pub mod parsing;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Deserialize;
use test_support::launch_cost::{self, Cost};
use test_support::{Cuda, Dist, Outcome, Sandbox, build, process, program_source};

use crate::setup::catalog;

/// These build as both CUDA and HIP.
const PROGRAMS: [&str; 5] = ["saxpy", "sgemm", "reduce", "softmax", "layernorm"];
const CUDA: Cuda = Cuda::V13;
const TIMED_RUNS: usize = 5;

pub fn run() -> Result<()> {
    catalog::build_tools().and(catalog::cuda(&[CUDA])).and(catalog::hip()).install()?;
    let dist = Dist::build()?;

    println!("Wave instructions executed on the software GPU (gfx1100), with PTX from {CUDA}");
    compare("clang HIP", |source| {
        let sandbox = Sandbox::new();
        let translated = wave_instructions(sandbox.preloaded(build::nvcc(CUDA, source, &[])))?;
        let native = wave_instructions(sandbox.command(build::hip_program(source)))?;
        Ok([translated, native].map(|count| count as f64))
    })?;

    println!("\nMilliseconds to compile the module's PTX, best of {TIMED_RUNS}");
    compare("ptxas -O3", |source| {
        let ptx = build::nvcc(CUDA, source, &["-ptx", "-arch=sm_75"]);
        let ours =
            compile_time(Command::new(dist.cuprous()).args(["compile", "--gpu", "gfx1100"]), &ptx)?;
        let theirs = compile_time(Command::new(CUDA.ptxas()).args(["-O3", "-arch=sm_75"]), &ptx)?;
        Ok([ours, theirs].map(|time| time.as_secs_f64() * 1e3))
    })?;

    println!();
    launches()?;
    println!();
    parsing::run()
}

pub fn launches() -> Result<()> {
    catalog::build_tools().and(catalog::cuda(&[CUDA])).install()?;
    let [through_driver, straight] = launch_cost::measure();
    let added = Cost {
        nanoseconds: through_driver.nanoseconds - straight.nanoseconds,
        allocations: through_driver.allocations - straight.allocations,
    };
    println!("One launch of an empty kernel on the software GPU, until the call returns");
    println!("{:<16}{:>12}{:>12}", "", "nanoseconds", "allocations");
    for (way, cost) in [("cuprous", through_driver), ("HIP alone", straight), ("added", added)] {
        println!("{way:<16}{:>12.0}{:>12.0}", cost.nanoseconds, cost.allocations);
    }
    println!("{:<16}{:>12.2}", "added / HIP", added.nanoseconds / straight.nanoseconds);
    Ok(())
}

/// Prints a table. `measure` gives cuprous's figure for a source file, and the peer's.
fn compare(peer: &str, measure: impl Fn(&Path) -> Result<[f64; 2]>) -> Result<()> {
    println!("{:<16}{:>12}{peer:>12}{:>8}", "program", "cuprous", "ratio");
    let mut product = 1.0;
    for name in PROGRAMS {
        let [ours, theirs] = measure(&program_source(&format!("{name}.cu")))?;
        println!("{name:<16}{ours:>12.0}{theirs:>12.0}{:>8.2}", ours / theirs);
        product *= ours / theirs;
    }
    println!("{:<40}{:>8.2}", "geometric mean", product.powf(1.0 / PROGRAMS.len() as f64));
    Ok(())
}

/// The sum over all of a program's launches. Only a run with right results counts.
fn wave_instructions(mut program: Command) -> Result<u64> {
    #[derive(Deserialize)]
    struct Launch {
        wave_instructions: u64,
    }

    let sandbox = Sandbox::new();
    let stats = sandbox.path("stats.jsonl");
    Outcome::of(program.env("CUPROUS_STATS", &stats)).assert_passed();
    let launches = fs::read_to_string(stats).context("the program launched no kernel")?;
    launches.lines().map(|line| Ok(serde_json::from_str::<Launch>(line)?.wave_instructions)).sum()
}

/// The whole process, start-up included.
fn compile_time(compiler: &mut Command, ptx: &Path) -> Result<Duration> {
    let sandbox = Sandbox::new();
    compiler.arg(ptx).arg("-o").arg(sandbox.path("output"));
    let mut best = Duration::MAX;
    for _ in 0..TIMED_RUNS {
        let start = Instant::now();
        process::run(compiler)?;
        best = best.min(start.elapsed());
    }
    Ok(best)
}
