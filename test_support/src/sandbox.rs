//! Runs programs on the software GPU, apart from the user's settings and from other tests.

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hip_api::DeviceChoice;
use tempfile::TempDir;

use crate::{Outcome, decode_log, dist};

/// What the software GPU is, unless it is told to be one of the others.
pub const USUAL_PROCESSOR: &str = DeviceChoice::SOFT_PROCESSORS[0];
pub const OTHER_PROCESSORS: &[&str] = DeviceChoice::SOFT_PROCESSORS.split_at(1).1;

/// A temporary folder with a kernel cache of its own, which starts empty.
#[derive(Debug)]
pub struct Sandbox {
    dir: TempDir,
    device: String,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let dir = TempDir::with_prefix("cuprous-").expect("a temporary folder can be made");
        Self { dir, device: "soft".into() }
    }

    /// With a GPU of this processor, or of each of several between commas.
    pub fn on(processors: &str) -> Self {
        Self { device: format!("soft:{processors}"), ..Self::new() }
    }

    /// Where `name` would lie in the sandbox.
    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// Writes a file in the sandbox, and returns its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::write(&path, contents).expect("the sandbox is writable");
        path
    }

    pub fn cache_dir(&self) -> PathBuf {
        self.path("cache")
    }

    /// A command with this sandbox's cache and the software GPU selected, and no library preloaded.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"CUPROUS_") && name != decode_log::VARIABLE {
                command.env_remove(name);
            }
        }
        // Cargo points the library path at its own folders, which hold unstaged libraries.
        command.env_remove("LD_LIBRARY_PATH").env_remove("LD_PRELOAD");
        command.env("CUPROUS_CACHE_DIR", self.cache_dir()).env("CUPROUS_DEVICE", &self.device);
        command.env("CUPROUS_SOFT_RACES", "1");
        command
    }

    /// Like [`Self::command`], with the distribution's `libcuda.so.1` preloaded.
    pub fn preloaded(&self, program: impl AsRef<OsStr>) -> Command {
        // The loader splits `LD_PRELOAD` at spaces, which a checkout's path may hold.
        let mut command = self.command(program);
        command.env("LD_PRELOAD", self.link_to_dist().join("lib/libcuda.so.1"));
        command
    }

    /// Like [`Self::command`], through `cuprous run`.
    pub fn through_run(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.command(dist().cuprous());
        command.args(["run", "--"]).arg(program).env("XDG_DATA_HOME", self.path("data"));
        command
    }

    /// Runs a CUDA program under `LD_PRELOAD`.
    pub fn run(&self, program: &Path) -> Outcome {
        Outcome::of(&mut self.preloaded(program))
    }

    fn link_to_dist(&self) -> PathBuf {
        let link = self.path("dist");
        if !link.is_symlink() {
            std::os::unix::fs::symlink(dist().root(), &link).expect("the sandbox is writable");
        }
        link
    }
}
