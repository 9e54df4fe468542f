//! The HIP C API. Raw pointers end here, and no panic gets past.
//!
//! Each function has the contract of its namesake in `hip_runtime_api.h`.

#![allow(non_snake_case)]

mod device;
mod mapping;
mod memory;
mod module;
mod program;
mod stream;
mod transfer;

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process;

use hip_api::{Status, Stream};

use crate::device::Device;
use crate::error::{Result, report, require};
use crate::queues::LEGACY_STREAM;
use crate::release::Release;

/// A C pointer, perhaps null, to where a result goes.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

thread_local!(static LAST_ERROR: Cell<Status> = const { Cell::new(Status::SUCCESS) });

/// Runs the body of an exported function. Once a kernel has faulted, every call gives its error.
fn call(body: impl FnOnce(&'static Device) -> Result) -> Status {
    let release = match Release::chosen() {
        Ok(release) => release,
        Err(status) => return status,
    };
    let guarded = AssertUnwindSafe(|| {
        let device = Device::get();
        device.queues.health()?;
        body(device)
    });
    let Err(status) = catch_unwind(guarded).unwrap_or(Err(Status::UNKNOWN)) else {
        if !release.keeps_the_last_error() {
            LAST_ERROR.set(Status::SUCCESS);
        }
        return Status::SUCCESS;
    };
    if release.aborts_at_a_fault() && Device::get().fault.get().is_some() {
        report("HIP 6 ends the process when a kernel faults");
        process::abort();
    }
    if status != Status::NOT_READY {
        LAST_ERROR.set(status);
    }
    status
}

/// Like [`call`], for a function that acts on `stream`.
fn call_on(stream: Stream, body: impl FnOnce(&'static Device) -> Result) -> Status {
    call(|device| {
        let is_known = stream != LEGACY_STREAM || Release::chosen()?.knows_the_legacy_stream();
        require(is_known, Status::INVALID_HANDLE)?;
        body(device)
    })
}

/// Like [`call`], for a function that gives one result. `body` does not run if `out` is null.
fn answer<T>(out: Out<'_, T>, body: impl FnOnce(&'static Device) -> Result<T>) -> Status {
    call(|device| {
        out.ok_or(Status::INVALID_VALUE)?.write(body(device)?);
        Ok(())
    })
}

/// Writes a result that the caller need not ask for.
fn offer<T>(out: Out<'_, T>, value: T) {
    if let Some(out) = out {
        out.write(value);
    }
}

/// # Safety
/// `name` is null or a C string that lives for `'a`.
unsafe fn symbol_name<'a>(name: *const c_char) -> Result<&'a str> {
    require(!name.is_null(), Status::INVALID_VALUE)?;
    // SAFETY: the contract above.
    unsafe { CStr::from_ptr(name) }.to_str().map_err(|_| Status::NOT_FOUND)
}
