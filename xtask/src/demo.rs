//! `cargo xtask demo`

use std::process::Command;

use anyhow::Result;
use test_support::{Cuda, Dist, build, process, program_source};

use crate::setup::catalog;

pub fn run() -> Result<()> {
    let cuda = Cuda::V13;
    catalog::build_tools().and(catalog::cuda(&[cuda])).install()?;
    let dist = Dist::build()?;

    let source = program_source("sgemm.cu");
    println!("Building {} with the nvcc of {cuda}.", source.display());
    let program = build::nvcc(cuda, &source, &[]);

    println!("$ {} run -- {}", dist.cuprous().display(), program.display());
    process::run(Command::new(dist.cuprous()).args(["run", "--"]).arg(program))
}
