//! The `cuprous` command.

mod commands;
mod inputs;
mod layout;

use std::process::ExitCode;

use clap::Parser;

/// Runs unmodified CUDA programs on AMD GPUs.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// A syntax tree is many small allocations, made and freed a function at a time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    Cli::parse().command.run().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
