//! The subcommands, one to a file.

mod compile;
mod doctor;
mod run;
mod worker;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Compile(compile::Args),
    Doctor(doctor::Args),
    /// Compile kernels for libcuda.so.1, which starts this itself
    #[command(hide = true)]
    Worker,
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Compile(args) => compile::run(args),
            Self::Doctor(args) => doctor::run(args),
            Self::Worker => worker::run(),
        }
    }
}
