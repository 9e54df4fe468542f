//! What differs between the releases of HIP. The expected values are from ROCm's sources and changelog.

use std::os::unix::process::ExitStatusExt;

use test_support::Outcome;

use crate::common::NO_SERVICES;
use crate::{attempt_scenario, module};

fn on(release: &str, scenario: &str) -> Outcome {
    attempt_scenario(release, scenario, &module(&NO_SERVICES))
}

#[test]
fn each_release_has_its_own_version_and_error_codes() {
    for (release, [version, legacy, threads, last]) in
        [("6.1", [601, 400, 9, 0]), ("6.4", [604, 0, 9, 0]), ("7", [701, 0, 1, 1])]
    {
        assert_eq!(
            on(release, "print_what_differs_between_releases").stdout,
            format!(
                "version {version}\nlegacy stream {legacy}\n2^32 threads {threads}\n\
                 last error after a success {last}\nPASS\n"
            )
        );
    }
}

#[test]
fn before_6_4_a_stack_is_cut_to_16_kib_without_a_word() {
    on("6.4", "a_recursion_gets_more_than_16_kib").assert_passed();
    on("6.1", "a_recursion_gets_more_than_16_kib").assert_stderr_has("16384 bytes of stack");
}

#[test]
fn before_7_a_fault_or_a_trap_aborts() {
    for release in ["6.1", "6.4"] {
        for scenario in ["an_underrun_faults", "a_trap_fails_the_launch"] {
            let outcome = on(release, scenario);
            assert_eq!(outcome.assert_stderr_has("faulted").status.signal(), Some(libc::SIGABRT));
        }
    }
}

#[test]
fn a_misspelt_release_lists_the_valid_ones() {
    on("6", "one_gfx1100_is_presented")
        .assert_stdout_has("FAIL")
        .assert_stderr_has("the valid values are 6.1, 6.4, 7, 7.1");
}
