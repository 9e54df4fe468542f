//! The `CUjit_option`s of the load functions.
//!
//! Most only tune NVIDIA's compiler, and are ignored. Loading only indexes PTX, unless the caller
//! gives a buffer for the error log: then every kernel is checked, so that the log can name its
//! faults. The load still succeeds if some kernel can run.

use std::ffi::{c_char, c_int, c_uint};
use std::sync::Arc;
use std::time::Instant;

use crate::driver::Library;
use crate::edge::{In, KeptLog, Out};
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
    pub fn check(&self) -> Result {
        let options = self.options.slice(self.count as usize)?;
        require(options.is_empty() || !self.values.input().is_null())?;
        require(options.iter().all(|option| (0..=LAST).contains(option)))?;
        if self.value(GLOBAL_SYMBOL_COUNT).is_some_and(|count| number(count) > 0) {
            return Err(Error::unsupported("binding a module's symbols to host addresses"));
        }
        Ok(())
    }

    /// Empties both logs, and gives the one for errors. Clients free the array of values before
    /// the link ends, so nothing is written back there.
    pub fn for_linker(&self) -> Result<Option<KeptLog>> {
        self.check()?;
        let [_, errors] = [INFO_LOG, ERROR_LOG].map(|options| {
            let (buffer, size) = self.log(options)?;
            let mut log = buffer.keep(number(size));
            log.write("");
            Some(log)
        });
        Ok(errors)
    }

    /// Runs `load`, and writes the results that the options ask for.
    pub fn apply(&self, load: impl FnOnce() -> Result<Arc<Library>>) -> Result<Arc<Library>> {
        self.check()?;
        let started = Instant::now();
        let mut errors = String::new();
        let result = load().and_then(|library| {
            let wants_log = self.value(ERROR_LOG.1).is_some_and(|size| number(size) > 0);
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
        if let Some(time) = self.value(WALL_TIME) {
            time.cast().offer(started.elapsed().as_secs_f32() * 1e3);
        }
        if let Some(cause) = result.as_ref().err().and_then(Error::cause) {
            errors = format!("error: {cause}");
        }
        for (options, text) in [(INFO_LOG, ""), (ERROR_LOG, &errors)] {
            if let Some((buffer, size)) = self.log(options) {
                // A null or empty buffer just gets nothing.
                size.offer(buffer.set_text(number(size), text).unwrap_or(0));
            }
        }
        result
    }

    fn value(&self, wanted: c_int) -> Option<Out<usize>> {
        let options = self.options.slice(self.count as usize).ok()?;
        options.iter().position(|option| *option == wanted).map(|index| self.values.at(index))
    }

    /// A log's buffer, and the place of its size.
    fn log(&self, (buffer, size): (c_int, c_int)) -> Option<(Out<c_char>, Out<usize>)> {
        Some((self.value(buffer)?.cast().input().get().ok()?, self.value(size)?))
    }
}

/// An `unsigned int`, above which callers may leave anything.
fn number(value: Out<usize>) -> usize {
    value.cast::<c_uint>().input().get().unwrap_or(0) as usize
}

crate::edge::as_in_cuda_h! {
    constants: WALL_TIME => CU_JIT_WALL_TIME, INFO_LOG.0 => CU_JIT_INFO_LOG_BUFFER,
        INFO_LOG.1 => CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, ERROR_LOG.0 => CU_JIT_ERROR_LOG_BUFFER,
        ERROR_LOG.1 => CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        GLOBAL_SYMBOL_COUNT => CU_JIT_GLOBAL_SYMBOL_COUNT;
}
