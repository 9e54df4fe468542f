//! The cost of parsing the corpus's largest module, and how it grows with the input.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use test_support::process::{self, cargo};
use test_support::{Sandbox, target_dir};
use wait4::Wait4;

use super::{CUDA, TIMED_RUNS};
use crate::corpus;
use crate::setup::catalog;

const COPIES: usize = 10;

/// What a whole process used. CPU time, unlike the clock's, leaves out waiting for a busy machine.
#[derive(Clone, Copy)]
struct Cost {
    cpu_seconds: f64,
    peak_bytes: f64,
}

pub fn run() -> Result<()> {
    catalog::cuda(&[CUDA]).install()?;
    let module = corpus::largest_module()?;
    let parser = build_parser()?;
    let sandbox = Sandbox::new();
    let larger = sandbox.path("larger.ptx");
    write_repeated(&module, &larger)?;

    let once = least_cost(Command::new(&parser).arg(&module))?;
    let repeated = least_cost(Command::new(&parser).arg(&larger))?;
    let mut ptxas = Command::new(CUDA.ptxas());
    ptxas.args(["-O3", &format!("-arch=sm_{}", corpus::sm_number(&module)?)]).arg(&module);
    let ptxas = cost(ptxas.arg("-o").arg(sandbox.path("output")))?;
    let text_bytes = fs::metadata(&module)?.len() as f64;

    println!("Parsing the corpus's largest module, of {:.1} MB", text_bytes / 1e6);
    println!("{:<28}{:>12}{:>12}", "", "CPU ms", "peak MB");
    for (what, cost) in
        [("parser", once), ("parser, tenfold input", repeated), ("ptxas -O3", ptxas)]
    {
        println!("{what:<28}{:>12.0}{:>12.1}", cost.cpu_seconds * 1e3, cost.peak_bytes / 1e6);
    }
    println!("{:<28}{:>12}{:>12}", "", "ratio", "at most");
    for (what, ratio, limit) in [
        ("time to ptxas's", once.cpu_seconds / ptxas.cpu_seconds, 0.008),
        ("memory to the text", once.peak_bytes / text_bytes, 8.0),
        ("time, tenfold input", repeated.cpu_seconds / once.cpu_seconds, 12.0),
        ("memory, tenfold input", repeated.peak_bytes / once.peak_bytes, 12.0),
    ] {
        let mark = if ratio > limit { "  missed" } else { "" };
        println!("{what:<28}{ratio:>12.4}{limit:>12}{mark}");
    }
    Ok(())
}

fn build_parser() -> Result<PathBuf> {
    let build = ["build", "--quiet", "--release", "--package", "ptx_parser", "--example", "parse"];
    process::run(cargo().args(build).arg("--target-dir").arg(target_dir()))?;
    Ok(target_dir().join("release/examples/parse"))
}

/// One header, and the rest many times over. The parser does not mind that names repeat.
fn write_repeated(module: &Path, output: &Path) -> Result<()> {
    const HEADER_END: &str = ".address_size 64";
    let text = fs::read_to_string(module)?;
    let (header, items) = text.split_once(HEADER_END).context("the module has no header")?;
    let mut file = File::create(output)?;
    write!(file, "{header}{HEADER_END}")?;
    Ok((0..COPIES).try_for_each(|_| file.write_all(items.as_bytes()))?)
}

/// The cost of the quickest of several runs.
fn least_cost(command: &mut Command) -> Result<Cost> {
    let costs = (0..TIMED_RUNS).map(|_| cost(command)).collect::<Result<Vec<_>>>()?;
    costs.into_iter().min_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds)).context("nothing ran")
}

fn cost(command: &mut Command) -> Result<Cost> {
    let ended = command.stdout(Stdio::null()).spawn()?.wait4()?;
    ensure!(ended.status.success(), "{command:?} failed ({})", ended.status);
    let used = ended.rusage;
    Ok(Cost {
        cpu_seconds: (used.utime + used.stime).as_secs_f64(),
        peak_bytes: used.maxrss as f64,
    })
}
