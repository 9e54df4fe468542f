//! A worker's memory, over every kernel of the corpus.

use std::fs::{self, File};

use anyhow::{Result, ensure};
use test_support::Sandbox;

use super::compiling::precompile;
use super::cost::Cost;
use super::report::{Row, Table};
use crate::corpus;

const REFUSALS: [&str; 2] = ["is not supported", "more errors are not shown"];
const SHOWN: usize = 3;
const LIMIT_MEGABYTES: f64 = (1u64 << 30) as f64 / 1e6;

pub fn measure() -> Result<Vec<Table>> {
    let mut peaks = Vec::new();
    for module in corpus::valid_modules()? {
        let sandbox = Sandbox::new();
        let errors = sandbox.path("errors");
        // It exits with 1 if it refuses any kernel, as it does those with matrix instructions.
        let mut precompile = precompile(&sandbox, &module, 2);
        let cost = Cost::of_exit(precompile.stderr(File::create(&errors)?), &[0, 1])?;
        for error in fs::read_to_string(errors)?.lines().filter(|it| it.starts_with("error")) {
            let is_refusal = REFUSALS.iter().any(|words| error.contains(words));
            ensure!(is_refusal, "{} does not compile: {error}", module.display());
        }
        let name = module.strip_prefix(corpus::folder())?.display().to_string();
        peaks.push((name, cost.peak_megabytes));
    }
    peaks.sort_by(|a, b| b.1.total_cmp(&a.1));
    let title = format!("Peak memory of a worker, in the worst of {} corpus modules", peaks.len());
    let row = |(name, peak)| Row::new(name, "MB", peak, LIMIT_MEGABYTES).at_most(1.0);
    Ok(vec![Table::new(title, "1 GiB", peaks.into_iter().take(SHOWN).map(row).collect())])
}
