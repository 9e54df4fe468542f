//! Finds the libraries that are installed with this executable.
//!
//! Every installation has a `bin` and a `lib` side by side, which is how the driver finds its worker.
//! An executable that carries its libraries makes that pair in the user's data folder.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::carried;

pub const DRIVER_LIBRARY: &str = "libcuda.so.1";
/// The runner of the differential suite.
pub const SUITE: &str = "ptx_tests";
pub const HOOKS_LIBRARY: &str = "libcuprous_hooks.so";

/// The loader splits `LD_LIBRARY_PATH` at these, and has no way to escape them.
const PATH_SEPARATORS: &[u8] = b":;";
/// The loader replaces these in any path, and has no way to escape them either.
const LOADER_TOKENS: [&str; 4] = ["$LIB", "$ORIGIN", "$PLATFORM", "${"];
const MOVE_DATA: &str = "cannot set up cuprous's data folder; XDG_DATA_HOME names another place";

/// `lib`, beside the `bin` that holds this executable or a link to it.
pub fn lib_dir() -> Result<PathBuf> {
    static UNPACKED: OnceLock<PathBuf> = OnceLock::new();
    let executable = executable()?;
    if carried::FILES.is_empty() {
        let root = executable.ancestors().nth(2);
        return Ok(root.context("this executable is not in a `bin` folder")?.join("lib"));
    }
    if let Some(lib_dir) = UNPACKED.get() {
        return Ok(lib_dir.clone());
    }
    let lib_dir = unpack(&executable).context(MOVE_DATA)?;
    Ok(UNPACKED.get_or_init(|| lib_dir).clone())
}

/// [`lib_dir`] or, if the loader would split that, a link to it.
pub fn searchable_lib_dir() -> Result<PathBuf> {
    let lib_dir = lib_dir()?;
    if holds_any(&lib_dir, PATH_SEPARATORS) {
        link_to(&lib_dir)
    } else if holds_any(&lib_dir, b" ") {
        // Only `LD_PRELOAD` is split at spaces, and `run` can do without a path there.
        Ok(link_to(&lib_dir).unwrap_or(lib_dir))
    } else {
        Ok(lib_dir)
    }
}

fn link_to(lib_dir: &Path) -> Result<PathBuf> {
    let alias = data_dir()?.join("link-to-lib");
    ensure!(
        !holds_any(&alias, PATH_SEPARATORS),
        "the loader cannot search {}: set XDG_DATA_HOME to a path without `:` or `;`",
        alias.display()
    );
    link(lib_dir, &alias).context(MOVE_DATA)?;
    Ok(alias)
}

/// The path of the library `name`, which must be there.
pub fn library(name: &str) -> Result<PathBuf> {
    let path = lib_dir()?.join(name);
    ensure!(
        path.is_file(),
        "{} is missing: install cuprous again, and keep its `bin` and `lib` folders side by side",
        path.display()
    );
    let text = path.to_string_lossy();
    if let Some(token) = LOADER_TOKENS.into_iter().find(|token| text.contains(token)) {
        bail!("the loader would expand `{token}` in {text}: move cuprous to a path without it");
    }
    Ok(path)
}

pub fn holds_any(path: &Path, separators: &[u8]) -> bool {
    path.as_os_str().as_encoded_bytes().iter().any(|byte| separators.contains(byte))
}

fn executable() -> Result<PathBuf> {
    env::current_exe().context("cannot find this executable")
}

/// This installation's own. It is named after the executable's path, so an upgrade takes it over.
fn data_dir() -> Result<PathBuf> {
    let configured = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    let base = configured.or_else(|| Some(env::home_dir()?.join(".local/share")));
    let name = blake3::hash(executable()?.as_os_str().as_encoded_bytes()).to_hex();
    Ok(base
        .context("there is no home folder: set XDG_DATA_HOME")?
        .join("cuprous")
        .join(&name[..16]))
}

fn unpack(executable: &Path) -> Result<PathBuf> {
    let root = data_dir()?;
    let lib_dir = root.join("lib");
    carried::unpack(&lib_dir)?;
    link(Path::new(DRIVER_LIBRARY), &lib_dir.join("libcuda.so"))?;
    link(executable, &root.join("bin/cuprous"))?;
    Ok(lib_dir)
}

/// Makes `place` a link to `target`, in one step, since other processes may be doing the same.
fn link(target: &Path, place: &Path) -> Result<()> {
    if place.read_link().is_ok_and(|present| present == target) {
        return Ok(());
    }
    let dir = place.parent().context("a link needs a folder")?;
    fs::create_dir_all(dir)
        .and_then(|()| tempfile::Builder::new().make_in(dir, |path| symlink(target, path)))
        .and_then(|link| Ok(link.persist(place)?))
        .with_context(|| format!("cannot write {}", place.display()))
}
