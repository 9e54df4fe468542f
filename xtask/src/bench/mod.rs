//! `cargo xtask bench`: each figure beside its peer's, from the same run.

mod cost;
mod emulator;
mod kernels;
mod launches;
mod parsing;
mod report;

use std::fs;

use anyhow::Result;
use clap::ValueEnum;
use test_support::{Cuda, Dist, target_dir};

use self::report::Table;
use crate::setup::catalog;

const CUDA: Cuda = Cuda::V13;

#[derive(Clone, Copy, ValueEnum)]
pub enum Part {
    /// The software GPU, beside a scalar loop on the host
    Emulator,
    /// The generated code, beside native HIP's
    Kernels,
    /// What the driver adds to a launch
    Launches,
    /// The parser alone
    Parsing,
}

impl Part {
    fn measure(self) -> Result<Vec<Table>> {
        match self {
            Self::Emulator => emulator::measure(),
            Self::Kernels => kernels::measure(),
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
    println!("The figures are in {}.", folder.display());
    Ok(())
}
