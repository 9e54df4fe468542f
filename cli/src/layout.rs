//! Finds the libraries that are installed with this executable.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

pub const DRIVER_LIBRARY: &str = "libcuda.so.1";
/// The runner of the differential suite.
pub const SUITE: &str = "ptx_tests";
pub const HOOKS_LIBRARY: &str = "libcuprous_hooks.so";

/// `lib`, beside the `bin` that holds this executable.
pub fn lib_dir() -> Result<PathBuf> {
    let executable = env::current_exe().context("cannot find this executable")?;
    let root = executable.ancestors().nth(2).context("this executable is not in a `bin` folder")?;
    Ok(root.join("lib"))
}

/// The path of the library `name`, which must be there.
pub fn library(name: &str) -> Result<PathBuf> {
    let path = lib_dir()?.join(name);
    ensure!(
        path.is_file(),
        "{} is missing: keep cuprous's `bin` and `lib` folders side by side, \
         as `cargo xtask dist` builds them",
        path.display()
    );
    Ok(path)
}
