//! Events: points in a stream that can be waited for and timed.

use std::ffi::c_uint;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use hip_api::{
    EVENT_BLOCKING_SYNC, EVENT_DISABLE_TIMING, EVENT_INTERPROCESS, Event, Status, Stream,
};
use parking_lot::Mutex;

use crate::error::{Result, require};
use crate::handles::Handles;
use crate::queues::{Point, Queues};

#[derive(Default)]
pub(crate) struct Events(Mutex<Handles<State>>);

#[derive(Clone)]
struct State {
    timed: bool,
    latest: Option<Record>,
}

#[derive(Clone)]
struct Record {
    point: Point,
    time: Arc<OnceLock<Instant>>,
}

impl Events {
    pub(crate) fn create(&self, flags: c_uint) -> Result<Event> {
        let known = EVENT_BLOCKING_SYNC | EVENT_DISABLE_TIMING | EVENT_INTERPROCESS;
        let timed = flags & EVENT_DISABLE_TIMING == 0;
        let timed_and_shared = timed && flags & EVENT_INTERPROCESS != 0;
        require(flags & !known == 0 && !timed_and_shared, Status::INVALID_VALUE)?;
        Ok(Event(self.0.lock().insert(State { timed, latest: None })))
    }

    pub(crate) fn destroy(&self, event: Event) -> Result {
        self.0.lock().remove(event.0).map(drop)
    }

    pub(crate) fn record(&self, event: Event, queues: &'static Queues, stream: Stream) -> Result {
        let time = Arc::new(OnceLock::new());
        let stamp = Arc::clone(&time);
        let point = queues.submit(stream, move || {
            stamp.get_or_init(Instant::now);
            Ok(())
        })?;
        self.0.lock().get_mut(event.0)?.latest = Some(Record { point, time });
        Ok(())
    }

    /// Where the event was last recorded. One that never was counts as complete.
    pub(crate) fn point(&self, event: Event) -> Result<Option<Point>> {
        Ok(self.0.lock().get(event.0)?.latest.as_ref().map(|record| record.point))
    }

    pub(crate) fn elapsed_milliseconds(
        &self,
        queues: &'static Queues,
        start: Event,
        stop: Event,
    ) -> Result<f32> {
        let timed_record = |event: Event| {
            let State { timed, latest } = self.0.lock().get(event.0)?.clone();
            latest.filter(|_| timed).ok_or(Status::INVALID_HANDLE)
        };
        let (start, stop) = (timed_record(start)?, timed_record(stop)?);
        queues.query(&[start.point, stop.point])?;
        let (start, stop) = start.time.get().zip(stop.time.get()).ok_or(Status::NOT_READY)?;
        // `duration_since` gives zero for a negative span, so one of the two terms is zero.
        let seconds =
            stop.duration_since(*start).as_secs_f32() - start.duration_since(*stop).as_secs_f32();
        Ok(seconds * 1e3)
    }
}
