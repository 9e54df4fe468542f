//! The driver's side: a kernel's code, from the cache or else from a worker.

use std::fmt::Display;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Once;
use std::thread;

use kernel_abi::{CompileError, CompileRequest, CompiledKernel};
use kernel_cache::{BuildId, Cache, Key};

use crate::Error;
use crate::pool::Pool;
use crate::protocol::Answer;
use crate::worker::Worker;

/// Gives the code for kernels. Many threads may use one at once.
pub struct Compiler {
    program: PathBuf,
    cache: Result<Cache, kernel_cache::Error>,
    cache_warning: Once,
    pool: Pool,
}

impl Compiler {
    /// `program` is the `cuprous` executable. The cache is the user's, and there is up to one
    /// worker for each core. Nothing is started or read until a kernel is asked for.
    pub fn new(program: PathBuf) -> Self {
        let cores = thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Self {
            program,
            cache: Cache::from_env(),
            cache_warning: Once::new(),
            pool: Pool::new(cores),
        }
    }

    pub fn with_cache(self, cache: Cache) -> Self {
        Self { cache: Ok(cache), ..self }
    }

    pub fn with_max_workers(self, limit: NonZeroUsize) -> Self {
        Self { pool: Pool::new(limit), ..self }
    }

    /// The code of `kernel` for `target`.
    ///
    /// `reached` is every piece of PTX that decides that code, and names it in the cache.
    /// `request` is called only if it has to be compiled, and asks for the same kernel and target.
    pub fn kernel<'a>(
        &self,
        kernel: &str,
        target: &str,
        reached: impl IntoIterator<Item = &'a str>,
        request: impl FnOnce() -> CompileRequest,
    ) -> Result<CompiledKernel, Error> {
        // Read every time, since cuprous may be upgraded under a running program.
        let build = BuildId::of(&self.program).map_err(|cause| self.unavailable(cause))?;
        let entry = self
            .usable_cache(build.as_ref())
            .map(|(cache, build)| (cache, Key::new(build, target, kernel, reached)));
        if let Some((cache, key)) = &entry
            && let Some(Some(compiled)) = self.or_warn(cache.load(key))
        {
            tracing::debug!("found `{kernel}` in the cache");
            return Ok(compiled);
        }

        let compiled = self.compile(&request(), &build)??;
        if let Some((cache, key)) = &entry
            && BuildId::of(&self.program).is_ok_and(|now| now == build)
        {
            self.or_warn(cache.store(key, &compiled));
        }
        Ok(compiled)
    }

    fn usable_cache<'a>(&self, build: Option<&'a BuildId>) -> Option<(&Cache, &'a BuildId)> {
        let unknown_build = || format!("{} has no ELF build id", self.program.display());
        Some((self.or_warn(self.cache.as_ref())?, self.or_warn(build.ok_or_else(unknown_build))?))
    }

    /// A fault in the cache costs one warning, not the run.
    fn or_warn<T>(&self, result: Result<T, impl Display>) -> Option<T> {
        let warn = |fault| tracing::warn!("{fault}; kernels will be compiled on every run");
        result.map_err(|fault| self.cache_warning.call_once(|| warn(fault))).ok()
    }

    fn compile(&self, request: &CompileRequest, build: &Option<BuildId>) -> Result<Answer, Error> {
        let mut turn = self.pool.take_turn();
        if let Some(outdated) = turn.worker.take_if(|worker| worker.build != *build) {
            outdated.stop();
        }
        loop {
            let is_new = turn.worker.is_none();
            let start = || Worker::start(&self.program, build.clone());
            let worker = turn.worker.take().map_or_else(start, Ok);
            let mut worker = worker.map_err(|cause| self.unavailable(cause))?;
            match worker.compile(request) {
                // LLVM or LLD may be in no state to go on.
                Ok(answer @ Err(CompileError::Internal(_))) => {
                    worker.stop();
                    return Ok(answer);
                }
                Ok(answer) => {
                    turn.worker = Some(worker);
                    return Ok(answer);
                }
                Err(fault) if is_new => return Err(lost(request, &fault, worker.stop())),
                // It may only have been idle for too long, so a new one gets the request.
                Err(_) => _ = worker.stop(),
            }
        }
    }

    fn unavailable(&self, cause: io::Error) -> Error {
        Error::WorkerUnavailable { program: self.program.clone(), cause }
    }
}

fn lost(request: &CompileRequest, fault: &io::Error, ending: String) -> Error {
    let cause = match fault.kind() {
        io::ErrorKind::InvalidData => format!("its answer cannot be read: {fault}; {ending}"),
        _ => ending,
    };
    Error::WorkerLost { kernel: request.kernel.clone(), cause }
}
