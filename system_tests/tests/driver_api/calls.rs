//! Runs each part of the C programs, which check results and error codes themselves.

use test_support::{Outcome, Sandbox};

fn passes(program: &str, part: &str) -> Outcome {
    let outcome = Outcome::of(&mut crate::part(&Sandbox::new(), program, part));
    outcome.assert_passed();
    outcome
}

macro_rules! parts {
    ($($program:ident: $($part:ident),+;)*) => {$(
        mod $program {$(
            #[test]
            fn $part() {
                super::passes(stringify!($program), stringify!($part));
            }
        )+}
    )*};
}

parts! {
    contexts: before_init, devices, stack, destruction, primary, limits, stack_limit, after_main;
    memory: allocations, lines, rectangles, volumes, host_memory, pointers;
    streams: ordering, default_streams, handles;
    kernels: variables, libraries, arguments, shared_memory, threads;
}

#[test]
fn a_refused_launch_says_why() {
    passes("kernels", "shapes")
        .assert_stderr_has("error: cannot launch `step`: the grid is [0, 1, 1]")
        .assert_stderr_has("`add`: the block has 65 threads, and the kernel allows 64")
        .assert_stderr_has("the block is [4, 8, 1], and the kernel requires [8, 4, 1]");
}

#[test]
fn the_translators_shared_memory_counts_only_against_the_gpus_limit() {
    passes("kernels", "hidden_shared_memory")
        .assert_stderr_has("bytes of dynamic shared memory, not 65524");
}

#[test]
fn an_unsupported_function_says_its_name_once() {
    assert_eq!(
        passes("contexts", "unsupported").stderr,
        "error: cuprous does not support `cuGraphCreate` yet\n  \
         = note: cuprous returns CUDA_ERROR_NOT_SUPPORTED (801) from cuGraphCreate\n"
    );
}
