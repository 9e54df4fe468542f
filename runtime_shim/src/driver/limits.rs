//! A context's resource limits, `CUlimit`.

use std::ffi::c_int;

use super::Context;
use crate::code::Code;
use crate::error::Result;

const STACK_SIZE: c_int = 0;

/// By number: the stack, the `printf` buffer, the `malloc` heap, two for dynamic parallelism, and
/// two hints about the L2 cache.
const DEFAULTS: [Option<usize>; 7] =
    [Some(1 << 10), Some(1 << 20), Some(8 << 20), None, None, Some(64), Some(0)];

/// `CU_LIMIT_MAX`.
const COUNT: usize = 10;

pub struct Limits([Option<usize>; DEFAULTS.len()]);

impl Default for Limits {
    fn default() -> Self {
        Self(DEFAULTS)
    }
}

impl Limits {
    fn value(&mut self, limit: c_int) -> Result<&mut usize> {
        let index = usize::try_from(limit).ok().filter(|index| *index < COUNT);
        let value = self.0.get_mut(index.ok_or(Code::INVALID_VALUE)?).and_then(Option::as_mut);
        Ok(value.ok_or(Code::UNSUPPORTED_LIMIT)?)
    }
}

impl Context {
    pub fn limit(&self, limit: c_int) -> Result<usize> {
        self.settings.lock().limits.value(limit).copied()
    }

    pub fn set_limit(&self, limit: c_int, value: usize) -> Result {
        if limit == STACK_SIZE {
            self.gpu.set_stack_size(value)?;
        }
        *self.settings.lock().limits.value(limit)? = value;
        Ok(())
    }
}
