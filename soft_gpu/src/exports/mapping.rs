//! Virtual memory management. Pointers are taken and given as their addresses.

use std::ffi::c_int;
use std::slice;

use hip_api::{AccessGrant, AllocationProperties, MemoryLocation, Status};

use super::{Out, answer, call};
use crate::error::{Result, require};
use crate::memory::GRANULARITY;
use crate::topology::{self, Ordinal};

fn gpu_at(location: MemoryLocation) -> Result<Ordinal> {
    require(location == MemoryLocation::device(location.id), Status::INVALID_VALUE)?;
    topology::check(location.id)
}

fn gpu_of(properties: Option<&AllocationProperties>) -> Result<Ordinal> {
    let properties = properties.ok_or(Status::INVALID_VALUE)?;
    require(properties.kind == AllocationProperties::PINNED, Status::INVALID_VALUE)?;
    gpu_at(properties.location)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemGetAllocationGranularity(
    bytes: Out<'_, usize>,
    properties: Option<&AllocationProperties>,
    _minimum_or_recommended: c_int,
) -> Status {
    answer(bytes, |_| gpu_of(properties).map(|_| GRANULARITY))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemAddressReserve(
    start: Out<'_, usize>,
    bytes: usize,
    alignment: usize,
    _wish: usize,
    flags: u64,
) -> Status {
    answer(start, |device| {
        require(flags == 0, Status::INVALID_VALUE)?;
        device.memory.reserve(bytes, alignment)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemAddressFree(start: usize, bytes: usize) -> Status {
    call(|device| device.memory.end_reservation(start, bytes))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemCreate(
    handle: Out<'_, usize>,
    bytes: usize,
    properties: Option<&AllocationProperties>,
    flags: u64,
) -> Status {
    answer(handle, |device| {
        require(flags == 0, Status::INVALID_VALUE)?;
        device.memory.create_physical(gpu_of(properties)?, bytes)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemRelease(handle: usize) -> Status {
    call(|device| device.memory.release_physical(handle))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemMap(
    start: usize,
    bytes: usize,
    offset: usize,
    handle: usize,
    flags: u64,
) -> Status {
    call(|device| {
        require(offset == 0 && flags == 0, Status::INVALID_VALUE)?;
        device.memory.map(start, bytes, handle)
    })
}

/// It waits for no work, as HIP's does not.
#[unsafe(no_mangle)]
extern "C" fn hipMemUnmap(start: usize, bytes: usize) -> Status {
    call(|device| device.memory.unmap(start, bytes))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipMemSetAccess(
    start: usize,
    bytes: usize,
    grants: *const AccessGrant,
    count: usize,
) -> Status {
    call(|device| {
        require(!grants.is_null() && count > 0, Status::INVALID_VALUE)?;
        // SAFETY: HIP's contract.
        unsafe { slice::from_raw_parts(grants, count) }.iter().try_for_each(|grant| {
            device.memory.set_access(start, bytes, gpu_at(grant.location)?, grant.access)
        })
    })
}
