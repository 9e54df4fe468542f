//! The `CUjit_option`s of the load functions.
//!
//! Most only tune NVIDIA's compiler, and are ignored. Loading only indexes PTX, unless the caller
//! gives a buffer for the error log: then every kernel is checked, so that the log can name its
//! faults. The load still succeeds if some kernel can run.

use std::ffi::{c_char, c_int, c_uint};
use std::sync::Arc;
use std::time::Instant;

use crate::driver::Library;
use crate::edge::{In, Out};
use crate::error::{Error, Result, require};

const WALL_TIME: c_int = 2;
const INFO_LOG: (c_int, c_int) = (3, 4);
const ERROR_LOG: (c_int, c_int) = (5, 6);
const GLOBAL_SYMBOL_COUNT: c_int = 19;
const LAST: c_int = 35;

pub(super) struct JitOptions {
    pub options: In<c_int>,
    /// Each is a pointer, or a number in a pointer's place. Some are written back.
    pub values: Out<usize>,
    pub count: c_uint,
}

impl JitOptions {
    /// Runs `load`, and writes the results that the options ask for.
    pub fn apply(&self, load: impl FnOnce() -> Result<Arc<Library>>) -> Result<Arc<Library>> {
        let options = self.options.slice(self.count as usize)?;
        require(options.is_empty() || !self.values.input().is_null())?;
        require(options.iter().all(|option| (0..=LAST).contains(option)))?;
        let value = |wanted| {
            options.iter().position(|option| *option == wanted).map(|index| self.values.at(index))
        };
        if value(GLOBAL_SYMBOL_COUNT).is_some_and(|count| number(count) > 0) {
            return Err(Error::unsupported("binding a module's symbols to host addresses"));
        }

        let started = Instant::now();
        let mut errors = String::new();
        let result = load().and_then(|library| {
            let wants_log = value(ERROR_LOG.1).is_some_and(|size| number(size) > 0);
            let Some(diagnosis) = wants_log.then(|| library.diagnose()).flatten() else {
                return Ok(library);
            };
            errors = diagnosis.refusal.to_string();
            if diagnosis.breaks_every_kernel {
                library.unload().and(Err((&diagnosis.refusal).into()))
            } else {
                Ok(library)
            }
        });
        if let Some(time) = value(WALL_TIME) {
            time.cast().offer(started.elapsed().as_secs_f32() * 1e3);
        }
        if let Some(cause) = result.as_ref().err().and_then(Error::cause) {
            errors = format!("error: {cause}");
        }
        for ((buffer, size), text) in [(INFO_LOG, ""), (ERROR_LOG, &errors)] {
            if let Some((buffer, size)) = value(buffer).zip(value(size)) {
                let buffer = buffer.cast::<Out<c_char>>().input().get();
                // A null or empty buffer just gets nothing.
                size.offer(buffer.and_then(|log| log.set_text(number(size), text)).unwrap_or(0));
            }
        }
        result
    }
}

/// An `unsigned int`, above which callers may leave anything.
fn number(value: Out<usize>) -> usize {
    value.cast::<c_uint>().input().get().unwrap_or(0) as usize
}
