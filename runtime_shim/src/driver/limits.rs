//! A context's resource limits, `CUlimit`.

use std::ffi::c_int;

use super::Context;
use crate::code::Code;
use crate::error::{Error, Result};

const STACK_SIZE: c_int = 0;
pub(super) const PRINTF_SIZE: c_int = 1;
pub(super) const HEAP_SIZE: c_int = 2;
/// Programs choose a stack limit for NVIDIA's frames, and AMD's are larger.
const STACK_SCALE: usize = 4;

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
            // HIP's own limit is a few bytes short of a round number.
            let most = self.gpu.most_stack_bytes().next_power_of_two() / STACK_SCALE;
            if value > most {
                return Err(self.stack_refusal(Code::INVALID_VALUE, "a stack limit", value, most));
            }
        }
        if self.services()?.has_fixed(limit) && value != self.limit(limit)? {
            let cause = "the limit cannot change once a kernel that needs it has been launched";
            return Err(Error::new(Code::INVALID_VALUE, cause));
        }
        *self.settings.lock().limits.value(limit)? = value;
        Ok(())
    }

    /// Makes room for a kernel's own frame, and for calls up to the stack limit.
    pub(super) fn reserve_stack(&self, frame_bytes: u32) -> Result {
        let (frame, most) = (frame_bytes as usize, self.gpu.most_stack_bytes());
        if frame > most {
            let what = "a recursive kernel's frame";
            return Err(self.stack_refusal(Code::LAUNCH_OUT_OF_RESOURCES, what, frame, most));
        }
        self.gpu.reserve_stack(most.min(frame + STACK_SCALE * self.limit(STACK_SIZE)?))
    }

    fn stack_refusal(&self, code: Code, what: &str, bytes: usize, most: usize) -> Error {
        let version = self.gpu.hip_version;
        Error::new(
            code,
            format_args!("{what} of {bytes} bytes is too large: HIP {version} has room for {most}"),
        )
    }
}
