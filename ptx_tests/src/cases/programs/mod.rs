//! Small whole kernels, for what one thread's inputs do not describe.

pub mod addresses;
pub mod atomic;
pub mod barrier;
pub mod call;
pub mod control;
pub mod fault;
pub mod heap;
pub mod indirect;
pub mod leaving;
pub mod locks;
pub mod mbarrier;
pub mod meetings;
pub mod memory;
pub mod named_barrier;
pub mod neighbours;
pub mod registers;
pub mod rounds;
pub mod special;
pub mod stack;
pub mod tangles;
pub mod warp;
