//! Events: marks in a stream that can be waited for and timed.

use std::ffi::c_uint;
use std::sync::Arc;

use hip_api::{EVENT_BLOCKING_SYNC, EVENT_DISABLE_TIMING, EVENT_INTERPROCESS};

use super::handles::Table;
use super::{Context, Handle, Stream};
use crate::code::Code;
use crate::error::{Error, Result, require};
use crate::hip;

static EVENTS: Table<Event> = Table::new();

pub struct Event {
    handle: Handle,
    context: Arc<Context>,
    raw: hip::Event,
}

impl Event {
    pub fn create(context: Arc<Context>, flags: c_uint) -> Result<Handle> {
        require(flags & !(EVENT_BLOCKING_SYNC | EVENT_DISABLE_TIMING | EVENT_INTERPROCESS) == 0)?;
        if flags & EVENT_INTERPROCESS != 0 {
            return Err(Error::unsupported("events that processes share"));
        }
        let raw = hip::Event::new(context.gpu, flags)?;
        Ok(EVENTS.add(|handle| Self { handle, context, raw }).handle)
    }

    pub fn find(handle: Handle) -> Result<Arc<Self>> {
        EVENTS.get(handle)
    }

    pub fn destroy(handle: Handle) -> Result {
        EVENTS.remove(handle)?.context.check()
    }

    pub(super) fn destroy_all_in(context: &Context) {
        EVENTS.remove_where(|event| event.context.handle == context.handle);
    }

    pub fn record_in(&self, stream: &Stream) -> Result {
        self.require_context(&stream.context)?;
        stream.queue().record(&self.raw)
    }

    /// Holds back the stream's later work. It may belong to another context.
    pub fn hold_back(&self, stream: &Stream) -> Result {
        stream.queue().wait_for(&self.raw)
    }

    pub fn synchronize(&self) -> Result {
        self.context.wait(|| self.raw.synchronize())
    }

    pub fn query(&self) -> Result {
        self.context.wait(|| self.raw.query())
    }

    pub fn milliseconds_since(&self, start: &Self) -> Result<f32> {
        self.require_context(&start.context)?;
        self.context.check()?;
        self.raw.milliseconds_since(&start.raw)
    }

    fn require_context(&self, context: &Context) -> Result {
        if self.context.handle == context.handle {
            Ok(())
        } else {
            Err(Code::INVALID_HANDLE.into())
        }
    }
}
