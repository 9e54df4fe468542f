//! What tests and chores share: where the tools are, the built distribution, and building and
//! running programs on it.
//!
//! ```no_run
//! use test_support::{Cuda, Sandbox, build, workspace_dir};
//!
//! let source = workspace_dir().join("system_tests/programs/saxpy.cu");
//! let program = build::nvcc(Cuda::V13, &source, &[]);
//! Sandbox::new().run(&program).assert_passed();
//! ```
//!
//! Whatever a test cannot go on without panics, with the cause and the cure.

#![forbid(unsafe_code)]

pub mod build;
pub mod dist;
mod paths;
pub mod process;
mod sandbox;
pub mod tools;

pub use dist::{Dist, dist, soft_gpu_library};
pub use paths::{lock, target_dir, workspace_dir};
pub use process::Outcome;
pub use sandbox::Sandbox;
pub use tools::Cuda;
