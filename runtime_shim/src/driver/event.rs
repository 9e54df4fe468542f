//! Events: marks in a stream that can be waited for and timed.

use std::ffi::c_uint;
use std::sync::Arc;

use hip_api::{EVENT_BLOCKING_SYNC, EVENT_DISABLE_TIMING, EVENT_INTERPROCESS};
use parking_lot::Mutex;

use super::graph::Operation;
use super::graph::capture::Frontier;
use super::handles::Table;
use super::{Context, Handle, Stream};
use crate::code::Code;
use crate::error::{Error, Result, require};
use crate::hip;

static EVENTS: Table<Event> = Table::new();

pub struct Event {
    pub handle: Handle,
    pub(super) context: Arc<Context>,
    raw: hip::Event,
    latest: Mutex<Record>,
}

#[derive(Clone)]
enum Record {
    Never,
    InStream,
    InCapture(Frontier),
}

/// What a record or a wait becomes in a capture. Outside one, only the first is valid.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Captured {
    AsEdges,
    AsNode,
}

impl Event {
    pub fn create(context: Arc<Context>, flags: c_uint) -> Result<Handle> {
        require(flags & !(EVENT_BLOCKING_SYNC | EVENT_DISABLE_TIMING | EVENT_INTERPROCESS) == 0)?;
        if flags & EVENT_INTERPROCESS != 0 {
            require(flags & EVENT_DISABLE_TIMING != 0)?;
            return Err(Error::unsupported("events that processes share"));
        }
        let (raw, latest) = (hip::Event::new(context.gpu, flags)?, Mutex::new(Record::Never));
        Ok(EVENTS.add(|handle| Self { handle, context, raw, latest }).handle)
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

    pub fn record_in(self: &Arc<Self>, stream: &Stream, captured: Captured) -> Result {
        self.require_context(&stream.context)?;
        if captured == Captured::AsNode {
            return as_node(stream, Operation::Record(self.clone()));
        }
        match stream.frontier()? {
            Some(frontier) => *self.latest.lock() = Record::InCapture(frontier),
            None => self.mark(stream)?,
        }
        Ok(())
    }

    pub(super) fn mark(&self, stream: &Stream) -> Result {
        stream.queue()?.record(&self.raw)?;
        *self.latest.lock() = Record::InStream;
        Ok(())
    }

    /// Holds back the stream's later work. It may belong to another context.
    pub fn await_in(self: &Arc<Self>, stream: &Stream, captured: Captured) -> Result {
        let latest = self.latest.lock().clone();
        match latest {
            _ if captured == Captured::AsNode => as_node(stream, Operation::Wait(self.clone())),
            Record::Never => Ok(()),
            Record::InStream => stream.forbid_isolation().and_then(|()| self.hold_back(stream)),
            Record::InCapture(frontier) => stream.join(&frontier),
        }
    }

    pub(super) fn hold_back(&self, stream: &Stream) -> Result {
        stream.queue()?.wait_for(&self.raw)
    }

    pub fn synchronize(&self) -> Result {
        self.context.wait(|| self.uncaptured()?.synchronize())?;
        self.context.release_spare_memory();
        Ok(())
    }

    pub fn query(&self) -> Result {
        self.context.wait(|| self.uncaptured()?.query())
    }

    pub fn milliseconds_since(&self, start: &Self) -> Result<f32> {
        self.require_context(&start.context)?;
        self.context.check()?;
        self.uncaptured()?.milliseconds_since(start.uncaptured()?)
    }

    pub(super) fn uncaptured(&self) -> Result<&hip::Event> {
        let latest = self.latest.lock().clone();
        match latest {
            Record::InCapture(frontier) => Err(frontier.refuse_query()),
            _ => Ok(&self.raw),
        }
    }

    pub(super) fn require_context(&self, context: &Context) -> Result {
        if self.context.handle == context.handle {
            Ok(())
        } else {
            Err(Code::INVALID_HANDLE.into())
        }
    }
}

fn as_node(stream: &Stream, operation: Operation) -> Result {
    if stream.captures(|| Ok(operation))? { Ok(()) } else { Err(Code::ILLEGAL_STATE.into()) }
}
