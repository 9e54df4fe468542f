//! Has a worker answer a request, whatever becomes of the first one asked.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Instant;

use kernel_abi::{CompileError, CompileRequest, CompiledKernel};
use kernel_cache::BuildId;

use crate::limits::TIME_VARIABLE;
use crate::pool::Pool;
use crate::worker::{Program, Worker};
use crate::{Error, Limits};

/// One may be killed by chance. A second that ends on the same kernel is no chance.
const NEW_WORKERS_TRIED: usize = 2;

pub(crate) struct Workers {
    program: Program,
    pool: Pool,
    pub limits: Limits,
}

impl Workers {
    pub(crate) fn new(program: PathBuf) -> Self {
        Self { program: Program::at(program), pool: Pool::default(), limits: Limits::default() }
    }

    pub(crate) fn program(&self) -> &Path {
        &self.program.path
    }

    /// Read every time, since cuprous may be upgraded under a running program.
    pub(crate) fn build(&self) -> Result<Option<BuildId>, Error> {
        BuildId::of(self.program()).map_err(|cause| self.unavailable(cause))
    }

    /// `waiting` is called a few times a second.
    pub(crate) fn compile(
        &self,
        request: &CompileRequest,
        build: &Option<BuildId>,
        waiting: &dyn Fn(),
    ) -> Result<CompiledKernel, Error> {
        let mut turn = self.pool.take_turn(self.limits.workers, waiting);
        if let Some(outdated) = turn.worker.take_if(|worker| worker.build != *build) {
            outdated.stop();
        }
        // One from the pool does not count, since it may only have been idle for too long.
        let mut started = 0;
        loop {
            let clock = Instant::now();
            started += usize::from(turn.worker.is_none());
            let start = || Worker::start(&self.program, build.clone());
            let worker = turn.worker.take().map_or_else(start, Ok);
            let mut worker = worker.map_err(|cause| self.unavailable(cause))?;
            let fault = match worker.compile(request, &self.limits, waiting) {
                // LLVM or LLD may be in no state to go on.
                Ok(Err(error @ CompileError::Internal(_))) => {
                    worker.stop();
                    return Err(error.into());
                }
                Ok(answer) => {
                    turn.worker = Some(worker);
                    let (compiled, time) = (answer?, clock.elapsed().as_millis());
                    tracing::info!(
                        "compiled `{}` in {time} ms, for {}",
                        request.kernel,
                        request.target
                    );
                    return Ok(compiled);
                }
                Err(fault) => fault,
            };
            let lost = self.lost(request, &fault, worker.stop());
            if started == NEW_WORKERS_TRIED || fault.kind() == ErrorKind::TimedOut {
                return Err(lost);
            }
            tracing::debug!("trying another worker after this: {lost}");
        }
    }

    fn unavailable(&self, cause: io::Error) -> Error {
        Error::WorkerUnavailable { program: self.program().to_owned(), cause }
    }

    fn lost(&self, request: &CompileRequest, fault: &io::Error, ending: String) -> Error {
        let Limits { time, silence, .. } = self.limits;
        let cause = match fault.kind() {
            ErrorKind::TimedOut => format!("stopped after {time:?}; {TIME_VARIABLE} allows more"),
            ErrorKind::WouldBlock => format!("stopped, since it had hung for {silence:?}"),
            ErrorKind::InvalidData => format!("its answer cannot be read: {fault}; {ending}"),
            _ => ending,
        };
        Error::WorkerLost { kernel: request.kernel.clone(), cause }
    }
}
