//! The stack that HIP gives each thread of a kernel whose need the compiler cannot bound.

use hip_api::{Limit, Version, runtime_version};

use super::Gpu;
use crate::error::Result;

/// Earlier ones accept a larger limit, and then cut it to 16 KiB without a word.
const FIRST_WITH_LARGE_STACKS: Version = Version(runtime_version(6, 4));

impl Gpu {
    pub fn most_stack_bytes(&self) -> usize {
        if self.hip_version < FIRST_WITH_LARGE_STACKS { 16 << 10 } else { 131_056 }
    }

    /// HIP has one limit for all contexts and all queued work, so it is only ever raised.
    pub fn reserve_stack(&self, bytes: usize) -> Result {
        let mut reserved = self.stack_bytes.lock();
        if bytes > *reserved {
            // SAFETY: the call takes no pointer.
            unsafe { hip!(self, hipDeviceSetLimit(Limit::STACK_SIZE, bytes))? };
            *reserved = bytes;
        }
        Ok(())
    }
}
