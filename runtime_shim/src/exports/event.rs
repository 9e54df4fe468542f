//! Events.

use std::ffi::c_uint;

use crate::driver::{Captured, Event, Handle, Stream, current};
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
    fn record(driver: Started, event: Handle, stream: Handle) -> Result {
        record_with_flags(driver, event, stream, 0)
    }

    #[export(cuEventRecordWithFlags, 11010, ptsz)]
    fn record_with_flags(_: Started, event: Handle, stream: Handle, flags: c_uint) -> Result {
        Event::find(event)?.record_in(&Stream::find(stream)?, captured(flags)?)
    }

    #[export(cuCtxRecordEvent, 12050)]
    fn record_for_context(_: Started, context: Handle, event: Handle) -> Result {
        current::unless_given(context)?.record(&*Event::find(event)?)
    }

    #[export(cuCtxWaitEvent, 12050)]
    fn hold_back_context(_: Started, context: Handle, event: Handle) -> Result {
        current::unless_given(context)?.wait_for(&*Event::find(event)?)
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

/// Reads the one flag of a record or a wait.
pub(super) fn captured(flags: c_uint) -> Result<Captured> {
    const EXTERNAL: c_uint = 1;
    require(flags <= EXTERNAL)?;
    Ok(if flags == EXTERNAL { Captured::AsNode } else { Captured::AsEdges })
}
