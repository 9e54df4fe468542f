//! Virtual memory management.

use std::ffi::{c_int, c_uint};

use super::location::{self, AccessGrant, Location};
use crate::code::Code;
use crate::driver::mapping::{self, GRANULARITY, Mapping, Physical};
use crate::driver::{Allocation, Driver, Handle};
use crate::edge::{In, Out, Started, entry_points};
use crate::error::{Error, Result, require};
use crate::hip::{Address, Gpu};

/// `CUmemAllocationProp`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Properties {
    kind: c_int,
    handle_types: c_int,
    location: Location,
    windows_attributes: usize,
    /// A wish that need not be granted.
    compression: u8,
    for_rdma: u8,
    usage: u16,
    reserved: c_uint,
}

impl Properties {
    fn gpu(&self, driver: &Driver) -> Result<&'static Gpu> {
        const SUPPORTS_MAPPING: c_int = 102;
        let device = location::home(driver, self.location, self.kind, self.handle_types)?;
        if device.attribute(SUPPORTS_MAPPING)? == 0 {
            return Err(Error::new(Code::NOT_SUPPORTED, "HIP cannot map memory on this device"));
        }
        if self.for_rdma != 0 || self.usage != 0 {
            return Err(Error::unsupported("memory for RDMA, tiles or decompression"));
        }
        Ok(device.gpu)
    }
}

entry_points!(
    #[export(cuMemGetAllocationGranularity, 10020)]
    fn granularity(
        driver: Started,
        bytes: Out<usize>,
        properties: In<Properties>,
        option: c_uint,
    ) -> Result {
        require(option <= 1)?;
        bytes.set_with(|| properties.get()?.gpu(driver).map(|_| GRANULARITY))
    }

    #[export(cuMemAddressReserve, 10020)]
    fn reserve(
        _: Started,
        start: Out<Address>,
        bytes: usize,
        alignment: usize,
        wish: Address,
        flags: u64,
    ) -> Result {
        require(flags == 0)?;
        start.set_with(|| mapping::reserve(bytes, alignment, wish))
    }

    #[export(cuMemAddressFree, 10020)]
    fn end_reservation(_: Started, start: Address, bytes: usize) -> Result {
        mapping::end_reservation(start, bytes)
    }

    #[export(cuMemCreate, 10020)]
    fn create(
        driver: Started,
        memory: Out<Handle>,
        bytes: usize,
        properties: In<Properties>,
        flags: u64,
    ) -> Result {
        require(flags == 0)?;
        memory.set_with(|| Physical::create(properties.get()?.gpu(driver)?, bytes))
    }

    #[export(cuMemRelease, 10020)]
    fn release(_: Started, memory: Handle) -> Result {
        Physical::find(memory)?.release()
    }

    #[export(cuMemRetainAllocationHandle, 11000)]
    fn retain(_: Started, memory: Out<Handle>, address: Address) -> Result {
        memory.set_with(|| with_mapping(address, |mapping| mapping.physical.retain()))
    }

    #[export(cuMemGetAllocationPropertiesFromHandle, 10020)]
    fn properties_of(_: Started, properties: Out<Properties>, memory: Handle) -> Result {
        properties.set(Properties {
            kind: location::PINNED,
            handle_types: 0,
            location: Location::device(Physical::find(memory)?.raw.gpu.ordinal),
            windows_attributes: 0,
            compression: 0,
            for_rdma: 0,
            usage: 0,
            reserved: 0,
        })
    }

    /// CUDA's manual requires an offset of 0.
    #[export(cuMemMap, 10020)]
    fn map(
        _: Started,
        start: Address,
        bytes: usize,
        offset: usize,
        memory: Handle,
        flags: u64,
    ) -> Result {
        require(offset == 0 && flags == 0)?;
        Physical::find(memory)?.map(start, bytes)
    }

    #[export(cuMemUnmap, 10020)]
    fn unmap(_: Started, start: Address, bytes: usize) -> Result {
        mapping::unmap(start, bytes)
    }

    #[export(cuMemSetAccess, 10020)]
    fn set_access(
        driver: Started,
        start: Address,
        bytes: usize,
        grants: In<AccessGrant>,
        count: usize,
    ) -> Result {
        require(count > 0)?;
        mapping::set_access(start, bytes, &location::grants(driver, grants.slice(count)?)?)
    }

    #[export(cuMemGetAccess, 10020)]
    fn access(driver: Started, access: Out<u64>, from: In<Location>, address: Address) -> Result {
        let gpu = location::device(driver, from.get()?)?.gpu;
        access.set(with_mapping(address, |mapping| mapping.access(gpu).0 as u64)?)
    }
);

fn with_mapping<T>(address: Address, read: impl FnOnce(&Mapping) -> T) -> Result<T> {
    let found = Allocation::containing(address).and_then(|(it, _)| it.mapping().map(read));
    Ok(found.ok_or(Code::INVALID_VALUE)?)
}

crate::edge::as_in_cuda_h! {
    constants:;
    Properties => CUmemAllocationProp: handle_types => requestedHandleTypes, location => location,
        for_rdma => allocFlags.gpuDirectRDMACapable, usage => allocFlags.usage;
}
