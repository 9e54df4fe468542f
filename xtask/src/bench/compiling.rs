//! The ways in which a kernel comes to be compiled, each as one measurement.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use test_support::{Outcome, Sandbox, build, dist, workspace_dir};

use super::CUDA;
use super::cost::TIMED_RUNS;
use crate::corpus;

pub fn program_source(name: &str) -> PathBuf {
    workspace_dir().join("xtask/src/bench/programs").join(name)
}

/// From `cuModuleLoadData` until a kernel is ready.
pub struct FirstKernel {
    pub milliseconds: f64,
    /// What loading alone adds to the application at its peak.
    pub megabytes: f64,
}

impl FirstKernel {
    pub fn cold(module: &Path, kernel: &str) -> Result<Self> {
        Self::quickest(|| Self::of(&Sandbox::new(), module, kernel))
    }

    pub fn warm(module: &Path, kernel: &str) -> Result<Self> {
        let sandbox = Sandbox::new();
        Self::of(&sandbox, module, kernel)?;
        Self::quickest(|| Self::of(&sandbox, module, kernel))
    }

    fn quickest(run: impl Fn() -> Result<Self>) -> Result<Self> {
        let runs = (0..TIMED_RUNS).map(|_| run()).collect::<Result<Vec<_>>>()?;
        runs.into_iter()
            .min_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds))
            .context("none ran")
    }

    fn of(sandbox: &Sandbox, module: &Path, kernel: &str) -> Result<Self> {
        let program = build::driver_program(&program_source("first_kernel.c"));
        let outcome = Outcome::of(sandbox.preloaded(program).arg(module).arg(kernel));
        let figures = outcome.assert_success().stdout.trim().split_once(' ');
        let (milliseconds, megabytes) = figures.context("the program printed no figures")?;
        Ok(Self { milliseconds: milliseconds.parse()?, megabytes: megabytes.parse()? })
    }
}

/// Into the sandbox's cache. Its peak memory is that of the largest process, workers included.
pub fn precompile(sandbox: &Sandbox, module: &Path, workers: usize) -> Command {
    let mut command = sandbox.command(dist().cuprous());
    command.args(["precompile", "--gpu=gfx1100"]).arg(module);
    command.env("CUPROUS_JOBS", workers.to_string());
    command
}

/// The whole module in one process, on one core.
pub fn compile(sandbox: &Sandbox, module: &Path) -> Command {
    let mut command = sandbox.command(dist().cuprous());
    command.args(["compile", "--gpu=gfx1100", "-o-"]).arg(module);
    command
}

pub fn ptxas(module: &Path) -> Result<Command> {
    let mut ptxas = Command::new(CUDA.ptxas());
    ptxas.args(["-O3", &format!("-arch=sm_{}", corpus::sm_number(module)?), "-o", "/dev/null"]);
    ptxas.arg(module);
    Ok(ptxas)
}
