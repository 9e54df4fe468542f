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

use hip_api::Status;

use crate::device::Device;
use crate::error::{Result, require};

/// A C pointer, perhaps null, to where a result goes.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

thread_local!(static LAST_ERROR: Cell<Status> = const { Cell::new(Status::SUCCESS) });

/// Runs the body of an exported function. Once a kernel has faulted, every call gives its error.
fn call(body: impl FnOnce(&'static Device) -> Result) -> Status {
    let guarded = AssertUnwindSafe(|| {
        let device = Device::get();
        device.queues.health()?;
        body(device)
    });
    let Err(status) = catch_unwind(guarded).unwrap_or(Err(Status::UNKNOWN)) else {
        return Status::SUCCESS;
    };
    if status != Status::NOT_READY {
        LAST_ERROR.set(status);
    }
    status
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
