//! Reserved addresses, physical memory, and mappings between the two.

use std::ptr;

use hip_api::{AccessGrant, AllocationProperties, MemoryAccess, MemoryLocation};

use super::{Address, Buffer, Gpu, MemoryKind};
use crate::error::Result;
use crate::process;

pub struct Reservation {
    gpu: &'static Gpu,
    pub start: Address,
    pub size: usize,
}

impl Reservation {
    /// It may lie elsewhere than at `wish`.
    pub fn new(gpu: &'static Gpu, size: usize, alignment: usize, wish: Address) -> Result<Self> {
        let mut start = ptr::null_mut();
        // SAFETY: the call only writes `start`.
        unsafe { hip!(gpu, hipMemAddressReserve(&mut start, size, alignment, wish.pointer(), 0))? };
        Ok(Self { gpu, start: Address::of(start), size })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let (gpu, start) = (self.gpu, self.start.pointer());
        // SAFETY: the range is ours.
        gpu.release(|| unsafe { hip!(gpu, hipMemAddressFree(start, self.size)) });
    }
}

pub struct Physical {
    pub gpu: &'static Gpu,
    pub size: usize,
    raw: hip_api::PhysicalMemory,
}

impl Physical {
    pub fn new(gpu: &'static Gpu, size: usize) -> Result<Self> {
        let (mut raw, properties) = (<_>::default(), AllocationProperties::on(gpu.ordinal));
        // HIP may keep the memory as an open file.
        let _held = process::hold_closed_streams();
        // SAFETY: the call only writes `raw`.
        unsafe { hip!(gpu, hipMemCreate(&mut raw, size, &properties, 0))? };
        Ok(Self { gpu, size, raw })
    }
}

impl Drop for Physical {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and HIP keeps the memory for as long as it is mapped.
        self.gpu.release(|| unsafe { hip!(self.gpu, hipMemRelease(self.raw)) });
    }
}

impl Buffer {
    /// The range lies in a reservation.
    pub fn mapped(physical: &Physical, start: Address, size: usize) -> Result<Self> {
        let gpu = physical.gpu;
        // SAFETY: HIP maps only over addresses that it has reserved.
        unsafe { hip!(gpu, hipMemMap(start.pointer(), size, 0, physical.raw, 0))? };
        Ok(Self { gpu, kind: MemoryKind::Mapped, start, device_start: start, size })
    }

    /// Says what `gpu` may do with a mapping, once the work that is queued there has run.
    pub fn set_access(&self, gpu: &Gpu, access: MemoryAccess) -> Result {
        if access != MemoryAccess::READ_WRITE {
            gpu.synchronize()?;
        }
        let grant = AccessGrant { location: MemoryLocation::device(gpu.ordinal), access };
        // SAFETY: the call only reads the one grant.
        unsafe { hip!(self.gpu, hipMemSetAccess(self.start.pointer(), self.size, &grant, 1)) }
    }
}
