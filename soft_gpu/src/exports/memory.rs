//! Allocating, registering and freeing memory. Pointers are taken and given as their addresses.

use std::ffi::c_uint;

use hip_api::{
    HOST_MALLOC_COHERENT, HOST_MALLOC_MAPPED, HOST_MALLOC_PORTABLE, HOST_MALLOC_WRITE_COMBINED,
    HOST_REGISTER_MAPPED, HOST_REGISTER_PORTABLE, MEM_ATTACH_GLOBAL, MEM_ATTACH_HOST, Status,
};

use super::{Out, answer, call, offer};
use crate::device::Device;
use crate::error::{Result, require};
use crate::memory::{Allocation, Kind};
use crate::topology;

const PITCH_ALIGNMENT: usize = 256;

/// First waits for every stream of the GPUs that own the memory, as HIP does.
fn free(device: &Device, address: usize, kinds: &[Kind]) -> Result {
    if address == 0 {
        return Ok(());
    }
    let table = device.memory.table();
    let owner = table.containing(address).filter(|it| it.kind == Kind::Device).map(|it| it.gpu);
    drop(table);
    device.queues.wait_for_gpus(|gpu| owner.is_none_or(|owner| owner == gpu))?;
    device.memory.remove(address, |kind| kinds.contains(&kind))
}

#[unsafe(no_mangle)]
extern "C" fn hipMalloc(address: Out<'_, usize>, bytes: usize) -> Status {
    answer(address, |device| device.memory.allocate(bytes, Kind::Device))
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocPitch(
    address: Out<'_, usize>,
    pitch: Out<'_, usize>,
    width: usize,
    height: usize,
) -> Status {
    answer(address, |device| {
        let row = width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Status::OUT_OF_MEMORY)?;
        pitch.ok_or(Status::INVALID_VALUE)?.write(row);
        device.memory.allocate(row.saturating_mul(height), Kind::Device)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocManaged(address: Out<'_, usize>, bytes: usize, flags: c_uint) -> Status {
    answer(address, |device| {
        let attached = matches!(flags, MEM_ATTACH_GLOBAL | MEM_ATTACH_HOST);
        require(attached && bytes > 0, Status::INVALID_VALUE)?;
        device.memory.allocate(bytes, Kind::Managed)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipFree(address: usize) -> Status {
    call(|device| free(device, address, &[Kind::Device, Kind::Managed]))
}

#[unsafe(no_mangle)]
extern "C" fn hipHostMalloc(address: Out<'_, usize>, bytes: usize, flags: c_uint) -> Status {
    const KNOWN: c_uint = HOST_MALLOC_PORTABLE
        | HOST_MALLOC_MAPPED
        | HOST_MALLOC_WRITE_COMBINED
        | HOST_MALLOC_COHERENT;
    answer(address, |device| {
        require(flags & !KNOWN == 0, Status::INVALID_VALUE)?;
        device.memory.allocate(bytes, Kind::Pinned)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipHostFree(address: usize) -> Status {
    call(|device| free(device, address, &[Kind::Pinned]))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipHostRegister(address: usize, bytes: usize, flags: c_uint) -> Status {
    call(|device| {
        let known_flags = flags & !(HOST_REGISTER_PORTABLE | HOST_REGISTER_MAPPED) == 0;
        let a_range = address != 0 && bytes != 0 && address.checked_add(bytes).is_some();
        require(known_flags && a_range, Status::INVALID_VALUE)?;
        // SAFETY: HIP's contract keeps the range valid until it is unregistered.
        device.memory.insert(unsafe { Allocation::registered(address, bytes) })
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipHostUnregister(address: usize) -> Status {
    call(|device| {
        require(address != 0, Status::INVALID_VALUE)?;
        device.queues.wait_for_gpus(|_| true)?;
        let removed = device.memory.remove(address, |kind| kind == Kind::Registered);
        removed.or(Err(Status::HOST_MEMORY_NOT_REGISTERED))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipHostGetDevicePointer(
    device_address: Out<'_, usize>,
    address: usize,
    flags: c_uint,
) -> Status {
    answer(device_address, |device| {
        let table = device.memory.table();
        let mapped = table.containing(address).is_some_and(|it| it.kind.is_host_visible());
        require(mapped && flags == 0, Status::INVALID_VALUE)?;
        Ok(address)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemGetInfo(free: Out<'_, usize>, total: Out<'_, usize>) -> Status {
    call(|device| {
        offer(free, device.memory.available(topology::current()));
        offer(total, device.memory.capacity());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemGetAddressRange(
    base: Out<'_, usize>,
    bytes: Out<'_, usize>,
    address: usize,
) -> Status {
    call(|device| {
        let table = device.memory.table();
        let allocation = table.containing(address).ok_or(Status::NOT_FOUND)?;
        offer(base, allocation.start);
        offer(bytes, allocation.len);
        Ok(())
    })
}
