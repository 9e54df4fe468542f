//! `CUmemLocation` and `CUmemAccessDesc`, which have the layouts and the numbers of HIP's.

use std::ffi::c_int;

pub use hip_api::{AccessGrant, MemoryAccess, MemoryLocation as Location};

use crate::code::Code;
use crate::driver::{Device, Driver};
use crate::error::{Error, Result, require};
use crate::hip::Gpu;

pub const DEVICE: c_int = 1;
pub const HOST: c_int = 2;
pub const HOST_NODE: c_int = 3;
const NEAREST_HOST_NODE: c_int = 4;

/// `CU_DEVICE_CPU` and `CU_DEVICE_INVALID`.
pub const CPU: c_int = -1;
pub const NO_DEVICE: c_int = -2;

/// `CU_MEM_ALLOCATION_TYPE_PINNED`.
pub const PINNED: c_int = 1;
const MANAGED: c_int = 2;

/// From a device's ordinal, or `CU_DEVICE_CPU`.
pub fn of(device: c_int) -> Location {
    Location { kind: if device == CPU { HOST } else { DEVICE }, id: device }
}

/// A device's ordinal, or `CU_DEVICE_CPU`.
pub fn ordinal(location: Location) -> c_int {
    if location.kind == DEVICE { location.id } else { CPU }
}

pub fn check(driver: &Driver, location: Location) -> Result {
    match location.kind {
        DEVICE => driver.device(location.id).map(drop),
        kind => require((HOST..=NEAREST_HOST_NODE).contains(&kind)),
    }
}

/// For pools and physical memory.
pub fn device(driver: &Driver, location: Location) -> Result<&Device> {
    check(driver, location)?;
    if location.kind != DEVICE {
        return Err(Error::unsupported("pools and mappings of host memory"));
    }
    driver.device(location.id)
}

/// The device of a pool or of physical memory, which no other process may get.
pub fn home(
    driver: &Driver,
    location: Location,
    kind: c_int,
    handle_types: c_int,
) -> Result<&Device> {
    match (kind, handle_types) {
        (PINNED, 0) => device(driver, location),
        (PINNED, _) => Err(Error::unsupported("memory that processes share")),
        (MANAGED, _) => Err(Error::unsupported("pools of managed memory")),
        _ => Err(Code::INVALID_VALUE.into()),
    }
}

pub fn grants(driver: &Driver, given: &[AccessGrant]) -> Result<Vec<(&'static Gpu, MemoryAccess)>> {
    let resolve = |grant: &AccessGrant| {
        require(grant.access.c_name().is_some())?;
        Ok((device(driver, grant.location)?.gpu, grant.access))
    };
    given.iter().map(resolve).collect()
}

crate::edge::as_in_cuda_h! {
    constants: DEVICE => CU_MEM_LOCATION_TYPE_DEVICE, HOST => CU_MEM_LOCATION_TYPE_HOST,
        HOST_NODE => CU_MEM_LOCATION_TYPE_HOST_NUMA,
        NEAREST_HOST_NODE => CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT, CPU => CU_DEVICE_CPU,
        NO_DEVICE => CU_DEVICE_INVALID, PINNED => CU_MEM_ALLOCATION_TYPE_PINNED,
        MANAGED => CU_MEM_ALLOCATION_TYPE_MANAGED,
        MemoryAccess::NONE.0 => CU_MEM_ACCESS_FLAGS_PROT_NONE,
        MemoryAccess::READ.0 => CU_MEM_ACCESS_FLAGS_PROT_READ,
        MemoryAccess::READ_WRITE.0 => CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    Location => CUmemLocation: id => id;
    AccessGrant => CUmemAccessDesc: access => flags;
}
