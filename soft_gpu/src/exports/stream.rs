//! Streams, events and host functions.

use std::ffi::{c_int, c_uint, c_void};

use hip_api::{Event, HostFunction, Status, Stream};

use super::{Out, answer, call, call_on, offer};
use crate::error::require;
use crate::queues::{GREATEST_PRIORITY, LEAST_PRIORITY};

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetStreamPriorityRange(
    least: Out<'_, c_int>,
    greatest: Out<'_, c_int>,
) -> Status {
    call(|_| {
        offer(least, LEAST_PRIORITY);
        offer(greatest, GREATEST_PRIORITY);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamCreate(stream: Out<'_, Stream>) -> Status {
    hipStreamCreateWithFlags(stream, 0)
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamCreateWithFlags(stream: Out<'_, Stream>, flags: c_uint) -> Status {
    answer(stream, |device| device.queues.create(flags))
}

/// A priority is only a hint.
#[unsafe(no_mangle)]
extern "C" fn hipStreamCreateWithPriority(
    stream: Out<'_, Stream>,
    flags: c_uint,
    _priority: c_int,
) -> Status {
    hipStreamCreateWithFlags(stream, flags)
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamDestroy(stream: Stream) -> Status {
    call(|device| device.queues.destroy(stream))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamSynchronize(stream: Stream) -> Status {
    call_on(stream, |device| device.queues.wait(&device.queues.pending_on(stream)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamQuery(stream: Stream) -> Status {
    call_on(stream, |device| device.queues.query(&device.queues.pending_on(stream)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamWaitEvent(stream: Stream, event: Event, flags: c_uint) -> Status {
    call_on(stream, |device| {
        require(flags == 0, Status::INVALID_VALUE)?;
        device.queues.submit_after(stream, device.events.point(event)?, || Ok(())).map(drop)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipLaunchHostFunc(
    stream: Stream,
    function: Option<HostFunction>,
    user_data: usize,
) -> Status {
    call_on(stream, |device| {
        let function = function.ok_or(Status::INVALID_VALUE)?;
        let work = move || {
            // SAFETY: the caller asked for this call, on whichever thread HIP likes.
            unsafe { function(user_data as *mut c_void) };
            Ok(())
        };
        device.queues.submit(stream, work).map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipEventCreate(event: Out<'_, Event>) -> Status {
    hipEventCreateWithFlags(event, 0)
}

#[unsafe(no_mangle)]
extern "C" fn hipEventCreateWithFlags(event: Out<'_, Event>, flags: c_uint) -> Status {
    answer(event, |device| device.events.create(flags))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventDestroy(event: Event) -> Status {
    call(|device| device.events.destroy(event))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventRecord(event: Event, stream: Stream) -> Status {
    call_on(stream, |device| device.events.record(event, &device.queues, stream))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventQuery(event: Event) -> Status {
    call(|device| device.queues.query(device.events.point(event)?.as_slice()))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventSynchronize(event: Event) -> Status {
    call(|device| device.queues.wait(device.events.point(event)?.as_slice()))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventElapsedTime(milliseconds: Out<'_, f32>, start: Event, stop: Event) -> Status {
    answer(milliseconds, |device| device.events.elapsed_milliseconds(&device.queues, start, stop))
}
