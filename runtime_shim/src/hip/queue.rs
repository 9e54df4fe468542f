//! Streams and events.

use std::ffi::{c_int, c_uint, c_void};

use super::Gpu;
use crate::error::Result;

/// Where work goes: a device's default stream, or a [`Stream`] that the holder keeps alive.
#[derive(Clone, Copy)]
pub struct Queue {
    pub(super) gpu: &'static Gpu,
    pub(super) raw: hip_api::Stream,
}

impl Queue {
    pub fn legacy(gpu: &'static Gpu) -> Self {
        Self { gpu, raw: hip_api::Stream::NULL }
    }

    pub fn per_thread(gpu: &'static Gpu) -> Self {
        Self { gpu, raw: hip_api::Stream::PER_THREAD }
    }

    pub fn synchronize(self) -> Result {
        // SAFETY: the stream is alive.
        unsafe { hip!(self.gpu, hipStreamSynchronize(self.raw)) }
    }

    pub fn query(self) -> Result {
        // SAFETY: the stream is alive.
        unsafe { hip!(self.gpu, hipStreamQuery(self.raw)) }
    }

    pub fn record(self, event: &Event) -> Result {
        // SAFETY: the stream and the event are alive.
        unsafe { hip!(self.gpu, hipEventRecord(event.raw, self.raw)) }
    }

    pub fn wait_for(self, event: &Event) -> Result {
        // SAFETY: the stream and the event are alive.
        unsafe { hip!(self.gpu, hipStreamWaitEvent(self.raw, event.raw, 0)) }
    }

    /// Holds back later work until `other` has done what it has now.
    pub fn follow(self, other: Self) -> Result {
        let reached = Event::new(other.gpu, hip_api::EVENT_DISABLE_TIMING)?;
        other.record(&reached)?;
        self.wait_for(&reached)
    }

    /// Runs `task` on one of HIP's threads, in its turn.
    pub fn run_on_host<F: FnOnce() + Send + 'static>(self, task: F) -> Result {
        unsafe extern "C" fn run<F: FnOnce()>(task: *mut c_void) {
            // SAFETY: HIP passes the box below back, once.
            unsafe { Box::from_raw(task.cast::<F>())() }
        }
        let task = Box::into_raw(Box::new(task));
        // SAFETY: `run` takes the box over, unless HIP refuses the task.
        unsafe {
            hip!(self.gpu, hipLaunchHostFunc(self.raw, run::<F>, task.cast()))
                .inspect_err(|_| drop(Box::from_raw(task)))
        }
    }
}

impl Gpu {
    /// The most urgent priority of a stream. Lower numbers are more urgent, and 0 is the default.
    pub fn greatest_priority(&self) -> Result<c_int> {
        let (mut least, mut greatest) = (0, 0);
        // SAFETY: the call only writes the two numbers.
        unsafe { hip!(self, hipDeviceGetStreamPriorityRange(&mut least, &mut greatest))? };
        Ok(greatest.min(0))
    }
}

pub struct Stream(Queue);

impl Stream {
    pub fn new(gpu: &'static Gpu, flags: c_uint, priority: c_int) -> Result<Self> {
        let mut raw = hip_api::Stream::NULL;
        // SAFETY: the call only writes `raw`.
        unsafe { hip!(gpu, hipStreamCreateWithPriority(&mut raw, flags, priority))? };
        Ok(Self(Queue { gpu, raw }))
    }

    pub fn queue(&self) -> Queue {
        self.0
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is ours, and HIP finishes its work first.
        self.0.gpu.release(|| unsafe { hip!(self.0.gpu, hipStreamDestroy(self.0.raw)) });
    }
}

pub struct Event {
    gpu: &'static Gpu,
    raw: hip_api::Event,
}

impl Event {
    pub fn new(gpu: &'static Gpu, flags: c_uint) -> Result<Self> {
        let mut raw = hip_api::Event::default();
        // SAFETY: the call only writes `raw`.
        unsafe { hip!(gpu, hipEventCreateWithFlags(&mut raw, flags))? };
        Ok(Self { gpu, raw })
    }

    pub fn synchronize(&self) -> Result {
        // SAFETY: the event is alive.
        unsafe { hip!(self.gpu, hipEventSynchronize(self.raw)) }
    }

    pub fn query(&self) -> Result {
        // SAFETY: the event is alive.
        unsafe { hip!(self.gpu, hipEventQuery(self.raw)) }
    }

    pub fn milliseconds_since(&self, start: &Self) -> Result<f32> {
        let mut elapsed = 0.0;
        // SAFETY: the events are alive, and the call only writes `elapsed`.
        unsafe { hip!(self.gpu, hipEventElapsedTime(&mut elapsed, start.raw, self.raw))? };
        Ok(elapsed)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours.
        self.gpu.release(|| unsafe { hip!(self.gpu, hipEventDestroy(self.raw)) });
    }
}
