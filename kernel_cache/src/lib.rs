//! Compiled kernels on disk, so that a program's second run compiles nothing.
//!
//! Everything here can be compiled again, so an entry that is in any doubt counts as absent. An
//! entry is code that will be run, so only files that no other user could have written are read.

#![forbid(unsafe_code)]

mod entry;
mod key;

use std::env;
use std::fs::{DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{self, Path, PathBuf};

use kernel_abi::CompiledKernel;
pub use key::{BuildId, Key};
use tempfile::NamedTempFile;

/// Why the cache cannot be used. Kernels can still be compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no folder for the kernel cache: set CUPROUS_CACHE_DIR or HOME")]
    NoLocation,
    #[error("cannot use the kernel cache in {}: {cause}", dir.display())]
    Unusable { dir: PathBuf, cause: io::Error },
}

/// A cache folder. It is created when the first kernel is stored.
#[derive(Clone, Debug)]
pub struct Cache {
    dir: PathBuf,
}

impl Cache {
    pub fn at(dir: PathBuf) -> Self {
        Self { dir }
    }

    /// The cache in `CUPROUS_CACHE_DIR`, by default `$XDG_CACHE_HOME/cuprous`.
    pub fn from_env() -> Result<Self, Error> {
        // Made absolute now, since the application may change its folder later.
        let chosen = env::var_os("CUPROUS_CACHE_DIR").and_then(|dir| path::absolute(dir).ok());
        let default = || {
            let xdg = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
            let home = env::home_dir().map(|home| home.join(".cache"));
            Some([xdg, home].into_iter().flatten().find(|dir| dir.is_absolute())?.join("cuprous"))
        };
        chosen.or_else(default).map(Self::at).ok_or(Error::NoLocation)
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The kernel stored under `key`, unless its entry is absent, damaged or not private.
    pub fn load(&self, key: &Key) -> Result<Option<CompiledKernel>, Error> {
        match read_if_private(&self.entry_path(key)) {
            Ok(bytes) => Ok(bytes.and_then(|bytes| entry::decode(key, &bytes))),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(self.unusable(cause)),
        }
    }

    /// Stores `kernel` in one step: a reader finds the whole entry or none.
    pub fn store(&self, key: &Key, kernel: &CompiledKernel) -> Result<(), Error> {
        let write = || {
            let mut file = self.new_file()?;
            file.write_all(&entry::encode(key, kernel)?)?;
            file.persist(self.entry_path(key))?;
            Ok(())
        };
        write().map_err(|cause| self.unusable(cause))
    }

    /// Finds out whether kernels can be stored, by writing a file and removing it.
    pub fn check_writable(&self) -> Result<(), Error> {
        let probe = self.new_file().and_then(|mut file| file.write_all(b"probe"));
        probe.map_err(|cause| self.unusable(cause))
    }

    /// A folder of our own, since the user's choice may hold other things and be open to others.
    fn entries_dir(&self) -> PathBuf {
        self.dir.join("kernels")
    }

    fn entry_path(&self, key: &Key) -> PathBuf {
        self.entries_dir().join(key.to_string())
    }

    fn new_file(&self) -> io::Result<NamedTempFile> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.entries_dir())?;
        NamedTempFile::new_in(self.entries_dir())
    }

    fn unusable(&self, cause: io::Error) -> Error {
        Error::Unusable { dir: self.dir.clone(), cause }
    }
}

fn read_if_private(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let mut file = File::open(path)?;
    if !is_private(&file.metadata()?) {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

fn is_private(file: &Metadata) -> bool {
    const WRITABLE_BY_OTHERS: u32 = 0o022;
    file.uid() == rustix::process::geteuid().as_raw() && file.mode() & WRITABLE_BY_OTHERS == 0
}
