//! Streams: the program's own, and each context's two default ones.

use std::cell::Cell;
use std::ffi::{c_int, c_uint};
use std::sync::Arc;

use super::handles::Table;
use super::{Context, Handle, current};
use crate::error::{Result, require};
use crate::hip::{self, Queue};

const LEGACY: Handle = Handle(1);
const PER_THREAD: Handle = Handle(2);

static STREAMS: Table<Created> = Table::new();

thread_local! {
    /// What stream 0 means in the call that this thread is making.
    static DEFAULT: Cell<Handle> = const { Cell::new(LEGACY) };
}

/// Runs a call as its `_ptsz` or `_ptds` twin.
pub fn with_per_thread_default<T>(call: impl FnOnce() -> T) -> T {
    let outer = DEFAULT.replace(PER_THREAD);
    let result = call();
    DEFAULT.set(outer);
    result
}

/// What a stream handle names, in a context that can do work.
pub struct Stream {
    pub context: Arc<Context>,
    kind: Kind,
}

enum Kind {
    Legacy,
    PerThread,
    Created(Arc<Created>),
}

struct Created {
    handle: Handle,
    context: Arc<Context>,
    raw: hip::Stream,
    flags: c_uint,
    priority: c_int,
}

impl Stream {
    pub fn create(context: Arc<Context>, flags: c_uint, priority: c_int) -> Result<Handle> {
        require(flags & !hip_api::STREAM_NON_BLOCKING == 0)?;
        let priority = priority.clamp(context.gpu.greatest_priority()?, 0);
        let raw = hip::Stream::new(context.gpu, flags, priority)?;
        Ok(STREAMS.add(|handle| Created { handle, context, raw, flags, priority }).handle)
    }

    pub fn find(handle: Handle) -> Result<Self> {
        let stream = match if handle == Handle::NULL { DEFAULT.get() } else { handle } {
            LEGACY => Self { context: current::context()?, kind: Kind::Legacy },
            PER_THREAD => Self { context: current::context()?, kind: Kind::PerThread },
            _ => {
                let created = STREAMS.get(handle)?;
                Self { context: created.context.clone(), kind: Kind::Created(created) }
            }
        };
        stream.context.check()?;
        Ok(stream)
    }

    pub fn destroy(handle: Handle) -> Result {
        STREAMS.remove(handle)?.context.check()
    }

    pub(super) fn destroy_all_in(context: &Context) {
        STREAMS.remove_where(|stream| stream.context.handle == context.handle);
    }

    pub fn flags(&self) -> c_uint {
        self.created().map_or(0, |created| created.flags)
    }

    pub fn priority(&self) -> c_int {
        self.created().map_or(0, |created| created.priority)
    }

    /// Differs from that of every other stream of the process.
    pub fn id(&self) -> Result<u64> {
        thread_local!(static THREAD: Handle = Handle::unique());
        match &self.kind {
            Kind::Legacy => self.context.id(),
            Kind::PerThread => Ok(THREAD.with(|id| id.0 as u64) + self.context.gpu.ordinal as u64),
            Kind::Created(created) => Ok(created.handle.0 as u64),
        }
    }

    pub fn queue(&self) -> Queue {
        match &self.kind {
            Kind::Legacy => Queue::legacy(self.context.gpu),
            Kind::PerThread => Queue::per_thread(self.context.gpu),
            Kind::Created(created) => created.raw.queue(),
        }
    }

    pub fn synchronize(&self) -> Result {
        self.context.wait(|| self.queue().synchronize())
    }

    pub fn query(&self) -> Result {
        self.context.wait(|| self.queue().query())
    }

    /// Runs `task` on another thread in its turn, and tells it whether the work before it failed.
    pub fn run_on_host(&self, task: impl FnOnce(Result) + Send + 'static) -> Result {
        let context = self.context.clone();
        self.queue().run_on_host(move || task(context.check()))
    }

    fn created(&self) -> Option<&Created> {
        if let Kind::Created(created) = &self.kind { Some(created) } else { None }
    }
}
