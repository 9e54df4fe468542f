//! Memory that the program has given up while work may still use it.
//!
//! HIP waits for the whole device to free anything, and the calls that give this memory up may not
//! wait. Work on any device may reach it, so it is kept until all are idle, or memory runs out.

use std::mem;

use parking_lot::Mutex;

use super::{Context, Pool, Stream};
use crate::code::Code;
use crate::error::Result;
use crate::hip::Gpu;

static KEPT: Mutex<Vec<Box<dyn Send>>> = Mutex::new(Vec::new());

pub(super) fn keep(resource: impl Send + 'static) {
    KEPT.lock().push(Box::new(resource));
    release_if_idle();
}

pub(super) fn release_if_idle() {
    // Taken first, since what is added after the look may belong to newer work.
    let mut kept = mem::take(&mut *KEPT.lock());
    if !kept.is_empty() && !Context::active_gpus().into_iter().all(Stream::all_are_idle_on) {
        KEPT.lock().append(&mut kept);
    }
}

/// Tries `allocate`, and if memory has run out, again with all that can be given back.
pub(super) fn reclaiming<T>(gpu: &Gpu, allocate: impl Fn() -> Result<T>) -> Result<T> {
    allocate().or_else(|error| {
        if error.code != Code::OUT_OF_MEMORY {
            return Err(error);
        }
        Pool::trim_all_on(gpu);
        let kept = mem::take(&mut *KEPT.lock());
        if !kept.is_empty() {
            // A device's failure is for its own contexts to report.
            Context::active_gpus().into_iter().for_each(|gpu| _ = gpu.synchronize());
        }
        drop(kept);
        allocate()
    })
}
