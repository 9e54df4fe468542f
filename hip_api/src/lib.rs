//! HIP's C API: its types, and how to find and open a library that implements it.

mod functions;
mod types;

pub use functions::Functions;
pub use types::*;
