//! Compiles freestanding C for a GPU.

use std::path::{Path, PathBuf};
use std::process::Command;

use test_support::tools;

/// A file under this crate's `tests/`.
pub fn source(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(relative)
}

/// Without these, code that is not optimised, or that calls through a pointer, asks for services
/// that the software GPU does not have.
pub const NO_SERVICES: [&str; 4] = [
    "-Xclang=-default-function-attr",
    "-Xclang=amdgpu-no-hostcall-ptr",
    "-Xclang=-default-function-attr",
    "-Xclang=amdgpu-no-queue-ptr",
];

pub fn gpu_compiler(processor: &str, source: &Path) -> Command {
    let mut clang = Command::new(tools::llvm("clang"));
    clang.args([
        "--target=amdgcn-amd-amdhsa",
        &format!("-mcpu={processor}"),
        "-mcode-object-version=5",
    ]);
    clang.args(["-nogpulib", "-nostdlib", "-ffreestanding", "-O2"]).arg(source);
    clang
}
