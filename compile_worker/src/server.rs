//! The worker's side: answers requests while there are any.

use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{fs, io, thread};

use kernel_abi::{CompileError, CompileRequest, CompiledKernel};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::protocol;
use crate::worker::TICK;

/// Programs compile in bursts. Between them a worker gives its memory back.
const IDLE_LIMIT: Duration = Duration::from_secs(10);

/// Answers each request on standard input with `compile`, until none has come for a while. The
/// process exits as soon as the application does, even in mid-compile.
///
/// This is the whole life of a process: it first closes every file but the standard streams, so
/// nothing may be opened before it.
pub fn serve(
    mut compile: impl FnMut(CompileRequest) -> Result<CompiledKernel, CompileError>,
) -> io::Result<()> {
    close_inherited_files();
    let channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    if channel.local_addr().is_err() {
        return Err(io::Error::other("a worker is started by libcuda.so.1, not by hand"));
    }
    // If memory runs out, the kernel is to kill this process and not the application.
    _ = fs::write("/proc/self/oom_score_adj", "1000");
    // The application's limit is for its own files, and linking needs two.
    let file_size = getrlimit(Resource::Fsize);
    setrlimit(Resource::Fsize, Rlimit { current: file_size.maximum, ..file_size })?;

    let (sender, requests) = mpsc::channel();
    let incoming = channel.try_clone()?;
    thread::Builder::new().spawn(move || listen(&incoming, &sender))?;
    while let Ok(request) = requests.recv_timeout(IDLE_LIMIT) {
        protocol::send(&channel, &showing_life(&channel, || compile(request)))?;
    }
    Ok(())
}

fn showing_life<T>(channel: &UnixStream, work: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            while done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                // `listen` notices if the application is gone.
                _ = protocol::send_sign_of_life(channel);
            }
        });
        work()
    })
}

/// Passes requests on, and ends the process when the application hangs up.
fn listen(channel: &UnixStream, requests: &Sender<CompileRequest>) -> ! {
    let status = loop {
        match protocol::receive(channel) {
            // The receiver is gone only once the process is ending.
            Ok(request) => _ = requests.send(request),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => break 0,
            Err(error) => {
                eprintln!("cannot read the driver's request: {error}");
                break 1;
            }
        }
    };
    // SAFETY: `_exit` has no preconditions. `exit` would destroy LLVM's globals under a compile.
    unsafe { libc::_exit(status) }
}

/// A pipe, socket or lock of the application's must not be held open by its worker.
fn close_inherited_files() {
    // SAFETY: nothing in this process owns a descriptor above 2 yet, as `serve` requires.
    unsafe { libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, 0) };
}
