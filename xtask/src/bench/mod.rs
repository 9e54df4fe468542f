//! `cargo xtask bench`: each figure beside its peer's, from the same run.

mod chart;
mod compiling;
mod cost;
mod cublas;
mod emulator;
mod growth;
mod kernels;
mod launches;
mod llama;
mod parsing;
mod processors;
mod report;
mod starting;
mod triton;
mod workers;

use std::fs;

use anyhow::Result;
use clap::ValueEnum;
use test_support::{Cuda, Dist, target_dir};

use self::report::Table;
use crate::setup::catalog;

const CUDA: Cuda = Cuda::V13;

#[derive(Clone, Copy, ValueEnum)]
pub enum Part {
    // First, since Linux counts our own peak memory into a child's, and the parser's is small.
    /// The parser alone
    Parsing,
    /// The wait for a first kernel, and for all
    Starting,
    /// What ten times the input costs
    Growth,
    /// A worker's memory over the whole corpus, which takes minutes
    Workers,
    /// The generated code, beside native HIP's
    Kernels,
    /// The same on the software GPU's other processors, and their matrix units
    Processors,
    /// Triton's matmul and attention, beside its own AMD back end's
    Triton,
    /// Our cuBLAS's product, beside that of Triton's AMD back end
    Cublas,
    /// What llama.cpp waits for its kernels, which takes ptxas minutes
    Llama,
    /// The software GPU, beside a scalar loop on the host
    Emulator,
    /// What the driver adds to a launch
    Launches,
}

impl Part {
    fn measure(self) -> Result<Vec<Table>> {
        match self {
            Self::Starting => starting::measure(),
            Self::Growth => growth::measure(),
            Self::Workers => workers::measure(),
            Self::Kernels => kernels::measure(),
            Self::Processors => processors::measure(),
            Self::Triton => triton::measure(),
            Self::Cublas => cublas::measure(),
            Self::Llama => llama::measure(),
            Self::Emulator => emulator::measure(),
            Self::Launches => launches::measure(),
            Self::Parsing => parsing::measure(),
        }
    }
}

pub fn run(parts: &[Part]) -> Result<()> {
    catalog::build_tools().and(catalog::cuda(&[CUDA])).install()?;
    Dist::build()?;
    let mut tables = Vec::new();
    for part in if parts.is_empty() { Part::value_variants() } else { parts } {
        tables.extend(part.measure()?.into_iter().inspect(Table::print));
    }

    let folder = target_dir().join("bench");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("figures.json"), serde_json::to_string_pretty(&tables)?)?;
    chart::draw(&tables, &folder.join("chart.svg"))?;
    println!("The figures are in {}.", folder.display());
    Ok(())
}
