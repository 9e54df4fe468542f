//! What tests and chores share: where the tools are, the built distribution, and building and
//! running programs on it.
//!
//! ```no_run
//! use test_support::{Cuda, Sandbox, build, program_source};
//!
//! let program = build::nvcc(Cuda::V13, &program_source("saxpy.cu"), &[]);
//! Sandbox::new().run(&program).assert_passed();
//! ```
//!
//! Whatever a test cannot go on without panics, with the cause and the cure.

#![forbid(unsafe_code)]

pub mod benchmark;
pub mod build;
pub mod decode_log;
pub mod dist;
pub mod launch_cost;
pub mod llama;
pub mod opencl;
mod paths;
pub mod process;
mod sandbox;
pub mod tools;

pub use dist::{Dist, dist, soft_gpu_library};
pub use paths::{lock, program_source, target_dir, workspace_dir};
pub use process::Outcome;
pub use sandbox::{OTHER_PROCESSORS, Sandbox, USUAL_PROCESSOR};
pub use tools::Cuda;
