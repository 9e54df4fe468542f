//! Compiled kernels on disk, so that a program's second run compiles nothing.
//!
//! Everything here can be compiled again, so an entry that is in any doubt counts as absent. An
//! entry is code that will be run, so only files that no other user could have written are read.

#![forbid(unsafe_code)]

mod claim;
mod entry;
mod folder;
mod key;
mod space;

use std::path::{self, Path, PathBuf};
use std::time::SystemTime;
use std::{env, io};

use bytesize::ByteSize;
pub use claim::Claim;
use folder::Folder;
pub use folder::allow_size;
use kernel_abi::CompiledKernel;
pub use key::{BuildId, Key};
pub use space::Usage;

pub const LIMIT_VARIABLE: &str = "CUPROUS_CACHE_SIZE";
const DEFAULT_LIMIT: ByteSize = ByteSize::gib(1);

/// Why the cache cannot be used. Kernels can still be compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no folder for the kernel cache: set CUPROUS_CACHE_DIR or HOME")]
    NoLocation,
    #[error(
        "`{0}` is not a value of {LIMIT_VARIABLE}; the valid values are sizes such as 500MB or 4GiB"
    )]
    BadLimit(String),
    #[error("the kernel cache's limit of {0} is less than one kernel: raise {LIMIT_VARIABLE}")]
    TooSmall(ByteSize),
    #[error("cannot use the kernel cache in {}: {cause}", dir.display())]
    Unusable { dir: PathBuf, cause: io::Error },
}

/// A cache folder. It is created when it is first written.
#[derive(Clone, Debug)]
pub struct Cache {
    dir: PathBuf,
    folder: Folder,
    limit: ByteSize,
}

impl Cache {
    pub fn at(dir: PathBuf) -> Self {
        // A folder of our own, since the user's choice may be open to others.
        Self { folder: Folder::at(dir.join("kernels")), dir, limit: DEFAULT_LIMIT }
    }

    pub fn with_limit(self, limit: ByteSize) -> Self {
        Self { limit, ..self }
    }

    /// The cache in `CUPROUS_CACHE_DIR`, by default `$XDG_CACHE_HOME/cuprous`, of the size in
    /// `CUPROUS_CACHE_SIZE`.
    pub fn from_env() -> Result<Self, Error> {
        // Made absolute now, since the application may change its folder later.
        let chosen = env::var_os("CUPROUS_CACHE_DIR").and_then(|dir| path::absolute(dir).ok());
        let default = || {
            let xdg = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
            let home = env::home_dir().map(|home| home.join(".cache"));
            Some([xdg, home].into_iter().flatten().find(|dir| dir.is_absolute())?.join("cuprous"))
        };
        let limit = match env::var_os(LIMIT_VARIABLE).unwrap_or_default().to_string_lossy() {
            text if text.is_empty() => DEFAULT_LIMIT,
            text => text.parse().map_err(|_| Error::BadLimit(text.into_owned()))?,
        };
        Ok(Self::at(chosen.or_else(default).ok_or(Error::NoLocation)?).with_limit(limit))
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn limit(&self) -> ByteSize {
        self.limit
    }

    /// The kernel stored under `key`, unless its entry is absent, damaged or not private.
    pub fn load(&self, key: &Key) -> Result<Option<CompiledKernel>, Error> {
        let bytes = self.explain(self.folder.read(&key.to_string()))?;
        Ok(bytes.and_then(|bytes| entry::decode(key, &bytes)))
    }

    /// Whether there is a file for `key`, which says nothing of its contents.
    pub fn has(&self, key: &Key) -> bool {
        self.folder.path(&key.to_string()).is_file()
    }

    /// Stores `kernel` in one step: a reader finds the whole entry or none.
    pub fn store(&self, key: &Key, kernel: &CompiledKernel) -> Result<(), Error> {
        let bytes = self.explain(entry::encode(key, kernel))?;
        self.add(&key.to_string(), &bytes)?;
        // A limit of 0 is meant to keep nothing. Any other so small has lost its unit.
        let is_too_small = (1..space::on_disk(bytes.len() as u64)).contains(&self.limit.as_u64());
        if is_too_small { Err(Error::TooSmall(self.limit)) } else { Ok(()) }
    }

    /// Keeps PTX that made the compiler fail, and gives its path.
    pub fn keep_evidence(&self, ptx: &str) -> Result<PathBuf, Error> {
        self.add(&format!("{}.ptx", blake3::hash(ptx.as_bytes())), ptx.as_bytes())
    }

    /// The right to compile the kernel of `key`, unless another thread or process has it.
    pub fn try_claim(&self, key: &Key) -> Result<Option<Claim>, Error> {
        self.explain(Claim::try_take(&self.folder, key))
    }

    pub fn last_renewal_of_claim(&self, key: &Key) -> Option<SystemTime> {
        Claim::last_renewal(&self.folder, key)
    }

    pub fn usage(&self) -> Result<Usage, Error> {
        self.explain(space::usage(&self.folder))
    }

    /// Removes what cuprous has written, and nothing else. Says what that was.
    pub fn clear(&self) -> Result<Usage, Error> {
        self.explain(space::clear(&self.folder))
    }

    /// Finds out whether kernels can be stored, by writing a file that has no name.
    pub fn check_writable(&self) -> Result<(), Error> {
        self.explain(self.folder.probe())
    }

    fn add(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Error> {
        let path = self.explain(self.folder.write(name, bytes))?;
        self.explain(space::account(&self.folder, bytes.len() as u64, self.limit.as_u64()))?;
        Ok(path)
    }

    fn explain<T>(&self, result: io::Result<T>) -> Result<T, Error> {
        result.map_err(|cause| Error::Unusable { dir: self.dir.clone(), cause })
    }
}
