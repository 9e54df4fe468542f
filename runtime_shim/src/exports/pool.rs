//! Memory pools, and allocation in the order of a stream.

use std::ffi::{c_int, c_void};

use super::location::{self, AccessGrant, Location, MemoryAccess};
use super::memory::freeable;
use crate::code::Code;
use crate::driver::{Device, Driver, Handle, Pool, Stream};
use crate::edge::{In, Out, Started, entry_points};
use crate::error::{Error, Result, require};
use crate::hip::Address;

/// `CUmemPool_attribute`.
const FIRST_ABOUT_REUSE: c_int = 1;
const LAST_ABOUT_REUSE: c_int = 3;
const RELEASE_THRESHOLD: c_int = 4;
const RESERVED_CURRENT: c_int = 5;
const RESERVED_HIGH: c_int = 6;
const USED_CURRENT: c_int = 7;
const USED_HIGH: c_int = 8;
const ALLOCATION_TYPE: c_int = 9;
const EXPORT_HANDLE_TYPES: c_int = 10;
const LOCATION_ID: c_int = 11;
const LOCATION_TYPE: c_int = 12;
const MAX_POOL_SIZE: c_int = 13;
const HW_DECOMPRESS_ENABLED: c_int = 14;

/// `CUmemPoolProps`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Properties {
    kind: c_int,
    handle_types: c_int,
    location: Location,
    windows_attributes: usize,
    limit: usize,
    usage: u16,
    reserved: [u8; 54],
}

impl Properties {
    pub(super) fn on(device: c_int) -> Self {
        Self {
            kind: location::PINNED,
            handle_types: 0,
            location: Location::device(device),
            windows_attributes: 0,
            limit: 0,
            usage: 0,
            reserved: [0; _],
        }
    }

    pub(super) fn device<'d>(&self, driver: &'d Driver) -> Result<&'d Device> {
        if self.usage != 0 {
            return Err(Error::unsupported("memory for hardware decompression"));
        }
        location::home(driver, self.location, self.kind, self.handle_types)
    }
}

entry_points!(
    #[export(cuMemAllocAsync, 11020, ptsz)]
    fn allocate(driver: Started, start: Out<Address>, bytes: usize, stream: Handle) -> Result {
        let stream = Stream::find(stream)?;
        let pool = driver.device(stream.context.gpu.ordinal)?.pool.lock().clone();
        start.set_with(|| pool.allocate(&stream, bytes))
    }

    #[export(cuMemAllocFromPoolAsync, 11020, ptsz)]
    fn allocate_from(
        _: Started,
        start: Out<Address>,
        bytes: usize,
        pool: Handle,
        stream: Handle,
    ) -> Result {
        start.set_with(|| Pool::find(pool)?.allocate(&Stream::find(stream)?, bytes))
    }

    #[export(cuMemFreeAsync, 11020, ptsz)]
    fn free(_: Started, start: Address, stream: Handle) -> Result {
        let stream = Stream::find(stream)?;
        if start == Address::NULL { Ok(()) } else { freeable(start)?.free_in(&stream) }
    }

    #[export(cuMemPoolCreate, 11020)]
    fn create(driver: Started, pool: Out<Handle>, properties: In<Properties>) -> Result {
        let properties = properties.get()?;
        pool.set_with(|| Ok(Pool::create(properties.device(driver)?.gpu, properties.limit).handle))
    }

    #[export(cuMemPoolDestroy, 11020)]
    fn destroy(_: Started, pool: Handle) -> Result {
        Pool::find(pool)?.destroy()
    }

    #[export(cuMemPoolTrimTo, 11020)]
    fn trim(_: Started, pool: Handle, bytes: usize) -> Result {
        Pool::find(pool).map(|pool| pool.trim_to(bytes as u64))
    }

    #[export(cuMemPoolGetAttribute, 11020)]
    fn attribute(_: Started, pool: Handle, attribute: c_int, value: Out<c_void>) -> Result {
        let pool = Pool::find(pool)?;
        let state = pool.state.lock();
        let (narrow, wide) = (value.cast::<c_int>(), value.cast::<u64>());
        match attribute {
            FIRST_ABOUT_REUSE..=LAST_ABOUT_REUSE => {
                narrow.set((!state.reuse_is_off[attribute as usize - 1]).into())
            }
            RELEASE_THRESHOLD => wide.set(state.release_threshold),
            RESERVED_CURRENT => wide.set(state.reserved()),
            RESERVED_HIGH => wide.set(state.most_reserved),
            USED_CURRENT => wide.set(state.used),
            USED_HIGH => wide.set(state.most_used),
            ALLOCATION_TYPE => narrow.set(location::PINNED),
            EXPORT_HANDLE_TYPES | HW_DECOMPRESS_ENABLED => narrow.set(0),
            LOCATION_ID => narrow.set(pool.gpu.ordinal),
            LOCATION_TYPE => narrow.set(location::DEVICE),
            MAX_POOL_SIZE => wide.set(pool.limit as u64),
            _ => Err(Code::INVALID_VALUE.into()),
        }
    }

    #[export(cuMemPoolSetAttribute, 11020)]
    fn set_attribute(_: Started, pool: Handle, attribute: c_int, value: In<c_void>) -> Result {
        let pool = Pool::find(pool)?;
        let mut state = pool.state.lock();
        let wide = value.cast::<u64>();
        match attribute {
            FIRST_ABOUT_REUSE..=LAST_ABOUT_REUSE => {
                state.reuse_is_off[attribute as usize - 1] = value.cast::<c_int>().get()? == 0;
            }
            RELEASE_THRESHOLD => state.release_threshold = wide.get()?,
            RESERVED_HIGH if wide.get()? == 0 => state.most_reserved = state.reserved(),
            USED_HIGH if wide.get()? == 0 => state.most_used = state.used,
            _ => return Err(Code::INVALID_VALUE.into()),
        }
        Ok(())
    }

    #[export(cuMemPoolSetAccess, 11020)]
    fn set_access(driver: Started, pool: Handle, grants: In<AccessGrant>, count: usize) -> Result {
        let pool = Pool::find(pool)?;
        location::grants(driver, grants.slice(count)?)?.into_iter().try_for_each(|(gpu, access)| {
            if access == MemoryAccess::READ {
                return Err(Error::unsupported("read-only access to a pool"));
            }
            pool.set_open_to(gpu, access == MemoryAccess::READ_WRITE)
        })
    }

    #[export(cuMemPoolGetAccess, 11020)]
    fn access(
        driver: Started,
        access: Out<MemoryAccess>,
        pool: Handle,
        from: In<Location>,
    ) -> Result {
        let is_open = Pool::find(pool)?.is_open_to(location::device(driver, from.get()?)?.gpu);
        access.set(if is_open { MemoryAccess::READ_WRITE } else { MemoryAccess::NONE })
    }

    #[export(cuDeviceGetDefaultMemPool, 11020)]
    fn default_of_device(driver: Started, pool: Out<Handle>, device: c_int) -> Result {
        pool.set(driver.device(device)?.default_pool.handle)
    }

    #[export(cuDeviceGetMemPool, 11020)]
    fn current_of_device(driver: Started, pool: Out<Handle>, device: c_int) -> Result {
        pool.set(driver.device(device)?.pool.lock().handle)
    }

    #[export(cuDeviceSetMemPool, 11020)]
    fn set_for_device(driver: Started, device: c_int, pool: Handle) -> Result {
        let (device, pool) = (driver.device(device)?, Pool::find(pool)?);
        require(pool.gpu.ordinal == device.gpu.ordinal)?;
        *device.pool.lock() = pool;
        Ok(())
    }

    #[export(cuMemGetDefaultMemPool, 13000)]
    fn default_at(driver: Started, pool: Out<Handle>, at: In<Location>, kind: c_int) -> Result {
        pool.set(location::home(driver, at.get()?, kind, 0)?.default_pool.handle)
    }

    #[export(cuMemGetMemPool, 13000)]
    fn current_at(driver: Started, pool: Out<Handle>, at: In<Location>, kind: c_int) -> Result {
        pool.set(location::home(driver, at.get()?, kind, 0)?.pool.lock().handle)
    }

    #[export(cuMemSetMemPool, 13000)]
    fn set_at(driver: Started, at: In<Location>, kind: c_int, pool: Handle) -> Result {
        set_for_device(driver, location::home(driver, at.get()?, kind, 0)?.gpu.ordinal, pool)
    }
);

crate::edge::as_in_cuda_h! {
    constants: FIRST_ABOUT_REUSE => CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES,
        LAST_ABOUT_REUSE => CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES,
        RELEASE_THRESHOLD => CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
        RESERVED_CURRENT => CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
        RESERVED_HIGH => CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH,
        USED_CURRENT => CU_MEMPOOL_ATTR_USED_MEM_CURRENT,
        USED_HIGH => CU_MEMPOOL_ATTR_USED_MEM_HIGH,
        ALLOCATION_TYPE => CU_MEMPOOL_ATTR_ALLOCATION_TYPE,
        EXPORT_HANDLE_TYPES => CU_MEMPOOL_ATTR_EXPORT_HANDLE_TYPES,
        LOCATION_ID => CU_MEMPOOL_ATTR_LOCATION_ID, LOCATION_TYPE => CU_MEMPOOL_ATTR_LOCATION_TYPE,
        MAX_POOL_SIZE => CU_MEMPOOL_ATTR_MAX_POOL_SIZE,
        HW_DECOMPRESS_ENABLED => CU_MEMPOOL_ATTR_HW_DECOMPRESS_ENABLED;
    Properties => CUmemPoolProps: handle_types => handleTypes, location => location,
        limit => maxSize, usage => usage;
}
