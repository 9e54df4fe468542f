//! HIP's status codes as errors, and the messages that explain the ones that need it.

use std::fmt::Display;
use std::io::{self, Write};

use hip_api::Status;

pub(crate) type Result<T = (), E = Status> = std::result::Result<T, E>;

/// Refuses a call with `status` unless `condition` holds.
pub(crate) fn require(condition: bool, status: Status) -> Result {
    if condition { Ok(()) } else { Err(status) }
}

/// Writes one `error:` message to stderr, in one piece.
pub(crate) fn report(cause: impl Display) {
    // With stderr gone there is nobody to tell; the status code still reaches the caller.
    let _ = io::stderr().write_all(format!("error: {cause}\n").as_bytes());
}
