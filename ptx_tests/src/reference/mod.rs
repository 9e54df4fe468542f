//! The reference model: what each instruction computes, written from the PTX manual.
//!
//! Integers are computed in `i128` and floats with `rustc_apfloat`, so no exact result depends on
//! the host's floating-point unit. Only the bounds of approximate instructions use the host's `f64`.

pub mod approximate;
pub mod atomic;
pub mod bits;
pub mod compare;
pub mod convert;
pub mod float;
mod format;
pub mod integer;
pub mod narrow;
pub mod video;
pub mod warp;

pub use format::{Format, Rounding};
