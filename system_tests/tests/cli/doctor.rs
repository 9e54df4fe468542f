//! `cuprous doctor`

use test_support::{Outcome, Sandbox, dist};

use crate::cuprous;

/// By default on a machine without HIP, whatever this one has.
fn doctor(variables: &[(&str, &str)]) -> Outcome {
    let sandbox = Sandbox::new();
    let mut command = cuprous(&sandbox, &["doctor"]);
    command.env("CUPROUS_HIP_LIBRARY", sandbox.path("absent.so")).env_remove("CUPROUS_DEVICE");
    Outcome::of(command.envs(variables.iter().copied()))
}

#[track_caller]
fn assert_finding(outcome: &Outcome, mark: &str, subject: &str, text: &str) {
    let start = format!("{mark:<8} {subject:<14} ");
    let found = outcome.stdout.lines().any(|line| line.starts_with(&start) && line.contains(text));
    assert!(found, "no line {start}…{text}: {outcome}");
}

#[test]
fn without_hip_it_gives_the_cure_and_the_fallback() {
    let outcome = doctor(&[]);
    outcome.assert_success().assert_stdout_has("/dev/kfd");
    assert_finding(&outcome, "ok", "CUDA driver", "lib/libcuda.so.1");
    assert_finding(&outcome, "warning", "HIP", "install ROCm");
    assert_finding(&outcome, "ok", "cache", "/cache");
    assert_finding(&outcome, "ok", "device", "no usable AMD GPU");
}

#[test]
fn it_describes_a_hip_library_that_works() {
    let outcome = doctor(&[("CUPROUS_HIP_LIBRARY", dist().soft_gpu().to_str().unwrap())]);
    assert_finding(outcome.assert_success(), "ok", "HIP", "gfx1100");
}

#[test]
fn it_fails_when_the_chosen_device_cannot_be_had() {
    for (device, text) in [("hip", "absent.so"), ("sotf", "auto, hip, soft")] {
        let outcome = doctor(&[("CUPROUS_DEVICE", device)]);
        assert_finding(&outcome, "error", "device", text);
        assert_eq!(outcome.status.code(), Some(1));
    }
}

#[test]
fn an_unusable_cache_is_a_warning() {
    let outcome = doctor(&[("CUPROUS_CACHE_DIR", "/dev/null/cache")]);
    assert_finding(outcome.assert_success(), "warning", "cache", "set CUPROUS_CACHE_DIR");
}
