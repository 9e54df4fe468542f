//! Events.

use std::ffi::c_uint;

use crate::driver::{Event, Handle, Stream};
use crate::edge::{Current, Out, Started, entry_points};
use crate::error::{Result, require};

entry_points!(
    #[export(cuEventCreate, 2000)]
    fn create(context: Current, event: Out<Handle>, flags: c_uint) -> Result {
        event.set_with(|| Event::create(context, flags))
    }

    #[export(cuEventDestroy, 2000)]
    #[export(cuEventDestroy_v2, 4000)]
    fn destroy(_: Started, event: Handle) -> Result {
        Event::destroy(event)
    }

    #[export(cuEventRecord, 2000, ptsz)]
    fn record(_: Started, event: Handle, stream: Handle) -> Result {
        Event::find(event)?.record_in(&Stream::find(stream)?)
    }

    /// The only flag is valid only during a capture.
    #[export(cuEventRecordWithFlags, 11010, ptsz)]
    fn record_with_flags(driver: Started, event: Handle, stream: Handle, flags: c_uint) -> Result {
        require(flags == 0)?;
        record(driver, event, stream)
    }

    #[export(cuEventSynchronize, 2000)]
    fn synchronize(_: Started, event: Handle) -> Result {
        Event::find(event)?.synchronize()
    }

    #[export(cuEventQuery, 2000)]
    fn query(_: Started, event: Handle) -> Result {
        Event::find(event)?.query()
    }

    #[export(cuEventElapsedTime, 2000)]
    #[export(cuEventElapsedTime_v2, 12080)]
    fn elapsed(_: Started, milliseconds: Out<f32>, start: Handle, end: Handle) -> Result {
        milliseconds.set_with(|| Event::find(end)?.milliseconds_since(&*Event::find(start)?))
    }
);
