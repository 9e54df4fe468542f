//! Allocating and freeing device, managed and page-locked memory.

use std::ffi::{c_int, c_uint};
use std::sync::Arc;

use hip_api::{MEM_ATTACH_GLOBAL, MEM_ATTACH_HOST};

use crate::code::Code;
use crate::driver::{Allocation, Driver, Handle, Stream};
use crate::edge::{Current, Out, Started, entry_points};
use crate::error::{Error, Result, require};
use crate::hip::{Address, MemoryKind};

const MEM_ATTACH_SINGLE: c_uint = 4;

/// `CUmemLocation`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Location {
    kind: c_int,
    id: c_int,
}

impl Location {
    const DEVICE: c_int = 1;
    const HOST: c_int = 2;
    const NEAREST_HOST_NODE: c_int = 4;

    /// From a device's ordinal, or `CU_DEVICE_CPU`.
    fn of(device: c_int) -> Self {
        Self { kind: if device == -1 { Self::HOST } else { Self::DEVICE }, id: device }
    }

    fn check(self, driver: &Driver) -> Result {
        match self.kind {
            Self::DEVICE => driver.device(self.id).map(drop),
            kind => require((Self::HOST..=Self::NEAREST_HOST_NODE).contains(&kind)),
        }
    }
}

entry_points!(
    #[export(cuMemGetInfo_v2, 3020)]
    fn memory_use(context: Current, free: Out<usize>, total: Out<usize>) -> Result {
        let (free_bytes, total_bytes) = context.gpu.memory_use()?;
        free.offer(free_bytes);
        total.offer(total_bytes);
        Ok(())
    }

    #[export(cuMemAlloc_v2, 3020)]
    fn allocate(context: Current, start: Out<Address>, bytes: usize) -> Result {
        start.set_with(|| context.allocate(MemoryKind::Device, bytes))
    }

    #[export(cuMemAllocPitch_v2, 3020)]
    fn allocate_rows(
        context: Current,
        start: Out<Address>,
        pitch: Out<usize>,
        width: usize,
        height: usize,
        element_bytes: c_uint,
    ) -> Result {
        require(matches!(element_bytes, 4 | 8 | 16))?;
        start.set(Address::NULL)?;
        pitch.set_with(|| {
            let (address, pitch) = context.allocate_rows(width, height)?;
            start.offer(address);
            Ok(pitch)
        })
    }

    /// Memory that every stream may use also serves a program that attaches it to the host.
    #[export(cuMemAllocManaged, 6000)]
    fn allocate_managed(
        context: Current,
        start: Out<Address>,
        bytes: usize,
        flags: c_uint,
    ) -> Result {
        require(matches!(flags, MEM_ATTACH_GLOBAL | MEM_ATTACH_HOST))?;
        start.set_with(|| context.allocate(MemoryKind::Managed, bytes))
    }

    #[export(cuMemFree_v2, 3020)]
    fn free(_: Started, start: Address) -> Result {
        free_if(start, |kind| matches!(kind, MemoryKind::Device | MemoryKind::Managed))
    }

    /// There is no pool: the memory is there at once, which is in time for any stream.
    #[export(cuMemAllocAsync, 11020, ptsz)]
    fn allocate_in_order(_: Started, start: Out<Address>, bytes: usize, stream: Handle) -> Result {
        let context = Stream::find(stream)?.context;
        match bytes {
            0 => start.set(Address::NULL),
            _ => allocate(context, start, bytes),
        }
    }

    /// There is no pool: the call waits for the work that may be using the memory.
    #[export(cuMemFreeAsync, 11020, ptsz)]
    fn free_in_order(driver: Started, start: Address, stream: Handle) -> Result {
        Stream::find(stream)?.synchronize()?;
        free(driver, start)
    }

    #[export(cuMemGetAddressRange_v2, 3020)]
    fn range(_: Current, start: Out<Address>, size: Out<usize>, address: Address) -> Result {
        let (allocation, offset) = Allocation::containing(address).ok_or(Code::NOT_FOUND)?;
        start.offer(Address(address.0 - offset));
        size.offer(allocation.buffer.size);
        Ok(())
    }

    #[export(cuMemAllocHost_v2, 3020)]
    fn allocate_host(context: Current, start: Out<Address>, bytes: usize) -> Result {
        allocate_host_with(context, start, bytes, 0)
    }

    #[export(cuMemHostAlloc, 2020)]
    fn allocate_host_with(
        context: Current,
        start: Out<Address>,
        bytes: usize,
        flags: c_uint,
    ) -> Result {
        use hip_api::{HOST_MALLOC_MAPPED, HOST_MALLOC_PORTABLE, HOST_MALLOC_WRITE_COMBINED};
        let known = HOST_MALLOC_PORTABLE | HOST_MALLOC_MAPPED | HOST_MALLOC_WRITE_COMBINED;
        require(flags & !known == 0)?;
        // With unified addressing, all page-locked memory is mapped.
        let kind = MemoryKind::Pinned { flags: flags | HOST_MALLOC_MAPPED };
        start
            .set_with(|| if bytes == 0 { Ok(Address::NULL) } else { context.allocate(kind, bytes) })
    }

    #[export(cuMemFreeHost, 2000)]
    fn free_host(_: Started, start: Address) -> Result {
        free_if(start, |kind| matches!(kind, MemoryKind::Pinned { .. }))
    }

    #[export(cuMemHostRegister, 4000)]
    #[export(cuMemHostRegister_v2, 6050)]
    fn register(context: Current, start: Address, bytes: usize, flags: c_uint) -> Result {
        const IO_MEMORY_OR_READ_ONLY: c_uint = 0xc;
        require(flags < 0x10)?;
        if flags & IO_MEMORY_OR_READ_ONLY != 0 {
            return Err(Error::unsupported("registering I/O or read-only memory"));
        }
        context.register(start, bytes, flags | hip_api::HOST_REGISTER_MAPPED)
    }

    #[export(cuMemHostUnregister, 4000)]
    fn unregister(_: Started, start: Address) -> Result {
        require(start != Address::NULL)?;
        let registered = Allocation::starting_at(start)
            .filter(|found| matches!(found.buffer.kind, MemoryKind::Registered { .. }));
        registered.ok_or(Code::HOST_MEMORY_NOT_REGISTERED)?.free()
    }

    #[export(cuMemHostGetDevicePointer_v2, 3020)]
    fn device_address(_: Current, mapped: Out<Address>, address: Address, flags: c_uint) -> Result {
        let (allocation, offset) = Allocation::containing(address).ok_or(Code::INVALID_VALUE)?;
        require(flags == 0 && allocation.buffer.kind != MemoryKind::Device)?;
        mapped.set(allocation.buffer.device_start.plus(offset))
    }

    #[export(cuMemHostGetFlags, 2030)]
    fn host_flags(_: Current, place: Out<c_uint>, address: Address) -> Result {
        match Allocation::containing(address).map(|(allocation, _)| allocation.buffer.kind) {
            Some(MemoryKind::Pinned { flags } | MemoryKind::Registered { flags, .. }) => {
                place.set(flags)
            }
            _ => Err(Code::INVALID_VALUE.into()),
        }
    }

    #[export(cuMemPrefetchAsync, 8000, ptsz)]
    fn prefetch_to_device(
        driver: Started,
        start: Address,
        bytes: usize,
        device: c_int,
        stream: Handle,
    ) -> Result {
        prefetch(driver, start, bytes, Location::of(device), 0, stream)
    }

    /// Only a hint: managed memory can be used wherever it lies.
    #[export(cuMemPrefetchAsync_v2, 12020, ptsz)]
    fn prefetch(
        driver: Started,
        start: Address,
        bytes: usize,
        location: Location,
        flags: c_uint,
        stream: Handle,
    ) -> Result {
        Stream::find(stream)?;
        require(flags == 0 && bytes > 0)?;
        location.check(driver)?;
        managed(start, bytes).map(drop)
    }

    #[export(cuMemAdvise, 8000)]
    fn advise_for_device(
        driver: Started,
        start: Address,
        bytes: usize,
        advice: c_int,
        device: c_int,
    ) -> Result {
        advise(driver, start, bytes, advice, Location::of(device))
    }

    /// Only a hint, like a prefetch.
    #[export(cuMemAdvise_v2, 12020)]
    fn advise(
        driver: Started,
        start: Address,
        bytes: usize,
        advice: c_int,
        location: Location,
    ) -> Result {
        require((1..=6).contains(&advice) && bytes > 0)?;
        // Setting the preferred location, and setting and unsetting who accesses the memory.
        if matches!(advice, 3 | 5 | 6) {
            location.check(driver)?;
        }
        managed(start, bytes).map(drop)
    }

    /// Only a promise by the program to use the memory less widely than it may.
    #[export(cuStreamAttachMemAsync, 6000, ptsz)]
    fn attach(_: Started, stream: Handle, start: Address, bytes: usize, flags: c_uint) -> Result {
        Stream::find(stream)?;
        require(matches!(flags, MEM_ATTACH_GLOBAL | MEM_ATTACH_HOST | MEM_ATTACH_SINGLE))?;
        let buffer = &managed(start, bytes)?.buffer;
        require(start == buffer.start && (bytes == 0 || bytes == buffer.size))
    }
);

fn free_if(start: Address, is_right_kind: impl Fn(MemoryKind) -> bool) -> Result {
    if start == Address::NULL {
        return Ok(());
    }
    let allocation =
        Allocation::starting_at(start).filter(|found| is_right_kind(found.buffer.kind));
    allocation.ok_or(Code::INVALID_VALUE)?.free()
}

fn managed(start: Address, bytes: usize) -> Result<Arc<Allocation>> {
    let allocation = Allocation::holding(start, bytes)?;
    Ok(allocation
        .filter(|found| found.buffer.kind == MemoryKind::Managed)
        .ok_or(Code::INVALID_VALUE)?)
}
