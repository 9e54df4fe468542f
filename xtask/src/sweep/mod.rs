//! `cargo xtask sweep`: the runs that are too long for the test command.

mod cublas;
mod ggml;
mod llama;
mod processors;
mod spirv;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use rayon::prelude::*;
use test_support::{Dist, Outcome, Sandbox};

use crate::corpus;
use crate::setup::catalog;

const PROGRAMS: u32 = 10_000;
const MATRIX_PROGRAMS: u32 = 3_000;
const PROGRAMS_PER_PROCESS: u32 = 500;
/// With gfx1100, for which `cargo xtask corpus` compiles.
const ONE_OF_EACH_FAMILY: [&str; 6] =
    ["gfx900", "gfx942", "gfx1010", "gfx1030", "gfx1151", "gfx1201"];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    /// Every input of the unary forms on 8 and 16 bits
    Halves,
    /// 10,000 random programs
    Programs,
    /// 3,000 random programs of matrix instructions
    Matrices,
    /// Sixteen times the tests' random calls of cuBLAS
    Cublas,
    /// Every input of sqrt.rn.f32
    Sqrt,
    /// Every input of rcp.rn.f32
    Rcp,
    /// Every input of ex2.approx.f32
    Ex2,
    /// Every input of lg2.approx.f32
    Lg2,
    /// Every input of tanh.approx.f32
    Tanh,
    /// The suite and the test programs on each other processor of the software GPU
    Processors,
    /// Compile the corpus for one processor of each other family
    Families,
    /// Translate the corpus to SPIR-V
    Spirv,
    /// The suite's SPIR-V on OpenCL, with every input
    Opencl,
    /// llama.cpp with three kinds of weights, beside its CPU build
    Llama,
    /// ggml's own tests of each operation
    Ggml,
}

impl Part {
    /// The runner's arguments, for each of the part's processes.
    fn jobs(self) -> Vec<String> {
        let programs = |family, count| {
            let job = |first| {
                format!("--family {family} --programs {first} {}", first + PROGRAMS_PER_PROCESS)
            };
            (0..count).step_by(PROGRAMS_PER_PROCESS as usize).map(job).collect()
        };
        match self {
            Part::Programs => programs("random", PROGRAMS),
            Part::Matrices => programs("random_matrix", MATRIX_PROGRAMS),
            Part::Cublas | Part::Processors | Part::Families | Part::Llama | Part::Ggml => {
                Vec::new()
            }
            Part::Spirv | Part::Opencl => Vec::new(),
            _ => Vec::from_iter(
                self.to_possible_value().map(|name| format!("--sweep {}", name.get_name())),
            ),
        }
    }
}

pub fn run(parts: &[Part], seed: u64) -> Result<()> {
    catalog::build_tools().install()?;
    let dist = Dist::build()?;
    let parts = if parts.is_empty() { Part::value_variants() } else { parts };
    let fails = |job: &String| {
        let (sandbox, start) = (Sandbox::new(), Instant::now());
        let mut runner = sandbox.command(dist.suite());
        runner.arg("--driver").arg(dist.libcuda()).args(["--seed", &seed.to_string()]);
        let outcome = Outcome::of(runner.args(job.split(' ')));
        let seconds = start.elapsed().as_secs();
        println!("==> {job} ({seconds} s)\n{}{}", outcome.stderr, outcome.stdout.trim_end());
        !outcome.status.success()
    };
    let jobs = parts.iter().flat_map(|part| part.jobs());
    let failed: Vec<_> = jobs.par_bridge().filter(fails).collect();
    ensure!(failed.is_empty(), "these runs of the suite failed:\n  {}", failed.join("\n  "));
    if parts.contains(&Part::Cublas) {
        cublas::run(seed)?;
    }
    if parts.contains(&Part::Processors) {
        processors::run(seed)?;
    }
    if parts.contains(&Part::Families) {
        let modules = corpus::valid_modules()?;
        ONE_OF_EACH_FAMILY.iter().try_for_each(|gpu| corpus::compile_all(gpu, &modules))?;
    }
    if parts.contains(&Part::Spirv) {
        catalog::spirv().install().and_then(|()| spirv::corpus(&dist))?;
    }
    if parts.contains(&Part::Opencl) {
        catalog::spirv().install().and_then(|()| spirv::suite(&dist, seed))?;
    }
    if parts.contains(&Part::Llama) {
        catalog::llama().install().and_then(|()| llama::run())?;
    }
    if parts.contains(&Part::Ggml) {
        catalog::llama().install().and_then(|()| ggml::run(seed))?;
    }
    Ok(())
}
