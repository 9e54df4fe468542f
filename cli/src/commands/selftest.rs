//! `cuprous selftest`: runs the differential suite on this machine's GPU.
//!
//! Each family runs in a process of its own, and goes into the report as it ends, so that the report
//! says how far a run got that crashed or hung.

use std::env;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Output};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::doctor;
use crate::layout::{self, DRIVER_LIBRARY, SUITE};

/// Check this machine's GPU against the PTX manual, and write a report
///
/// Exits with 0 if every result is right. The GPU is the first that $CUPROUS_DEVICE selects; for
/// another, set $HIP_VISIBLE_DEVICES.
#[derive(clap::Args)]
pub struct Args {
    /// Where the report goes
    #[arg(long, value_name = "FILE", default_value = "cuprous-selftest.txt")]
    report: PathBuf,
    /// Run only these families of cases [default: all]
    #[arg(long, value_name = "NAME")]
    family: Vec<String>,
}

pub fn run(Args { report: path, family: chosen }: Args) -> Result<ExitCode> {
    let (suite, driver) = (layout::library(SUITE)?, layout::library(DRIVER_LIBRARY)?);
    let known = output(Command::new(&suite).arg("--list-families"))?;
    ensure!(known.status.success(), "{} does not start: {}", suite.display(), text(&known));
    let known: Vec<_> = text(&known).lines().map(String::from).collect();
    for family in &chosen {
        ensure!(known.contains(family), "`{family}` is not one of {}", known.join(", "));
    }
    let families = if chosen.is_empty() { known } else { chosen };
    eprintln!(
        "{}\nThe first GPU is tested; HIP_VISIBLE_DEVICES chooses another.",
        doctor::chosen_device()?
    );

    let cannot_write = || format!("cannot write {}", path.display());
    let mut report = File::create(&path).with_context(cannot_write)?;
    let mut note = |text: String| writeln!(report, "{text}").with_context(cannot_write);
    note(text(&output(Command::new(env::current_exe()?).arg("doctor"))?))?;

    // The suite's kernels are of no further use, so they stay out of the user's cache.
    let cache = tempfile::tempdir().context("cannot make a temporary folder")?;
    let style = ProgressStyle::with_template("{elapsed} [{bar:40}] {pos}/{len} {msg}")?;
    let progress = ProgressBar::new(families.len() as u64).with_style(style);
    let mut failed = Vec::new();
    for family in progress.wrap_iter(families.iter()) {
        progress.set_message(family.clone());
        note(format!("== {family}"))?;
        let mut runner = Command::new(&suite);
        runner.arg("--driver").arg(&driver).args(["--family", family]);
        let outcome = output(runner.env("CUPROUS_CACHE_DIR", cache.path()))?;
        note(text(&outcome))?;
        if !outcome.status.success() {
            note(outcome.status.to_string())?;
            failed.push(family.as_str());
        }
    }
    progress.finish_and_clear();

    let verdict = match failed.len() {
        0 => format!("PASS: {0} of {0} families", families.len()),
        count => format!("FAIL: {count} of {} families: {}", families.len(), failed.join(", ")),
    };
    note(format!("\n{verdict}"))?;
    println!("{verdict}\nThe report, which can be attached to a bug, is in {}", path.display());
    Ok(if failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn output(command: &mut Command) -> Result<Output> {
    command.output().with_context(|| format!("cannot run {}", command.get_program().display()))
}

fn text(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stderr[..], &output.stdout].concat()).trim_end().to_owned()
}
