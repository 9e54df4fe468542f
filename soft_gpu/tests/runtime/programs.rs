//! The kernel programs as clang builds them for HIP, with no PTX involved.

use std::fs;
use std::process::Command;

use serde_json::Value;
use test_support::{Outcome, Sandbox, build, program_source};

fn program(sandbox: &Sandbox, name: &str) -> Command {
    let source = program_source(&format!("{name}.cu"));
    sandbox.command(build::hip_program(&source))
}

#[test]
fn the_kernel_programs_pass() {
    for name in ["saxpy", "sgemm", "reduce", "softmax", "layernorm"] {
        let outcome = Outcome::of(&mut program(&Sandbox::new(), name));
        assert_eq!(outcome.assert_passed().stderr, "");
    }
}

#[test]
fn statistics_gain_a_line_for_each_launch() {
    let sandbox = Sandbox::new();
    let file = sandbox.path("statistics");
    for _ in 0..2 {
        Outcome::of(program(&sandbox, "saxpy").env("CUPROUS_STATS", &file)).assert_passed();
    }
    let text = fs::read_to_string(&file).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let kernels: Vec<_> = lines.iter().map(|line| &line["kernel"]).collect();
    assert_eq!(kernels, ["saxpy", "saxpy4", "saxpy", "saxpy4"]);

    let classes = lines[0]["classes"].as_object().unwrap();
    let total: u64 = classes.values().map(|count| count.as_u64().unwrap()).sum();
    assert_eq!(lines[0]["wave_instructions"], total);
    // Each wave that has one of the 10,004 elements loads twice and stores once.
    assert_eq!(classes["global"], 3 * 10_004_u64.div_ceil(32));
    assert_eq!(lines[2]["classes"], lines[0]["classes"]);
    assert!(lines[0]["seconds"].is_f64());
}

#[test]
fn an_unwritable_statistics_file_is_reported() {
    let sandbox = Sandbox::new();
    Outcome::of(
        program(&sandbox, "saxpy").env("CUPROUS_STATS", sandbox.path("missing/statistics")),
    )
    .assert_passed()
    .assert_stderr_has("error: cannot write CUPROUS_STATS");
}
