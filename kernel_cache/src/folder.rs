//! The cache's files: private to their user, and in a folder that may vanish at any time.
//!
//! Each name begins with a hash, by which ours are told from any that the user keeps there.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::SystemTime;

use rustix::fs::OFlags;
use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};

const HASH_DIGITS: usize = 2 * blake3::OUT_LEN;

/// A file that is absent, another user's, or a link.
const NOT_OURS: [Errno; 3] = [Errno::NOENT, Errno::ACCESS, Errno::LOOP];

#[derive(Clone, Debug)]
pub(crate) struct Folder(PathBuf);

pub(crate) struct Listed {
    pub path: PathBuf,
    /// Not a claim, a file under way or evidence.
    pub is_kernel: bool,
    pub bytes: u64,
    pub last_use: SystemTime,
}

impl Folder {
    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Nothing, if the file is absent or another user could have written it. Notes the use.
    pub fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        let mut file = match plain_file().read(true).open(self.path(name)) {
            Err(error) if NOT_OURS.map(Some).contains(&Errno::from_io_error(&error)) => {
                return Ok(None);
            }
            file => file?,
        };
        if !is_private(&file.metadata()?) {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        // A read-only cache still serves, and evicts nothing.
        _ = file.set_modified(SystemTime::now());
        Ok(Some(bytes))
    }

    /// Writes a whole file or none.
    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        self.retrying(|| {
            allow_size(bytes.len() as u64)?;
            let prefix = format!("{name}.");
            let mut file = tempfile::Builder::new().prefix(&prefix).tempfile_in(&self.0)?;
            file.write_all(bytes)?;
            // The file system's own clock is too coarse to order uses.
            file.as_file().set_modified(SystemTime::now())?;
            file.persist(self.path(name))?;
            Ok(self.path(name))
        })
    }

    /// Opens a file to read it and append to it, creating it if need be.
    pub fn open(&self, name: &str) -> io::Result<File> {
        let open = || plain_file().read(true).append(true).create(true).open(self.path(name));
        // It must not keep the number of a standard stream that the application has closed.
        self.retrying(open)?.try_clone()
    }

    pub fn probe(&self) -> io::Result<()> {
        allow_size(1)?;
        self.retrying(|| tempfile::tempfile_in(&self.0)?.write_all(b"?"))
    }

    pub fn list(&self) -> io::Result<Vec<Listed>> {
        let mut listed = Vec::new();
        for entry in if_present(fs::read_dir(&self.0))?.into_iter().flatten() {
            let entry = entry?;
            let name = entry.file_name();
            let digits = name.as_encoded_bytes().iter().take_while(|it| it.is_ascii_hexdigit());
            if digits.count() == HASH_DIGITS
                && let Some(file) = if_present(entry.metadata())?.filter(Metadata::is_file)
            {
                let (is_kernel, bytes) = (name.len() == HASH_DIGITS, file.len());
                let last_use = file.modified()?;
                listed.push(Listed { path: entry.path(), is_kernel, bytes, last_use });
            }
        }
        Ok(listed)
    }

    /// Makes the folder if `action` misses it.
    fn retrying<T>(&self, action: impl Fn() -> io::Result<T>) -> io::Result<T> {
        if_present(action())?.map_or_else(
            || {
                DirBuilder::new()
                    .recursive(true)
                    .mode(0o700)
                    .create(&self.0)
                    .and_then(|()| action())
            },
            Ok,
        )
    }
}

/// Another process may have removed anything.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Writing beyond `ulimit -f` would raise a signal that kills the application.
pub fn allow_size(bytes: u64) -> io::Result<()> {
    let too_large = getrlimit(Resource::Fsize).current.is_some_and(|limit| bytes > limit);
    if too_large { Err(ErrorKind::FileTooLarge.into()) } else { Ok(()) }
}

/// A link or a pipe in a file's place must neither lead elsewhere nor keep us waiting.
fn plain_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600).custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32);
    options
}

fn is_private(file: &Metadata) -> bool {
    const WRITABLE_BY_OTHERS: u32 = 0o022;
    let is_ours = file.uid() == rustix::process::geteuid().as_raw();
    file.is_file() && is_ours && file.mode() & WRITABLE_BY_OTHERS == 0
}
