//! The HIP runtime, as programs built from HIP's own headers see it.

mod abi;
mod api;
#[path = "../common/mod.rs"]
mod common;
mod loader;
mod processors;
mod programs;
mod releases;

use std::fs;

use test_support::{Outcome, Sandbox, build};

/// The code object of `client/module.c`, built with further `flags`.
fn module(flags: &[&str]) -> Vec<u8> {
    let source = common::source("runtime/client/module.c");
    fs::read(build::compile(common::gpu_compiler("gfx1100", &source).args(flags), &source)).unwrap()
}

/// Runs one scenario of `client/main.hip`, which has to pass.
#[track_caller]
fn run_scenario(name: &str, input: &[u8]) -> Outcome {
    let outcome = attempt_scenario("", name, input);
    outcome.assert_passed();
    outcome
}

/// Runs one scenario on a release of HIP, or with "" on the default one.
fn attempt_scenario(release: &str, name: &str, input: &[u8]) -> Outcome {
    let sandbox = Sandbox::new();
    let client = build::hip_program(&common::source("runtime/client/main.hip"));
    let mut command = sandbox.command(client);
    command.arg(name).arg(sandbox.write("input", input)).current_dir(sandbox.path(""));
    Outcome::of(command.env("CUPROUS_SOFT_HIP_VERSION", release))
}
