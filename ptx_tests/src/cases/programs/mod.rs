//! Small whole kernels, for what one thread's inputs do not describe.

pub mod atomic;
pub mod barrier;
pub mod call;
pub mod control;
pub mod memory;
pub mod registers;
pub mod warp;
