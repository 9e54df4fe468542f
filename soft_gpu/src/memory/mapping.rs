//! Virtual memory management: reserved addresses, physical memory, and mappings between the two.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::fd::FromRawFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hip_api::{MemoryAccess, Status};

use super::{Allocation, Kind, Memory, Pages};
use crate::error::{Result, require};
use crate::handles::Handles;
use crate::topology::{MOST_GPUS, Ordinal};

pub(crate) const GRANULARITY: usize = 4096;

/// The physical memory that each GPU has given out.
static PHYSICAL_BYTES: [AtomicUsize; MOST_GPUS] = [const { AtomicUsize::new(0) }; _];

#[derive(Default)]
pub(super) struct Mappings {
    /// By the address that the caller got, with the size that it asked for.
    reservations: BTreeMap<usize, (usize, Arc<Pages>)>,
    physical: Handles<Arc<Physical>>,
    /// By start. A mapping keeps its memory after the handle is released.
    mapped: BTreeMap<usize, Arc<Physical>>,
}

/// A file in memory, so that several addresses can show the same bytes.
struct Physical {
    file: File,
    len: usize,
    gpu: Ordinal,
}

impl Drop for Physical {
    fn drop(&mut self) {
        PHYSICAL_BYTES[self.gpu].fetch_sub(self.len, Ordering::Relaxed);
    }
}

pub(super) fn physical_bytes(gpu: Ordinal) -> usize {
    PHYSICAL_BYTES[gpu].load(Ordering::Relaxed)
}

fn check_size(len: usize) -> Result {
    require(len > 0 && len.is_multiple_of(GRANULARITY), Status::INVALID_VALUE)
}

impl Memory {
    pub(crate) fn reserve(&self, len: usize, alignment: usize) -> Result<usize> {
        check_size(len)?;
        require(alignment == 0 || alignment.is_power_of_two(), Status::INVALID_VALUE)?;
        let pages = Pages::new(len.saturating_add(alignment))?;
        let start = pages.start().next_multiple_of(alignment.max(1));
        self.mappings.lock().reservations.insert(start, (len, Arc::new(pages)));
        Ok(start)
    }

    pub(crate) fn end_reservation(&self, start: usize, len: usize) -> Result {
        let mut mappings = self.mappings.lock();
        let is_whole = mappings.reservations.get(&start).is_some_and(|(size, _)| *size == len);
        let is_idle = || mappings.mapped.range(start..start + len).next().is_none();
        require(is_whole && is_idle(), Status::INVALID_VALUE)?;
        mappings.reservations.remove(&start);
        Ok(())
    }

    pub(crate) fn create_physical(&self, gpu: Ordinal, len: usize) -> Result<usize> {
        check_size(len)?;
        require(len <= self.available(gpu), Status::OUT_OF_MEMORY)?;
        // SAFETY: the name is a C string.
        let descriptor = unsafe { libc::memfd_create(c"cuprous".as_ptr(), libc::MFD_CLOEXEC) };
        require(descriptor >= 0, Status::OUT_OF_MEMORY)?;
        // SAFETY: the descriptor is new, and has no other owner.
        let file = unsafe { File::from_raw_fd(descriptor) };
        file.set_len(len as u64).or(Err(Status::OUT_OF_MEMORY))?;
        PHYSICAL_BYTES[gpu].fetch_add(len, Ordering::Relaxed);
        Ok(self.mappings.lock().physical.insert(Arc::new(Physical { file, len, gpu })))
    }

    pub(crate) fn release_physical(&self, handle: usize) -> Result {
        self.mappings.lock().physical.remove(handle).map(drop).or(Err(Status::INVALID_VALUE))
    }

    /// No GPU can reach a new mapping yet.
    pub(crate) fn map(&self, start: usize, len: usize, handle: usize) -> Result {
        check_size(len)?;
        let mut mappings = self.mappings.lock();
        let physical = mappings.physical.get(handle).or(Err(Status::INVALID_VALUE))?.clone();
        let reserved = mappings.reservations.range(..=start).next_back();
        let (base, (size, pages)) = reserved.ok_or(Status::INVALID_VALUE)?;
        let fits = len <= physical.len && start.saturating_add(len) <= base + size;
        require(fits && start.is_multiple_of(GRANULARITY), Status::INVALID_VALUE)?;

        let kind = Kind::Mapped { access: [MemoryAccess::NONE; _] };
        let allocation = Allocation::within(pages.clone(), start, len, kind, physical.gpu);
        self.insert(allocation).or(Err(Status::INVALID_VALUE))?;
        if let Err(status) = pages.show(start, len, Some(&physical.file)) {
            return self.remove(start, |_| true).and(Err(status));
        }
        mappings.mapped.insert(start, physical);
        Ok(())
    }

    /// HIP takes back one whole mapping at a time.
    pub(crate) fn unmap(&self, start: usize, len: usize) -> Result {
        let mut mappings = self.mappings.lock();
        let mapping = self.whole_mapping(start, len)?;
        self.remove(start, |_| true)?;
        mappings.mapped.remove(&start);
        mapping.pages().map_or(Ok(()), |pages| pages.show(start, len, None))
    }

    pub(crate) fn set_access(
        &self,
        start: usize,
        len: usize,
        gpu: Ordinal,
        granted: MemoryAccess,
    ) -> Result {
        require(granted.c_name().is_some(), Status::INVALID_VALUE)?;
        let _mappings = self.mappings.lock();
        let mut mapping = Allocation::clone(&*self.whole_mapping(start, len)?);
        if let Kind::Mapped { access } = &mut mapping.kind {
            access[gpu] = granted;
        }
        Arc::make_mut(&mut self.table.lock()).by_start.insert(start, Arc::new(mapping));
        Ok(())
    }

    fn whole_mapping(&self, start: usize, len: usize) -> Result<Arc<Allocation>> {
        let found = self.table().by_start.get(&start).cloned();
        found.filter(|it| it.is_mapping() && it.len == len).ok_or(Status::INVALID_VALUE)
    }
}
