//! The `cuprous` command.

mod carried;
mod commands;
mod inputs;
mod layout;
mod misspelling;
mod spirv_options;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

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
    let cli = Cli::try_parse()
        .unwrap_or_else(|error| misspelling::list_valid_names(error, Cli::command()).exit());
    cli.command.run().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
