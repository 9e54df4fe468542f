//! AMD's own `libamdhip64`, with every GPU hidden from it.

use std::process::Command;

use system_tests::any_program;
use test_support::{Outcome, Sandbox, dist, tools};

fn with_real_hip(mut command: Command) -> Outcome {
    command.env("CUPROUS_HIP_LIBRARY", tools::installed("hip-runtime/lib/libamdhip64.so.6"));
    // The system's C++ library may be too old for it.
    command.env("LD_LIBRARY_PATH", tools::installed("hip-runtime/lib"));
    Outcome::of(command.env("CUPROUS_DEVICE", "hip").env("HIP_VISIBLE_DEVICES", "-1"))
}

/// The devices are looked for only once every function has been found.
#[test]
fn every_symbol_resolves_and_there_is_no_device() {
    let sandbox = Sandbox::new();
    with_real_hip(sandbox.preloaded(any_program()))
        .assert_stderr_has("error: HIP finds no AMD GPU")
        .assert_stderr_has("CUDA_ERROR_NO_DEVICE (100) from cuInit");
}

#[test]
fn the_doctor_says_what_to_do() {
    let sandbox = Sandbox::new();
    let mut doctor = sandbox.command(dist().cuprous());
    doctor.arg("doctor");
    let outcome = with_real_hip(doctor);
    outcome.assert_stdout_has("HIP finds no AMD GPU").assert_stdout_has("CUPROUS_DEVICE=soft");
    assert_eq!(outcome.status.code(), Some(1));
}

/// The system's C++ library is too old for it, and the doctor's cure for that has to work.
#[test]
fn it_is_found_in_a_conda_environment() {
    let sandbox = Sandbox::new();
    let mut shell = sandbox.command("sh");
    let script = r#"eval "$("$0" doctor | grep -o 'export LD_LIBRARY_PATH=.*')"; "$0" doctor"#;
    shell.args(["-c", script]).arg(dist().cuprous()).env("HIP_VISIBLE_DEVICES", "-1");
    Outcome::of(shell.env("CONDA_PREFIX", tools::installed("hip-runtime")))
        .assert_stdout_has("HIP finds no AMD GPU");
}
