//! `cuprous selftest`

use std::fs;

use test_support::{Outcome, Sandbox, dist};

use crate::cuprous;

const ARGUMENTS: [&str; 5] = ["selftest", "--family", "control", "--family", "fault"];

#[test]
fn the_report_names_the_gpu_and_each_family() {
    let sandbox = Sandbox::new();
    let outcome = Outcome::of(cuprous(&sandbox, &ARGUMENTS).current_dir(sandbox.path("")));
    outcome.assert_success().assert_stdout_has("PASS: 2 of 2").assert_stderr_has("gfx1100");
    let report = fs::read_to_string(sandbox.path("cuprous-selftest.txt")).unwrap();
    for part in ["cuprous 0.", "gfx1100", "== control\nPASS: ", "== fault\nPASS: "] {
        assert!(report.contains(part), "{report}");
    }
}

#[test]
fn a_driver_that_does_not_work_fails_and_the_report_says_why() {
    let sandbox = Sandbox::new();
    let broken = dist().copy_to(&sandbox.path("copy"));
    fs::write(broken.libcuda(), "no library").unwrap();
    let mut selftest = sandbox.command(broken.cuprous());
    let outcome = Outcome::of(selftest.args(ARGUMENTS).arg("--report").arg(sandbox.path("report")));
    outcome.assert_stdout_has("FAIL: 2 of 2 families: control, fault");
    assert_eq!(outcome.status.code(), Some(1));
    let report = fs::read_to_string(sandbox.path("report")).unwrap();
    assert!(report.contains("cannot load the driver"), "{report}");
}

#[test]
fn bad_arguments_are_refused_before_anything_runs() {
    let sandbox = Sandbox::new();
    for (option, value, complaint) in [
        ("--family", "flaot", "`flaot` is not one of integer, "),
        ("--report", "/nowhere/report", "cannot write /nowhere/report"),
    ] {
        let outcome = Outcome::of(&mut cuprous(&sandbox, &["selftest", option, value]));
        assert_eq!(outcome.assert_stderr_has(complaint).status.code(), Some(1));
    }
}
