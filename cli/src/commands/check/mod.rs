//! `cuprous check`: says beforehand which kernels will run, and why the others will not.

mod examine;
mod libraries;
mod report;
mod text;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use kernel_abi::{Capability, CompileError};
use rayon::prelude::*;

use self::examine::{Examiner, Question};
use self::report::{Report, Status};
use crate::inputs;
use crate::spirv_options::{SPIRV, SpirvOptions, processor};

/// Processors differ only in the largest stack frame.
const DEFAULT_GPU: &str = "gfx1100";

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

    /// Check for one processor, such as gfx942, or for `spirv` [default: gfx1100]
    #[arg(long, value_name = "TARGET", conflicts_with = "syntax_only")]
    gpu: Option<String>,

    #[command(flatten)]
    spirv: SpirvOptions,
}

pub fn run(args: Args) -> Result<ExitCode> {
    // An exit code of 1 is a verdict on the kernels, so no other failure may have it.
    let status = check(&args).unwrap_or_else(|error| {
        // One of these is rendered already.
        let prefix = if error.is::<CompileError>() { "" } else { "error: " };
        eprintln!("{prefix}{error:#}");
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

fn question(args: &Args) -> Result<Question> {
    if args.gpu.as_deref() == Some(SPIRV) {
        return Ok(Question::Translates(args.spirv.device()?));
    }
    ensure!(!args.spirv.are_given(), "the options for SPIR-V need `--gpu {SPIRV}`");
    Ok(match args.syntax_only {
        true => Question::IsValid,
        false => Question::Runs(processor(args.gpu.as_deref().unwrap_or(DEFAULT_GPU))?),
    })
}

fn examine_all(args: &Args) -> Result<Report> {
    let capability = Capability::from_env()?;
    let inputs = inputs::find(&args.paths);
    // It draws itself only on a terminal.
    let progress = ProgressBar::new(inputs.iter().map(|input| input.size).sum())
        .with_style(ProgressStyle::with_template("checking {wide_bar} {percent:>3}% {msg}")?);
    let examiner = Examiner::new(question(args)?, capability, &progress);
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build()?;
    let files =
        pool.install(|| inputs.into_par_iter().filter_map(|it| examiner.file(it)).collect());
    progress.finish_and_clear();
    Ok(Report::new(args.syntax_only, args.gpu.clone(), files))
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
