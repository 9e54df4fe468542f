//! `cuprous check`: says beforehand which kernels will run, and why the others will not.

mod examine;
mod libraries;
mod report;
mod text;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use kernel_abi::Capability;
use rayon::prelude::*;

use self::examine::Examiner;
use self::report::{Report, Status};
use crate::inputs;

/// The main thread's, on which the compile worker translates, and as much again for nested jobs.
const STACK_SIZE: usize = 16 << 20;

/// Say which kernels will run, and why the others will not
///
/// Exits with 0 if all will run, 1 if some will not, and 2 if a file cannot be read.
#[derive(clap::Args)]
pub struct Args {
    /// PTX text, fat binaries, cubins, objects, archives, executables, shared libraries or folders
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,

    /// Ask only whether the PTX is valid, not whether cuprous can run it
    #[arg(long)]
    syntax_only: bool,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    // An exit code of 1 is a verdict on the kernels, so no other failure may have it.
    let status = check(&args).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        Status::Error
    });
    Ok(ExitCode::from(status as u8))
}

fn check(args: &Args) -> Result<Status> {
    let report = examine_all(args)?;
    match print(&report, args.json) {
        // The reader has seen enough, and the verdict stands.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        printed => printed.context("cannot write the report")?,
    }
    for file in &report.files {
        if let Some(cause) = &file.error {
            // There is nowhere left to report a failure of this.
            let _ = writeln!(io::stderr(), "error: cannot read {}: {cause}", file.path);
        }
    }
    Ok(report.status)
}

fn examine_all(args: &Args) -> Result<Report> {
    let capability = Capability::from_env()?;
    let inputs = inputs::find(&args.paths);
    // It draws itself only on a terminal.
    let progress = ProgressBar::new(inputs.iter().map(|input| input.size).sum())
        .with_style(ProgressStyle::with_template("checking {wide_bar} {percent:>3}% {msg}")?);
    let examiner = Examiner::new(args.syntax_only, capability, &progress);
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build()?;
    let files =
        pool.install(|| inputs.into_par_iter().filter_map(|it| examiner.file(it)).collect());
    progress.finish_and_clear();
    Ok(Report::new(args.syntax_only, files))
}

fn print(report: &Report, json: bool) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    if json {
        serde_json::to_writer_pretty(&mut out, report)?;
        writeln!(out)?;
    } else {
        text::write(&mut out, report)?;
    }
    out.flush()
}
