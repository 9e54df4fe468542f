//! The workspace's folders, and a lock for processes that share them.

use std::env;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};

pub fn workspace_dir() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate lies in the workspace")
}

/// One of the self-checking programs, by its file name.
pub fn program_source(file: &str) -> PathBuf {
    workspace_dir().join("system_tests/programs").join(file)
}

pub fn target_dir() -> PathBuf {
    configured_dir("CARGO_TARGET_DIR", "target")
}

/// The folder that `variable` names, else `default` in the workspace.
pub(crate) fn configured_dir(variable: &str, default: &str) -> PathBuf {
    let configured = env::var_os(variable).and_then(|dir| path::absolute(dir).ok());
    configured.unwrap_or_else(|| workspace_dir().join(default))
}

/// Creates `dir`, and keeps other threads and processes that lock it waiting until the result is
/// dropped.
pub fn lock(dir: &Path) -> Result<File> {
    let locked = fs::create_dir_all(dir).and_then(|()| {
        let handle = File::open(dir)?;
        handle.lock()?;
        Ok(handle)
    });
    locked.with_context(|| format!("cannot lock {}", dir.display()))
}
