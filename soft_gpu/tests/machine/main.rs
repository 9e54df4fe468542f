//! The processor by itself: its decoder, its rules, and what its instructions compute.

mod buffers;
mod decoder;
#[path = "../common/depth.rs"]
mod depth;
mod families;
mod instructions;
mod kernel;
mod llvm;
mod matrix;
mod samples;
mod scheduling;
mod strictness;

use std::path::{Path, PathBuf};

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/machine").join(name)
}
