//! The OpenCL runtime that runs SPIR-V in tests: Intel's, for CPUs.

use std::path::PathBuf;
use std::process::Command;

use crate::{Dist, Sandbox, tools};

/// The loader that finds that runtime.
pub fn loader() -> PathBuf {
    tools::installed("opencl/lib/libOpenCL.so.1")
}

/// The runner of the differential suite, on that runtime.
pub fn suite(sandbox: &Sandbox, dist: &Dist) -> Command {
    let mut suite = sandbox.command(dist.suite());
    suite.arg("--opencl").arg(dist.cuprous()).env("OPENCL_DYLIB_PATH", loader());
    suite.env("OCL_ICD_VENDORS", tools::installed("opencl/etc/OpenCL/vendors"));
    // Otherwise each sub-group ends with its row, and blocks of odd shapes cannot run.
    suite.env("CL_CONFIG_CPU_SUB_GROUP_CONSTRUCTION", "-1");
    suite
}
