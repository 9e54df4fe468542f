//! The driver's side: a kernel's code, from the cache or else from a worker.

use std::fmt::Display;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Once;
use std::thread;
use std::time::{Duration, Instant};

use kernel_abi::{CompileError, CompileRequest, CompiledKernel};
use kernel_cache::{BuildId, Cache, Claim, Key};
use tempfile::NamedTempFile;

use crate::lookahead::Guesses;
use crate::workers::Workers;
use crate::{Error, Limits};

/// Between looks at a kernel that another thread or process is compiling.
const RIVAL_POLL: Duration = Duration::from_millis(5);

/// Gives the code for kernels. Many threads may use one at once.
pub struct Compiler {
    pub(crate) workers: Workers,
    pub(crate) guesses: Guesses,
    cache: Result<Cache, kernel_cache::Error>,
    cache_warning: Once,
    wait_warning: Once,
}

/// A kernel's place in the cache, if there is a cache, and the build that may fill it.
pub(crate) struct Entry<'a> {
    build: Option<BuildId>,
    pub place: Option<(&'a Cache, Key)>,
}

impl Compiler {
    /// `program` is the `cuprous` executable. The cache is the user's, and there is up to one
    /// worker for each core. Nothing is started or read until a kernel is asked for.
    pub fn new(program: PathBuf) -> Self {
        Self {
            workers: Workers::new(program),
            guesses: Guesses::default(),
            cache: Cache::from_env(),
            cache_warning: Once::new(),
            wait_warning: Once::new(),
        }
    }

    pub fn with_cache(self, cache: Cache) -> Self {
        Self { cache: Ok(cache), ..self }
    }

    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.workers.limits = limits;
        self
    }

    pub fn with_max_workers(self, workers: NonZeroUsize) -> Self {
        let limits = Limits { workers, ..self.workers.limits };
        self.with_limits(limits)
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
        let entry = self.entry(kernel, target, reached)?;
        self.stored(&entry, kernel).map_or_else(|| self.obtain(&entry, &request()), Ok)
    }

    pub(crate) fn entry<'a>(
        &self,
        kernel: &str,
        target: &str,
        reached: impl IntoIterator<Item = &'a str>,
    ) -> Result<Entry<'_>, Error> {
        let build = self.workers.build()?;
        let unknown_build = || format!("{} has no ELF build id", self.workers.program().display());
        let place = self.or_warn(self.cache.as_ref()).and_then(|cache| {
            let build = self.or_warn(build.as_ref().ok_or_else(unknown_build))?;
            Some((cache, Key::new(build, target, kernel, reached)))
        });
        Ok(Entry { build, place })
    }

    pub(crate) fn stored(&self, entry: &Entry, kernel: &str) -> Option<CompiledKernel> {
        let (cache, key) = entry.place?;
        let found = self.or_warn(cache.load(&key))?;
        found.inspect(|_| tracing::debug!("found `{kernel}` in the cache"))
    }

    /// A kernel that the cache lacked, from whoever is compiling it or else from a worker.
    pub(crate) fn obtain(
        &self,
        entry: &Entry,
        request: &CompileRequest,
    ) -> Result<CompiledKernel, Error> {
        let (start, limits) = (Instant::now(), &self.workers.limits);
        let waiting = || {
            if start.elapsed() > limits.unexplained {
                self.wait_warning.call_once(|| explain_wait(&request.kernel));
            }
        };
        let mut claim: Option<Claim> = None;
        let (mut renewal, mut renewal_seen) = (None, start);
        while let Some((cache, key)) = entry.place
            && let Some(attempt) = self.or_warn(cache.try_claim(&key))
        {
            claim = attempt;
            if let Some(compiled) = self.stored(entry, &request.kernel) {
                return Ok(compiled);
            }
            let latest = cache.last_renewal_of_claim(&key);
            if latest != renewal {
                (renewal, renewal_seen) = (latest, Instant::now());
            }
            if claim.is_some() || renewal_seen.elapsed() > limits.rival {
                break;
            }
            waiting();
            thread::sleep(RIVAL_POLL);
        }
        self.fill(entry, claim, request, &waiting)
            .map_err(|error| self.with_evidence(error, request))
    }

    /// Compiles and stores a kernel. `claim` is renewed meanwhile, and given up afterwards.
    pub(crate) fn fill(
        &self,
        entry: &Entry,
        claim: Option<Claim>,
        request: &CompileRequest,
        waiting: &dyn Fn(),
    ) -> Result<CompiledKernel, Error> {
        let compiled = self.workers.compile(request, &entry.build, &|| {
            claim.iter().for_each(Claim::renew);
            waiting();
        })?;
        if let Some((cache, key)) = entry.place
            && self.workers.build().is_ok_and(|now| now == entry.build)
        {
            self.or_warn(cache.store(&key, &compiled));
        }
        Ok(compiled)
    }

    pub(crate) fn cache_has_failed(&self) -> bool {
        self.cache_warning.is_completed()
    }

    /// A fault in the cache costs one warning, not the run.
    fn or_warn<T>(&self, result: Result<T, impl Display>) -> Option<T> {
        let warn = |fault| tracing::warn!("{fault}; kernels will be compiled on every run");
        result.map_err(|fault| self.cache_warning.call_once(|| warn(fault))).ok()
    }

    /// The PTX may exist only in the application's memory, and a report of our fault needs it.
    fn with_evidence(&self, error: Error, request: &CompileRequest) -> Error {
        if !matches!(error, Error::WorkerLost { .. } | Error::Compile(CompileError::Internal(_))) {
            return error;
        }
        let in_cache = self.cache.as_ref().ok().and_then(|it| it.keep_evidence(&request.ptx).ok());
        match in_cache.filter(|path| path.exists()).map_or_else(|| keep(&request.ptx), Ok) {
            Ok(ptx) => Error::WithEvidence { error: error.into(), ptx },
            Err(_) => error,
        }
    }
}

fn keep(ptx: &str) -> io::Result<PathBuf> {
    kernel_cache::allow_size(ptx.len() as u64)?;
    let mut file = NamedTempFile::with_suffix("-cuprous.ptx")?;
    file.write_all(ptx.as_bytes())?;
    Ok(file.keep()?.1)
}

fn explain_wait(kernel: &str) {
    tracing::warn!(
        "cuprous is compiling `{kernel}`, which takes a while; \
         later runs use the cache, which `cuprous precompile` can fill beforehand"
    );
}
