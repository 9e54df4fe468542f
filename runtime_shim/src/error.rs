//! The error of a driver call: a code for the program and, where that says too little, a cause for
//! the user.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::code::Code;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Clones share their cause, so an error that is kept and returned again is shown only once.
#[derive(Clone, Debug)]
pub struct Error {
    pub code: Code,
    cause: Option<Arc<Cause>>,
}

#[derive(Debug)]
struct Cause {
    text: String,
    shown: AtomicBool,
}

impl Error {
    pub fn new(code: Code, cause: impl Display) -> Self {
        // The translator's diagnostics come with the word that the log puts before every error.
        let text = cause.to_string();
        let text = text.strip_prefix("error: ").unwrap_or(&text).trim_end().to_owned();
        Self { code, cause: Some(Arc::new(Cause { text, shown: AtomicBool::new(false) })) }
    }

    /// For a part of CUDA that cuprous lacks.
    pub fn unsupported(feature: impl Display) -> Self {
        Self::new(Code::NOT_SUPPORTED, format_args!("cuprous does not support {feature} yet"))
    }

    pub fn cause(&self) -> Option<&str> {
        self.cause.as_deref().map(|cause| &*cause.text)
    }

    /// The cause, the first time that it is asked for.
    pub fn cause_to_show(&self) -> Option<&str> {
        let shown = self.cause.as_ref()?.shown.swap(true, Ordering::Relaxed);
        self.cause().filter(|_| !shown)
    }
}

impl From<Code> for Error {
    fn from(code: Code) -> Self {
        Self { code, cause: None }
    }
}

impl From<fatbin::Error> for Error {
    fn from(error: fatbin::Error) -> Self {
        use fatbin::Error::*;
        let code = match error {
            DamagedContainer(_) | DamagedCubin(_) | UnknownFormat | TooLarge { .. } => {
                Code::INVALID_IMAGE
            }
            NoPtx { .. } => Code::NO_BINARY_FOR_GPU,
            Link(_) => Code::INVALID_PTX,
        };
        Self::new(code, error)
    }
}

impl From<&ptx_ir::Refusal> for Error {
    fn from(refusal: &ptx_ir::Refusal) -> Self {
        Self::new(Code::INVALID_PTX, refusal)
    }
}

/// Fails with `CUDA_ERROR_INVALID_VALUE` unless an argument is `valid`.
pub fn require(valid: bool) -> Result {
    if valid { Ok(()) } else { Err(Code::INVALID_VALUE.into()) }
}

impl Code {
    pub fn of(result: &Result) -> Self {
        result.as_ref().map_or_else(|error| error.code, |()| Self::SUCCESS)
    }
}
