//! What the tests only sample: everything on each other processor of the software GPU.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use system_tests::{program, program_files};
use test_support::{Cuda, OTHER_PROCESSORS, Outcome, Sandbox, decode_log, dist, process};

use crate::setup::catalog;

pub fn run(seed: u64) -> Result<()> {
    catalog::cuda(&[Cuda::V13]).install()?;
    let passes = |processor: &&&str| -> bool {
        let outcome = everything_on(processor, seed);
        println!(
            "==> {processor}: {}",
            outcome.as_ref().map_or_else(|it| format!("{it:#}"), Clone::clone)
        );
        outcome.is_ok()
    };
    let failed: Vec<_> = OTHER_PROCESSORS.par_iter().filter(|it| !passes(it)).copied().collect();
    ensure!(failed.is_empty(), "not all passes on {}", failed.join(" and "));
    let mut witnesses = process::cargo();
    witnesses.args(["test", "--package", "soft_gpu"]).env("CUPROUS_SOFT_ALL_CASES", "1");
    process::run(&mut witnesses)
}

fn everything_on(processor: &str, seed: u64) -> Result<String> {
    let sandbox = Sandbox::on(processor);
    let log = sandbox.path("executed.s");
    let files = program_files();
    for file in &files {
        let mut command = sandbox.preloaded(program(Cuda::V13, file));
        let outcome = Outcome::of(command.env(decode_log::VARIABLE, &log));
        ensure!(
            outcome.status.success() && outcome.stdout.starts_with("PASS"),
            "{file}: {outcome}"
        );
    }
    let mut suite = sandbox.command(dist().suite());
    suite.arg("--driver").arg(dist().libcuda()).args(["--seed", &seed.to_string()]);
    let outcome = Outcome::of(suite.env(decode_log::VARIABLE, &log));
    ensure!(outcome.status.success(), "{outcome}");
    let (programs, decoded) = (files.len(), decode_log::check(&log)?);
    let suite = outcome.stdout.trim_end();
    Ok(format!("{suite}; {programs} programs; llvm-mc agrees on {decoded} instructions"))
}
