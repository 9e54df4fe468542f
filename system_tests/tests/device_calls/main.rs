//! `printf`, `assert` and faulty calls in a kernel, as the application sees them.

use std::path::Path;

use test_support::{Cuda, Outcome, Sandbox, build};

fn run(case: &str) -> Outcome {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/device_calls/calls.cu");
    let outcome =
        Outcome::of(Sandbox::new().preloaded(build::nvcc(Cuda::V13, &source, &[])).arg(case));
    outcome.assert_success();
    outcome
}

fn line_numbers(outcome: &Outcome) -> Vec<u32> {
    let (lines, _) = outcome.stdout.split_once("cudaSuccess").expect("the launches succeed");
    let mut numbers: Vec<_> =
        lines.lines().map(|line| line["line ".len()..].parse().unwrap()).collect();
    numbers.sort();
    numbers
}

#[test]
fn the_device_formats_as_the_host_does() {
    let host = run("host formats");
    host.assert_stdout_has("-3 1.500000 3 literal");
    assert_eq!(run("device formats").stdout, host.stdout);
}

#[test]
fn printf_gives_the_number_of_its_arguments() {
    assert_eq!(run("count").stdout, "1 two 3.000000\n3\ncudaSuccess\n");
}

#[test]
fn no_line_is_lost_or_torn_as_the_buffer_is_reused() {
    let outcome = run("wrap");
    assert_eq!(line_numbers(&outcome), Vec::from_iter(0..5000));
    assert_eq!(outcome.stderr, "");
}

#[test]
fn a_full_buffer_drops_whole_lines_and_says_so() {
    let outcome = run("overflow");
    outcome.assert_stderr_has("cudaLimitPrintfFifoSize");
    let numbers = line_numbers(&outcome);
    assert!(
        (1000..4000).contains(&numbers.len()) && numbers.is_sorted_by(|a, b| a < b),
        "{outcome}"
    );
}

#[test]
fn a_failed_assertion_names_its_place_and_thread() {
    assert_eq!(run("holds").stdout, "before\ncudaSuccess\n");
    run("assert").assert_stdout_has("before\ncudaErrorAssert\n").assert_stderr_has(
        "calls.cu:25: void check(int): block: [0,1,0], thread: [37,0,0] \
         Assertion `blockIdx.y * 100 + threadIdx.x != limit` failed.\n",
    );
}

#[test]
fn a_second_free_fails_the_launch() {
    run("free twice")
        .assert_stdout_has("cudaErrorLaunchFailure")
        .assert_stderr_has("freed it twice");
}

#[test]
fn a_call_through_a_null_pointer_fails_the_launch() {
    run("wild call").assert_stdout_has("cudaErrorInvalidPc").assert_stderr_has("through a pointer");
}

#[test]
fn a_buffer_that_is_in_use_keeps_its_size() {
    run("late limit").assert_stdout_has("cudaErrorInvalidValue").assert_stderr_has("cannot change");
}
