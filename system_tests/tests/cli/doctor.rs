//! `cuprous doctor`

use std::fs;
use std::path::Path;
use std::process::Command;

use test_support::{Outcome, Sandbox, build, dist, soft_gpu_library, workspace_dir};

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
fn it_lists_the_supported_gpus_by_their_products() {
    doctor(&[]).assert_stdout_has("gfx942   CDNA 3    Instinct MI300A");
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

#[test]
fn every_variable_in_the_manual_is_known() {
    let pages = fs::read_dir(workspace_dir().join("docs")).unwrap();
    let manual: String = pages.flat_map(|page| fs::read_to_string(page.unwrap().path())).collect();
    let words = manual.split(|it: char| !it.is_ascii_uppercase() && it != '_');
    let variables: Vec<_> =
        words.filter(|it| it.starts_with("CUPROUS_")).map(|it| (it, "")).collect();
    assert!(variables.contains(&("CUPROUS_JOBS", "")));
    assert_finding(&doctor(&variables), "ok", "variables", "");
}

/// Runs the cure that follows `fault` in a shell, and then the doctor again.
#[track_caller]
fn assert_cured(fault: &str, variables: &[(&str, &str)]) {
    let outcome = doctor(variables);
    let (_, rest) = outcome.assert_stdout_has(fault).stdout.split_once(fault).unwrap();
    let cure = rest.lines().nth(1).and_then(|line| line.trim().strip_prefix("cure: "));
    let script = format!("{}\nexec \"$0\" doctor", cure.unwrap_or_else(|| panic!("{outcome}")));
    let sandbox = Sandbox::new();
    let mut shell = sandbox.command("sh");
    shell.args(["-c", &script]).arg(dist().cuprous()).env("TMPDIR", sandbox.path(""));
    let cured = Outcome::of(shell.envs(variables.iter().copied()));
    assert!(!cured.assert_success().stdout.contains(fault), "{cured}");
}

#[test]
fn the_cures_for_settings_work() {
    let hip = ("CUPROUS_HIP_LIBRARY", soft_gpu_library().to_str().unwrap());
    assert_cured("`sotf`", &[("CUPROUS_DEVICE", "sotf")]);
    assert_cured("`CUPROUS_DEVCE`", &[("CUPROUS_DEVCE", "soft")]);
    assert_cured("because of CUDA_VISIBLE_DEVICES", &[("CUDA_VISIBLE_DEVICES", "")]);
    assert_cured("because of CUPROUS_SOFT_DEVICES", &[("CUPROUS_SOFT_DEVICES", "9")]);
    assert_cured("`many`", &[("CUPROUS_JOBS", "many")]);
    assert_cured("`huge`", &[("CUPROUS_CACHE_SIZE", "huge")]);
    assert_cured("`75`", &[("CUPROUS_COMPUTE_CAPABILITY", "75")]);
    assert_cured("/dev/null/cache", &[("CUPROUS_CACHE_DIR", "/dev/null/cache")]);
    assert_cured("/absent.so", &[("CUPROUS_HIP_LIBRARY", "/absent.so")]);
    assert_cured("finds no AMD GPU", &[hip, ("HIP_VISIBLE_DEVICES", "-1")]);
}

#[test]
fn an_unsupported_gpu_is_passed_over() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/integrated_gpu.c");
    let mut cc = Command::new("cc");
    cc.arg(&source).args(["-shared", "-fPIC", "-Wl,--no-as-needed"]).arg(soft_gpu_library());
    let hip = build::compile(&mut cc, &source);
    for (count, cure) in [("1", "CUPROUS_DEVICE=soft"), ("2", "HIP_VISIBLE_DEVICES=1")] {
        let outcome = doctor(&[
            ("CUPROUS_HIP_LIBRARY", hip.to_str().unwrap()),
            ("CUPROUS_SOFT_DEVICES", count),
        ]);
        assert_finding(&outcome, "error", "device", "the first GPU is a gfx801");
        outcome.assert_stdout_has(&format!("cure: export {cure}\n"));
    }

    let sandbox = Sandbox::new();
    let ptx = sandbox.write("k.ptx", ".version 7.0 .target sm_75 .address_size 64 .entry k() {}");
    let mut precompile = cuprous(&sandbox, &["precompile", ptx.to_str().unwrap()]);
    precompile.env("CUPROUS_HIP_LIBRARY", hip).env("CUPROUS_SOFT_DEVICES", "2");
    Outcome::of(precompile.env("CUPROUS_DEVICE", "hip"))
        .assert_success()
        .assert_stdout_has("gfx1100: 1 compiled");
}
