//! One worker process, as the application sees it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use kernel_abi::CompileRequest;
use kernel_cache::BuildId;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::Limits;
use crate::protocol::{self, Answer};

/// How often a busy worker gives a sign of life, and whoever waits for one looks up.
pub(crate) const TICK: Duration = Duration::from_millis(100);

/// How to start a worker.
pub(crate) struct Program {
    pub path: PathBuf,
    /// A copy, since the application may change its own while another thread starts a worker.
    environment: Vec<(OsString, OsString)>,
}

impl Program {
    pub(crate) fn at(path: PathBuf) -> Self {
        let is_wanted = |(name, _): &(OsString, _)| name != "LD_PRELOAD" && name != "LD_AUDIT";
        Self { path, environment: std::env::vars_os().filter(is_wanted).collect() }
    }
}

/// Dropping one closes the channel and no more, which is all that a forked copy of the
/// application may do. Its owner calls [`Worker::stop`].
pub(crate) struct Worker {
    process: Child,
    /// A socket, since writing to a dead worker's pipe would raise `SIGPIPE`.
    channel: UnixStream,
    /// Both of its output streams. A file in memory, since a full pipe would stall it.
    printed: File,
    pub(crate) build: Option<BuildId>,
}

impl Worker {
    pub(crate) fn start(program: &Program, build: Option<BuildId>) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let channel = clear_of_standard_streams(ours)?;
        let theirs: OwnedFd = clear_of_standard_streams(theirs)?;
        let memory = memfd_create("cuprous worker output", MemfdFlags::CLOEXEC)?;
        let printed: File = clear_of_standard_streams(memory)?;
        let process = Command::new(&program.path)
            .arg("worker")
            .env_clear()
            .envs(program.environment.iter().cloned())
            .stdin(theirs)
            .stdout(printed.try_clone()?)
            .stderr(printed.try_clone()?)
            // An application may outlive a Ctrl-C, which goes to its whole group.
            .process_group(0)
            .spawn()?;
        tracing::info!("started compile worker {}", process.id());
        Ok(Self { process, channel, printed, build })
    }

    /// After an error the worker is of no more use. `WouldBlock` means that it fell silent, and
    /// `TimedOut` that it was alive but took too long.
    pub(crate) fn compile(
        &mut self,
        request: &CompileRequest,
        limits: &Limits,
        waiting: &dyn Fn(),
    ) -> io::Result<Answer> {
        self.channel.set_write_timeout(Some(limits.silence))?;
        self.channel.set_read_timeout(Some(TICK))?;
        protocol::send(&self.channel, request)?;
        let watched = Watched { channel: &self.channel, limits, waiting, waited: Duration::ZERO };
        let answer = protocol::receive(watched)?;
        let printed = self.take_printed()?;
        if !printed.is_empty() {
            tracing::debug!("while compiling `{}`, the worker printed: {printed}", request.kernel);
        }
        Ok(answer)
    }

    /// Ends the worker if it has not ended, and describes how it did.
    pub(crate) fn stop(mut self) -> String {
        // Once the application has reaped it, its number may be a stranger's.
        let is_running = matches!(self.process.try_wait(), Ok(None));
        if is_running {
            _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        }
        let status = match self.process.wait() {
            Ok(status) if status.signal() == Some(libc::SIGKILL) => {
                format!("{status}, as when memory runs out")
            }
            Ok(status) => status.to_string(),
            Err(_) => "its exit status went to the application".to_owned(),
        };
        match self.take_printed() {
            Ok(printed) if !printed.is_empty() => format!("{status}; it printed: {printed}"),
            _ => status,
        }
    }

    fn take_printed(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.printed.rewind()?;
        self.printed.read_to_end(&mut bytes)?;
        // The worker writes at this same position.
        self.printed.rewind()?;
        self.printed.set_len(0)?;
        Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
    }
}

/// Reads from a worker for as long as the limits allow.
struct Watched<'a> {
    channel: &'a UnixStream,
    limits: &'a Limits,
    waiting: &'a dyn Fn(),
    waited: Duration,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let silent_since = self.waited;
        while self.waited < self.limits.time {
            let start = Instant::now();
            let result = self.channel.read(buffer);
            // Time for which the application was suspended is not the worker's fault.
            self.waited += start.elapsed().min(2 * TICK);
            (self.waiting)();
            match result.as_ref().map_err(io::Error::kind) {
                Err(ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                _ => return result,
            }
            if self.waited - silent_since >= self.limits.silence {
                return Err(ErrorKind::WouldBlock.into());
            }
        }
        Err(ErrorKind::TimedOut.into())
    }
}

/// If the application has closed a standard stream, a new descriptor takes its number and would
/// receive the application's output. A clone's number is at least 3.
fn clear_of_standard_streams<T: From<OwnedFd>>(file: impl Into<OwnedFd>) -> io::Result<T> {
    file.into().try_clone().map(T::from)
}
