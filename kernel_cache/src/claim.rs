//! Lets one of all the threads and processes that miss a kernel compile it.
//!
//! A claim only saves work. Two that are held at once cost a second compile, and nothing else.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::Key;
use crate::folder::Folder;

/// A lock on a file, so it ends with its holder, however that ends.
#[derive(Debug)]
pub struct Claim {
    file: File,
    path: PathBuf,
}

impl Claim {
    pub(crate) fn try_take(folder: &Folder, key: &Key) -> io::Result<Option<Self>> {
        let name = name(key);
        let file = folder.open(&name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { file, path: folder.path(&name) })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Shows those who wait that the holder is still at work.
    pub fn renew(&self) {
        _ = self.file.set_modified(SystemTime::now());
    }

    pub(crate) fn last_renewal(folder: &Folder, key: &Key) -> Option<SystemTime> {
        folder.path(&name(key)).metadata().and_then(|file| file.modified()).ok()
    }
}

fn name(key: &Key) -> String {
    format!("{key}.claim")
}

impl Drop for Claim {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
        // Closing would leave it locked for as long as a forked child has the file open.
        _ = self.file.unlock();
    }
}
