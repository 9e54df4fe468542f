//! `cuprous cache`

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use bytesize::ByteSize;
use kernel_cache::{Cache, Usage};

/// Show or empty the cache of compiled kernels
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Say where the cache is, and how full
    Info,
    /// Remove every compiled kernel, and nothing that cuprous did not write
    Clear,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (cache, mut out) = (Cache::from_env()?, io::stdout().lock());
    let dir = cache.dir().display();
    match args.action {
        Action::Info => {
            let Usage { kernels, bytes } = cache.usage()?;
            writeln!(out, "folder   {dir}\nkernels  {kernels}")?;
            writeln!(out, "size     {}\nlimit    {}", ByteSize(bytes), cache.limit())?;
        }
        Action::Clear => {
            let Usage { kernels, bytes } = cache.clear()?;
            let noun = if kernels == 1 { "kernel" } else { "kernels" };
            writeln!(out, "removed {kernels} {noun} ({}) from {dir}", ByteSize(bytes))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
