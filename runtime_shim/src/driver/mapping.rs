//! Virtual memory management: reserved addresses, physical memory, and mappings between the two.
//! None of them belongs to a context.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::Arc;

use hip_api::MemoryAccess;
use parking_lot::Mutex;

use super::handles::Table;
use super::{Allocation, Driver, Handle, Origin, leftovers};
use crate::code::Code;
use crate::error::{Result, require};
use crate::hip::{self, Address, Buffer, Gpu, Reservation};

/// As on NVIDIA's GPUs. HIP's own granule divides it.
pub const GRANULARITY: usize = 2 << 20;

/// By start. Whoever maps or unmaps holds the lock.
static RESERVATIONS: Mutex<BTreeMap<Address, Reservation>> = Mutex::new(BTreeMap::new());
static PHYSICAL: Table<Physical> = Table::new();

pub struct Physical {
    pub handle: Handle,
    pub raw: hip::Physical,
    /// How often the program has yet to release the handle.
    retains: Mutex<usize>,
}

/// What an allocation has that is a mapping.
pub struct Mapping {
    pub physical: Arc<Physical>,
    /// By device.
    access: Mutex<BTreeMap<c_int, MemoryAccess>>,
}

fn check_granules(start: Address, bytes: usize) -> Result {
    require(bytes > 0 && bytes.is_multiple_of(GRANULARITY) && start.0.is_multiple_of(GRANULARITY))
}

pub fn reserve(bytes: usize, alignment: usize, wish: Address) -> Result<Address> {
    check_granules(wish, bytes)?;
    require(alignment == 0 || alignment.is_power_of_two())?;
    let gpu = Driver::get()?.devices[0].gpu;
    let reservation = Reservation::new(gpu, bytes, alignment.max(GRANULARITY), wish)?;
    let start = reservation.start;
    RESERVATIONS.lock().insert(start, reservation);
    Ok(start)
}

pub fn end_reservation(start: Address, bytes: usize) -> Result {
    let mut reservations = RESERVATIONS.lock();
    require(reservations.get(&start).is_some_and(|reservation| reservation.size == bytes))?;
    require(Allocation::overlapping(start, bytes).is_none())?;
    reservations.remove(&start);
    Ok(())
}

/// The start and the size of the reservation in which `address` lies.
pub fn reservation_at(address: Address) -> Option<(Address, usize)> {
    around(&RESERVATIONS.lock(), address)
}

fn around(all: &BTreeMap<Address, Reservation>, address: Address) -> Option<(Address, usize)> {
    let (start, reservation) = all.range(..=address).next_back()?;
    (address < start.plus(reservation.size)).then_some((*start, reservation.size))
}

impl Physical {
    pub fn create(gpu: &'static Gpu, bytes: usize) -> Result<Handle> {
        check_granules(Address::NULL, bytes)?;
        let raw = leftovers::reclaiming(gpu, || hip::Physical::new(gpu, bytes))?;
        Ok(PHYSICAL.add(|handle| Self { handle, raw, retains: Mutex::new(1) }).handle)
    }

    pub fn find(handle: Handle) -> Result<Arc<Self>> {
        PHYSICAL.get(handle).map_err(|_| Code::INVALID_VALUE.into())
    }

    /// A mapping may bring back a handle that has been released.
    pub fn retain(self: &Arc<Self>) -> Handle {
        let mut retains = self.retains.lock();
        *retains += 1;
        PHYSICAL.restore(self.handle, self.clone());
        self.handle
    }

    /// The memory lasts until it is unmapped too.
    pub fn release(&self) -> Result {
        let mut retains = self.retains.lock();
        *retains = retains.checked_sub(1).ok_or(Code::INVALID_VALUE)?;
        if *retains == 0 {
            PHYSICAL.remove(self.handle)?;
        }
        Ok(())
    }

    pub fn map(self: Arc<Self>, start: Address, bytes: usize) -> Result {
        check_granules(start, bytes)?;
        let reservations = RESERVATIONS.lock();
        let (base, size) = around(&reservations, start).ok_or(Code::INVALID_VALUE)?;
        require(start.plus(bytes) <= base.plus(size) && bytes <= self.raw.size)?;
        require(Allocation::overlapping(start, bytes).is_none())?;
        let buffer = Arc::new(Buffer::mapped(&self.raw, start, bytes)?);
        let mapping = Mapping { physical: self, access: Mutex::default() };
        Allocation::add_from(buffer, Origin::Mapping(mapping));
        Ok(())
    }
}

impl Mapping {
    pub fn access(&self, gpu: &Gpu) -> MemoryAccess {
        self.access.lock().get(&gpu.ordinal).copied().unwrap_or(MemoryAccess::NONE)
    }

    /// Whether some device may do as much.
    pub(super) fn allows(&self, wanted: MemoryAccess) -> bool {
        self.access.lock().values().any(|granted| granted.0 >= wanted.0)
    }
}

/// The mappings that make up a range exactly.
fn whole_mappings(start: Address, bytes: usize) -> Result<Vec<Arc<Allocation>>> {
    check_granules(start, bytes)?;
    let (mut found, mut next) = (Vec::new(), start);
    while next < start.plus(bytes) {
        let allocation = Allocation::starting_at(next).filter(|it| it.mapping().is_some());
        let allocation = allocation.ok_or(Code::INVALID_VALUE)?;
        next = next.plus(allocation.buffer.size);
        found.push(allocation);
    }
    require(next == start.plus(bytes)).map(|()| found)
}

pub fn unmap(start: Address, bytes: usize) -> Result {
    let _mapping = RESERVATIONS.lock();
    whole_mappings(start, bytes)?.iter().try_for_each(|allocation| allocation.unlist())
}

pub fn set_access(start: Address, bytes: usize, grants: &[(&Gpu, MemoryAccess)]) -> Result {
    for allocation in whole_mappings(start, bytes)? {
        for &(gpu, access) in grants {
            allocation.buffer.set_access(gpu, access)?;
            allocation.mapping().map(|mapping| mapping.access.lock().insert(gpu.ordinal, access));
        }
    }
    Ok(())
}
