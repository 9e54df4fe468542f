//! Compiles kernels in other processes, so that LLVM stays out of the application.
//!
//! The driver asks a [`Compiler`] for a kernel. That looks in the cache, or else hands the PTX to
//! a worker: `cuprous worker`, which runs [`serve`]. A worker's standard input is a socket that
//! carries requests and answers. Whatever it prints is kept aside, to explain a crash.

mod client;
mod limits;
mod lookahead;
mod pool;
mod protocol;
mod server;
mod source;
mod worker;
mod workers;

use std::io;
use std::path::PathBuf;

pub use client::Compiler;
use kernel_abi::CompileError;
pub use limits::{BadLimit, Limits};
pub use server::serve;
pub use source::Source;

/// Why a [`Compiler`] has no code for a kernel. The text is ready to show, and begins `error:`.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The translator's own answer.
    #[error(transparent)]
    Compile(#[from] CompileError),
    #[error(
        "error: cannot start the compile worker {}: {cause}\n  \
         = help: keep cuprous's `bin` and `lib` folders side by side",
        program.display()
    )]
    WorkerUnavailable { program: PathBuf, cause: io::Error },
    #[error("error: the compile worker ended while it compiled `{kernel}` ({cause})")]
    WorkerLost { kernel: String, cause: String },
    /// A fault of cuprous's own, and the file from which `cuprous compile` can repeat it.
    #[error("{error}\n  = note: the kernel's PTX is kept in {}", ptx.display())]
    WithEvidence { error: Box<Error>, ptx: PathBuf },
}
