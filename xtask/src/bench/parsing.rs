//! The cost of parsing the corpus's largest module, and how it grows with the input.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use test_support::process::{self, cargo};
use test_support::{Sandbox, target_dir};

use super::compiling::ptxas;
use super::cost::Cost;
use super::report::{Row, Table};
use crate::corpus;

const COPIES: usize = 10;

pub fn measure() -> Result<Vec<Table>> {
    let module = corpus::module(&corpus::LARGEST)?;
    let parser = build_parser()?;
    let sandbox = Sandbox::new();
    let larger = sandbox.path("larger.ptx");
    write_repeated(&module, &larger)?;

    let parse = |file: &Path| {
        let mut command = Command::new(&parser);
        command.arg(file);
        Ok(command)
    };
    let [once, tenfold, ptxas] =
        Cost::in_turn([&|_| parse(&module), &|_| parse(&larger), &|_| ptxas(&module)])?;
    let text = fs::metadata(&module)?.len() as f64 / 1e6;

    let time = |name, ours: Cost, peer: Cost| {
        Row::new(name, "ms", ours.cpu_milliseconds, peer.cpu_milliseconds)
    };
    let rows = vec![
        time("CPU time, to `ptxas -O3`'s", once, ptxas).at_most(0.008),
        Row::new("peak memory, to the text", "MB", once.peak_megabytes, text).at_most(8.0),
        time("CPU time, tenfold input", tenfold, once).at_most(12.0),
        Row::new("memory, tenfold input", "MB", tenfold.peak_megabytes, once.peak_megabytes)
            .at_most(12.0),
    ];
    Ok(vec![Table::new("Parsing the corpus's largest module", "Peer", rows)])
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
