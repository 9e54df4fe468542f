//! Allocating and freeing device, managed and page-locked memory.

use std::ffi::c_uint;
use std::sync::Arc;

use hip_api::{MEM_ATTACH_GLOBAL, MEM_ATTACH_HOST};

use crate::code::Code;
use crate::driver::Allocation;
use crate::driver::graph::capture;
use crate::edge::{Current, Out, Started, entry_points};
use crate::error::{Error, Result, require};
use crate::hip::{Address, MemoryKind};

entry_points!(
    #[export(cuMemGetInfo_v2, 3020)]
    fn memory_use(context: Current, free: Out<usize>, total: Out<usize>) -> Result {
        require(!free.is_null() || !total.is_null())?;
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
        free_unless_null(start, freeable)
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
        free_unless_null(start, |it| made_as(it, |kind| matches!(kind, MemoryKind::Pinned { .. })))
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
        require(flags == 0 && !allocation.buffer.is_on_device())?;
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
);

/// What `cuMemFree` takes.
pub(super) fn freeable(start: Address) -> Result<Arc<Allocation>> {
    made_as(start, |kind| matches!(kind, MemoryKind::Device | MemoryKind::Managed))
}

fn made_as(start: Address, is_right_kind: impl Fn(MemoryKind) -> bool) -> Result<Arc<Allocation>> {
    let allocation = Allocation::starting_at(start).filter(|it| is_right_kind(it.buffer.kind));
    Ok(allocation.ok_or(Code::INVALID_VALUE)?)
}

fn free_unless_null(start: Address, find: impl Fn(Address) -> Result<Arc<Allocation>>) -> Result {
    if start == Address::NULL {
        return Ok(());
    }
    capture::forbid_unsafe_call()?;
    find(start)?.free()
}
