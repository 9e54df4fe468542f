//! The subcommands, one to a file.

mod doctor;
mod run;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Doctor(doctor::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Doctor(args) => doctor::run(args),
        }
    }
}
