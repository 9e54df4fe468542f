//! Runs the differential suite on a CUDA driver.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use ptx_tests::cases::{Cases, Family};
use ptx_tests::runner::{Driver, Sampling, Suite};

/// Holds what a CUDA driver computes to the PTX manual. Prints one line for each failure.
#[derive(Parser)]
struct Arguments {
    /// Run only the cases whose names contain this text, such as `cvt.rz`
    filter: Option<String>,
    /// The driver to test: cuprous's or NVIDIA's
    #[arg(long, default_value = "libcuda.so.1")]
    driver: PathBuf,
    /// Run only these families [default: all]
    #[arg(long)]
    family: Vec<Family>,
    /// Chooses the random inputs
    #[arg(long, default_value_t = Sampling::default().seed)]
    seed: u64,
    /// Multiplies the number of inputs
    #[arg(long, default_value_t = Sampling::default().depth)]
    depth: NonZeroUsize,
    /// Print the names of the cases instead of running them
    #[arg(long, conflicts_with = "ptx")]
    list: bool,
    /// Print the modules instead of running them
    #[arg(long)]
    ptx: bool,
}

fn main() -> Result<ExitCode> {
    let Arguments { filter, driver, family, seed, depth, list, ptx } = Arguments::parse();
    let filter = filter.unwrap_or_default();
    let families = if family.is_empty() { Family::value_variants() } else { &family };
    let cases = Cases::of(families).matching(&filter);
    ensure!(cases.names().next().is_some(), "no case's name contains {filter:?}: see --list");

    let mut stdout = io::stdout().lock();
    if list {
        cases.names().try_for_each(|name| writeln!(stdout, "{name}"))?;
        return Ok(ExitCode::SUCCESS);
    }
    let suite = Suite::new(cases, Sampling { seed, depth });
    if ptx {
        suite.modules().try_for_each(|module| writeln!(stdout, "{module}"))?;
        return Ok(ExitCode::SUCCESS);
    }
    let report = suite.run(&mut Driver::open(&driver)?);
    writeln!(stdout, "{report}")?;
    Ok(if report.failed_cases() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
