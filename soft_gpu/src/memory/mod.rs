//! The allocation table. A device address is the host address of the same byte, but kernels and
//! copies reach only what the table lists.

mod allocation;
mod mapping;
mod pages;
pub(crate) mod transfer;

use std::collections::BTreeMap;
use std::sync::Arc;

use hip_api::Status;
use parking_lot::Mutex;

pub(crate) use allocation::{Allocation, Kind};
pub(crate) use mapping::GRANULARITY;
pub(crate) use pages::Pages;

use crate::error::{Result, require};
use crate::machine::Region;
use crate::topology::{self, MOST_GPUS, Ordinal};

/// How much of a fresh allocation holds garbage. The rest stays untouched, so that a large pool
/// costs the host only what the program uses.
const GARBAGE_BYTES: usize = 64 << 20;

pub(crate) struct Memory {
    capacity: usize,
    table: Mutex<Arc<Table>>,
    mappings: Mutex<mapping::Mappings>,
}

/// The allocations at one moment. Their pages stay mapped for as long as this lives.
#[derive(Clone, Default)]
pub(crate) struct Table {
    by_start: BTreeMap<usize, Arc<Allocation>>,
    device_bytes: [usize; MOST_GPUS],
}

impl Memory {
    /// Each GPU has half of the host's memory.
    pub(crate) fn new() -> Self {
        // SAFETY: `sysconf` has no preconditions.
        let host =
            unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
        Self { capacity: host as usize / 2, table: Mutex::default(), mappings: Mutex::default() }
    }

    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    pub(crate) fn available(&self, gpu: Ordinal) -> usize {
        self.capacity.saturating_sub(self.table().device_bytes[gpu] + mapping::physical_bytes(gpu))
    }

    pub(crate) fn table(&self) -> Arc<Table> {
        self.table.lock().clone()
    }

    /// As in HIP, a request for no bytes succeeds with a null pointer.
    pub(crate) fn allocate(&self, len: usize, kind: Kind) -> Result<usize> {
        if len == 0 {
            return Ok(0);
        }
        let room =
            if kind == Kind::Device { self.available(topology::current()) } else { self.capacity };
        require(len <= room, Status::OUT_OF_MEMORY)?;
        let mut pages = Pages::new(len)?;
        let start = pages.start();
        fastrand::Rng::with_seed(start as u64)
            .fill(&mut pages.bytes_mut()[..len.min(GARBAGE_BYTES)]);
        self.insert(Allocation::new(pages, kind))?;
        Ok(start)
    }

    pub(crate) fn insert(&self, allocation: Allocation) -> Result {
        let mut table = self.table.lock();
        let last_below_end = table.at_or_below(allocation.end() - 1);
        let overlaps = last_below_end.is_some_and(|other| other.end() > allocation.start);
        require(!overlaps, Status::HOST_MEMORY_ALREADY_REGISTERED)?;
        let table = Arc::make_mut(&mut table);
        table.device_bytes[allocation.gpu] += allocation.device_bytes();
        table.by_start.insert(allocation.start, Arc::new(allocation));
        Ok(())
    }

    /// Removes the allocation that begins at `start`, if it is of a kind that the caller `owns`.
    pub(crate) fn remove(&self, start: usize, owns: impl Fn(Kind) -> bool) -> Result {
        let mut table = self.table.lock();
        let allocation = table.by_start.get(&start).filter(|allocation| owns(allocation.kind));
        let allocation = allocation.ok_or(Status::INVALID_VALUE)?.clone();
        let table = Arc::make_mut(&mut table);
        table.device_bytes[allocation.gpu] -= allocation.device_bytes();
        table.by_start.remove(&start);
        Ok(())
    }
}

impl Table {
    pub(crate) fn containing(&self, address: usize) -> Option<&Arc<Allocation>> {
        self.at_or_below(address).filter(|allocation| address < allocation.end())
    }

    /// The end of an allocation, or of the row of mappings that goes on from it.
    pub(crate) fn end_of_run(&self, allocation: &Allocation) -> usize {
        let mut end = allocation.end();
        while let Some(next) = self.by_start.get(&end).filter(|it| it.is_mapping()) {
            end = next.end();
        }
        end
    }

    /// What kernels on `gpu` may touch. An access may span neighbours that are alike.
    pub(crate) fn regions(&self, gpu: Ordinal) -> Vec<Region> {
        let mut regions: Vec<_> = self.by_start.values().flat_map(|it| it.regions(gpu)).collect();
        regions.dedup_by(|next, last| {
            let goes_on = *next == Region { start: last.start + last.len, len: next.len, ..*last };
            last.len += if goes_on { next.len } else { 0 };
            goes_on
        });
        regions
    }

    /// Where `address` lies in relation to the nearest allocation, for a message.
    pub(crate) fn describe(&self, address: usize) -> Option<String> {
        if let Some(allocation) = self.containing(address) {
            return Some(format!("{} bytes into {allocation}", address - allocation.start));
        }
        let below = self.at_or_below(address).map(|it| (address - it.end(), "past the end of", it));
        let above = self.by_start.range(address..).next();
        let above = above.map(|(start, it)| (start - address, "before", it));
        let (distance, relation, allocation) =
            below.into_iter().chain(above).min_by_key(|(distance, ..)| *distance)?;
        Some(format!("{distance} bytes {relation} {allocation}"))
    }

    fn at_or_below(&self, address: usize) -> Option<&Arc<Allocation>> {
        self.by_start.range(..=address).next_back().map(|(_, allocation)| allocation)
    }
}
