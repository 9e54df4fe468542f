//! What HIP refuses, or would get wrong, reaches the program as an error.

use test_support::{Outcome, Sandbox, build, dist};

use crate::{part, source};

fn on_grudging_hip(name: &str) -> Outcome {
    let soft_gpu = dist().soft_gpu();
    let flags = ["-shared", "-fPIC", "-Wl,--no-as-needed", soft_gpu.to_str().unwrap()];
    let hip = build::cc(&source("grudging_hip.c"), &flags);
    let sandbox = Sandbox::new();
    let mut command = part(&sandbox, "refusals", name);
    Outcome::of(command.env("CUPROUS_DEVICE", "hip").env("CUPROUS_HIP_LIBRARY", hip))
}

#[test]
fn a_release_that_fails_is_reported() {
    on_grudging_hip("releases").assert_passed().assert_stderr_has("error: hipFree gives");
}

#[test]
fn a_stack_that_old_hip_would_cut_is_refused() {
    on_grudging_hip("stacks")
        .assert_passed()
        .assert_stderr_has("a stack limit of 4097 bytes is too large: HIP 6.3 has room for 4096")
        .assert_stderr_has("a recursive kernel's frame of");
}
