//! Keeps the cache within its limit, by evicting what was used least recently.
//!
//! Listing a full cache takes longer than compiling a small kernel. So each store appends its size
//! to a ledger, and the folder is listed only when the ledger's sum passes the limit. A ledger that
//! is new or torn forces a listing too, which writes it afresh.

use std::fs;
use std::io::{self, Read, Seek, Write};

use crate::folder::{Folder, Listed, allow_size, if_present};

const LEDGER: &str = ".cuprous-ledger";
/// What a file takes on most disks is a multiple of this.
const BLOCK: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    pub kernels: usize,
    pub bytes: u64,
}

impl Usage {
    fn of(files: &[Listed]) -> Self {
        let kernels = files.iter().filter(|file| file.is_kernel).count();
        Self { kernels, bytes: files.iter().map(|file| on_disk(file.bytes)).sum() }
    }
}

pub(crate) fn on_disk(bytes: u64) -> u64 {
    bytes.next_multiple_of(BLOCK)
}

pub(crate) fn usage(folder: &Folder) -> io::Result<Usage> {
    Ok(Usage::of(&folder.list()?))
}

pub(crate) fn clear(folder: &Folder) -> io::Result<Usage> {
    let files = folder.list()?;
    for path in files.iter().map(|file| &file.path).chain([&folder.path(LEDGER)]) {
        if_present(fs::remove_file(path))?;
    }
    Ok(Usage::of(&files))
}

/// Notes a file that was just written, and evicts others if the cache is now over `limit`.
pub(crate) fn account(folder: &Folder, bytes: u64, limit: u64) -> io::Result<()> {
    let mut ledger = folder.open(LEDGER)?;
    allow_size(ledger.metadata()?.len() + size_of::<u64>() as u64)?;
    ledger.write_all(&on_disk(bytes).to_le_bytes())?;
    if fits(&mut ledger, limit, 2)? {
        return Ok(());
    }
    // What others store during a listing looks to them as if it fitted, so there may be a second.
    for _ in 0..2 {
        // Emptied first, so that what they store is counted twice and not never.
        ledger.set_len(0)?;
        ledger.write_all(&evict(folder, limit)?.to_le_bytes())?;
        if fits(&mut ledger, limit, 1)? {
            break;
        }
    }
    Ok(())
}

/// Whether the ledger is whole, has at least so many entries, and sums to no more than `limit`.
fn fits(ledger: &mut fs::File, limit: u64, least_entries: usize) -> io::Result<bool> {
    let mut recorded = Vec::new();
    ledger.rewind()?;
    ledger.read_to_end(&mut recorded)?;
    let (sizes, torn) = recorded.as_chunks();
    let sum = sizes.iter().map(|size| u64::from_le_bytes(*size)).fold(0, u64::saturating_add);
    Ok(sum <= limit && sizes.len() >= least_entries && torn.is_empty())
}

/// Gives the bytes that remain. A tenth is left free, or every further store would come here.
fn evict(folder: &Folder, limit: u64) -> io::Result<u64> {
    let mut files = folder.list()?;
    let mut bytes = Usage::of(&files).bytes;
    if bytes > limit {
        files.sort_by_key(|file| file.last_use);
        for file in files {
            if bytes > limit - limit / 10 {
                if_present(fs::remove_file(file.path))?;
                bytes -= on_disk(file.bytes);
            }
        }
    }
    Ok(bytes)
}
