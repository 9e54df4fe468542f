//! The subcommands, one to a module.

mod cache;
mod check;
mod compile;
mod describe;
mod doctor;
mod precompile;
mod run;
mod selftest;
mod worker;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Check(check::Args),
    Compile(compile::Args),
    Precompile(precompile::Args),
    Cache(cache::Args),
    Doctor(doctor::Args),
    Selftest(selftest::Args),
    Describe(describe::Args),
    /// Compile kernels for libcuda.so.1, which starts this itself
    #[command(hide = true)]
    Worker,
    #[command(hide = true)]
    SpirvWorker(compile::spirv::WorkerArgs),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Check(args) => check::run(args),
            Self::Compile(args) => compile::run(args),
            Self::Precompile(args) => precompile::run(args),
            Self::Cache(args) => cache::run(args),
            Self::Doctor(args) => doctor::run(args),
            Self::Selftest(args) => selftest::run(args),
            Self::Describe(args) => describe::run(args),
            Self::Worker => worker::run(),
            Self::SpirvWorker(args) => compile::spirv::work(args),
        }
    }
}
