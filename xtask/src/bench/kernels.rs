//! The generated code, beside clang's native HIP build.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use test_support::{Outcome, Sandbox, build, program_source};

use super::CUDA;
use super::report::{Row, Table};
use crate::setup::catalog;

/// These build as both CUDA and HIP.
const PROGRAMS: [&str; 5] = ["saxpy", "sgemm", "reduce", "softmax", "layernorm"];

pub fn measure() -> Result<Vec<Table>> {
    catalog::hip().install()?;
    let mut rows = Vec::new();
    for name in PROGRAMS {
        let (source, sandbox) = (program_source(&format!("{name}.cu")), Sandbox::new());
        let translated = wave_instructions(sandbox.preloaded(build::nvcc(CUDA, &source, &[])))?;
        let native = wave_instructions(sandbox.command(build::hip_program(&source)))?;
        rows.push(Row::new(name, "", translated as f64, native as f64).at_most(1.2));
    }
    rows.push(Row::geometric_mean("executed instructions, mean", &rows).at_most(1.0).headline());
    let title = format!("Wave instructions executed on the software GPU, with PTX from {CUDA}");
    Ok(vec![Table::new(title, "clang HIP", rows)])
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
