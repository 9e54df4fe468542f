//! One worker process, as the application sees it.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

use kernel_abi::CompileRequest;
use kernel_cache::BuildId;
use rustix::fs::{MemfdFlags, memfd_create};

use crate::protocol::{self, Answer};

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
    pub(crate) fn start(program: &Path, build: Option<BuildId>) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let channel = clear_of_standard_streams(ours)?;
        let memory = memfd_create("cuprous worker output", MemfdFlags::CLOEXEC)?;
        let printed: File = clear_of_standard_streams(memory)?;
        let process = Command::new(program)
            .arg("worker")
            .env_remove("LD_PRELOAD")
            .stdin(OwnedFd::from(theirs))
            .stdout(printed.try_clone()?)
            .stderr(printed.try_clone()?)
            // An application may outlive a Ctrl-C, which goes to its whole group.
            .process_group(0)
            .spawn()?;
        tracing::info!("started compile worker {}", process.id());
        Ok(Self { process, channel, printed, build })
    }

    /// After an error the worker is of no more use.
    pub(crate) fn compile(&mut self, request: &CompileRequest) -> io::Result<Answer> {
        protocol::send(&self.channel, request)?;
        let answer = protocol::receive(&self.channel)?;
        let printed = self.take_printed()?;
        if !printed.is_empty() {
            tracing::debug!("while compiling `{}`, the worker printed: {printed}", request.kernel);
        }
        Ok(answer)
    }

    /// Waits for the worker to end, and describes how it did.
    pub(crate) fn stop(mut self) -> String {
        // Hanging up ends it. A signal could hit a stranger, if the application has reaped it.
        _ = self.channel.shutdown(Shutdown::Both);
        let status = match self.process.wait() {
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

/// If the application has closed a standard stream, a new descriptor takes its number and would
/// receive the application's output. A clone's number is at least 3.
fn clear_of_standard_streams<T: From<OwnedFd>>(file: impl Into<OwnedFd>) -> io::Result<T> {
    file.into().try_clone().map(T::from)
}
