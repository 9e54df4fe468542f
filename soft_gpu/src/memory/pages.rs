//! Host pages that stand for the GPU's memory.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{ptr, slice};

use hip_api::Status;

use crate::error::{Result, require};

/// Allocations are placed one after another in a quiet part of the address space. So addresses
/// repeat from run to run, and a stale pointer does not land in a later allocation.
const ARENA_START: usize = 0x2000_0000_0000;
const ARENA_BYTES: usize = 0x3000_0000_0000;
static ARENA_USED: AtomicUsize = AtomicUsize::new(0);

/// Untouched space after each allocation, so that an overrun does not land in a neighbour.
const GAP_BYTES: usize = 16 << 20;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Whether `address` is, or once was, in or just after an allocation. It is then not the
/// application's own memory.
pub(super) fn in_arena(address: usize) -> bool {
    address.wrapping_sub(ARENA_START) < ARENA_USED.load(Ordering::Relaxed).min(ARENA_BYTES)
}

/// A zeroed private mapping.
pub(crate) struct Pages {
    start: usize,
    len: usize,
}

impl Pages {
    pub(crate) fn new(len: usize) -> Result<Self> {
        require(len < ARENA_BYTES, Status::OUT_OF_MEMORY)?;
        let span = Self::span(len);
        let hint = ARENA_START + ARENA_USED.fetch_add(span, Ordering::Relaxed) % ARENA_BYTES;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: without `MAP_FIXED` the address is a hint, and no existing mapping is replaced.
        let start = unsafe { libc::mmap(hint as *mut _, span, access, flags, -1, 0) };
        require(start != libc::MAP_FAILED, Status::OUT_OF_MEMORY)?;
        if len < HUGE_PAGE_BYTES {
            // SAFETY: the range was just mapped, and the advice leaves its contents alone.
            unsafe { libc::madvise(start, span, libc::MADV_NOHUGEPAGE) };
        }
        Ok(Self { start: start as usize, len })
    }

    pub(crate) fn start(&self) -> usize {
        self.start
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the mapping is this value's own, and is shared only once the value is.
        unsafe { slice::from_raw_parts_mut(ptr::with_exposed_provenance_mut(self.start), self.len) }
    }

    /// Makes a range of these pages show the start of `file`, or fresh memory. It stays valid
    /// throughout, for any work that still uses it.
    pub(super) fn show(&self, start: usize, len: usize, file: Option<&File>) -> Result {
        assert!(self.start <= start && start + len <= self.start + self.len);
        let (flags, descriptor) = match file {
            Some(file) => (libc::MAP_SHARED, file.as_raw_fd()),
            None => (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1),
        };
        let (flags, access) = (flags | libc::MAP_FIXED, libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: the range is this value's own, and is only reached through raw pointers.
        let mapped = unsafe { libc::mmap(start as *mut _, len, access, flags, descriptor, 0) };
        require(mapped != libc::MAP_FAILED, Status::OUT_OF_MEMORY)
    }

    fn span(len: usize) -> usize {
        len.next_multiple_of(HUGE_PAGE_BYTES) + GAP_BYTES
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the range that `new` mapped, and whatever uses it holds this value.
        unsafe { libc::munmap(self.start as *mut _, Self::span(self.len)) };
    }
}
