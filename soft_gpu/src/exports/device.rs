//! Start-up, errors, and the device's properties and limits.

use std::ffi::{c_char, c_int, c_uint};

use hip_api::{DeviceAttribute, DeviceProperties, FaultReport, Limit, Status};

use super::{LAST_ERROR, Out, answer, call};
use crate::device::Device;
use crate::error::{Result, require};
use crate::release::Release;
use crate::{properties, topology};

fn properties_of(device: &Device, ordinal: c_int) -> Result<DeviceProperties> {
    let gpu = topology::check(ordinal)?;
    Ok(properties::properties(
        topology::target(gpu)?,
        topology::slot(gpu),
        device.memory.capacity(),
    ))
}

#[unsafe(no_mangle)]
extern "C" fn hipInit(flags: c_uint) -> Status {
    call(|_| {
        require(flags == 0, Status::INVALID_VALUE)?;
        topology::count().map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipRuntimeGetVersion(version: Out<'_, c_int>) -> Status {
    answer(version, |_| Release::chosen().map(Release::version))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(status: Status) -> *const c_char {
    status.c_name().unwrap_or(c"hipErrorUnknown").as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(status: Status) -> *const c_char {
    hipGetErrorName(status)
}

#[unsafe(no_mangle)]
extern "C" fn hipPeekAtLastError() -> Status {
    call(|_| require(LAST_ERROR.get() == Status::SUCCESS, LAST_ERROR.get()))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetLastError() -> Status {
    let status = hipPeekAtLastError();
    LAST_ERROR.set(Status::SUCCESS);
    status
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDeviceCount(count: Out<'_, c_int>) -> Status {
    answer(count, |_| topology::count().map(|count| count as c_int))
}

#[unsafe(no_mangle)]
extern "C" fn hipSetDevice(ordinal: c_int) -> Status {
    call(|_| topology::check(ordinal).map(topology::make_current))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevice(ordinal: Out<'_, c_int>) -> Status {
    answer(ordinal, |_| Ok(topology::current() as c_int))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevicePropertiesR0600(
    properties: Out<'_, DeviceProperties>,
    ordinal: c_int,
) -> Status {
    answer(properties, |device| properties_of(device, ordinal))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetAttribute(
    value: Out<'_, c_int>,
    attribute: DeviceAttribute,
    ordinal: c_int,
) -> Status {
    answer(value, |device| {
        let hardware = topology::target(topology::check(ordinal)?)?.hardware;
        properties::attribute(hardware, &properties_of(device, ordinal)?, attribute)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceTotalMem(bytes: Out<'_, usize>, ordinal: c_int) -> Status {
    answer(bytes, |device| Ok(properties_of(device, ordinal)?.total_memory))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceSynchronize() -> Status {
    call(|device| device.queues.wait_for_all())
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetLimit(value: Out<'_, usize>, limit: Limit) -> Status {
    answer(value, |device| device.limit(limit))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceSetLimit(limit: Limit, value: usize) -> Status {
    call(|device| device.set_limit(limit, value))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceCanAccessPeer(can: Out<'_, c_int>, ordinal: c_int, peer: c_int) -> Status {
    answer(can, |_| Ok((topology::check(ordinal)? != topology::check(peer)?).into()))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceEnablePeerAccess(peer: c_int, flags: c_uint) -> Status {
    call(|_| {
        require(flags == 0, Status::INVALID_VALUE)?;
        topology::set_peer_access(topology::check(peer)?, true)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceDisablePeerAccess(peer: c_int) -> Status {
    call(|device| {
        device.queues.wait_for_all()?;
        topology::set_peer_access(topology::check(peer)?, false)
    })
}

/// Not HIP's: see [`hip_api::DescribeFault`].
#[unsafe(no_mangle)]
extern "C" fn cuprousDescribeFault(report: Out<'_, FaultReport>) -> Status {
    let written = report.zip(Device::get().fault.get()).map(|(place, fault)| place.write(*fault));
    written.map_or(Status::INVALID_VALUE, |_| Status::SUCCESS)
}
