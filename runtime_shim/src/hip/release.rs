//! Gives resources back to HIP.
//!
//! That happens in destructors, when the last user lets go, and a destructor can return nothing. So
//! a failure is kept for the driver call that the thread is making, which returns it.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use super::Gpu;
use crate::error::{Error, Result};

thread_local! {
    /// It has no destructor, since programs call the driver from their own.
    static FAILURE: Cell<ManuallyDrop<Option<Error>>> = const { Cell::new(ManuallyDrop::new(None)) };
}

impl Gpu {
    pub(super) fn release(&self, give_back: impl FnOnce() -> Result) {
        // After a fault HIP fails every call, and the program must still be able to end its context.
        let was_usable = self.check().is_ok();
        if let Err(error) = give_back()
            && was_usable
        {
            FAILURE.set(ManuallyDrop::new(check_releases().err().or(Some(error))));
        }
    }
}

/// Fails if HIP has refused to take a resource back on this thread, since the last check.
pub fn check_releases() -> Result {
    ManuallyDrop::into_inner(FAILURE.take()).map_or(Ok(()), Err)
}
