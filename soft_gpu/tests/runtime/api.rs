//! The calls' results and refusals. The scenarios themselves are in `client/`.

use crate::common::NO_SERVICES;
use crate::{module, run_scenario};

/// Each scenario is followed by a piece of each `error:` message that it must cause, in order.
macro_rules! scenarios {
    ($($name:ident $([$($message:literal),+ $(,)?])?;)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), &[$($($message),+)?]);
        }
    )*};
}

#[track_caller]
fn check(name: &str, expected: &[&str]) {
    let outcome = run_scenario(name, &module(&NO_SERVICES));
    let messages: Vec<_> = outcome.stderr.split("error: ").skip(1).collect();
    assert_eq!(messages.len(), expected.len(), "{outcome}");
    for (message, piece) in messages.iter().zip(expected) {
        assert!(message.contains(piece), "{message:?} lacks {piece:?}");
    }
    assert_eq!(outcome.stdout, "PASS\n");
}

scenarios! {
    one_gfx1100_is_presented;
    the_last_error_is_kept_until_it_is_fetched;
    variables_are_initialised_relocated_and_reachable;
    a_kernel_sees_the_shape_of_its_launch;

    fresh_memory_is_garbage_and_far_from_its_neighbours;
    allocations_are_accounted_for_and_freed_once;
    a_transfer_outside_its_allocation_is_refused;
    fills_and_pitched_copies_touch_only_their_elements;
    an_async_copy_is_done_with_pageable_memory_when_it_returns;
    kernels_reach_pinned_managed_and_registered_memory;

    a_wait_runs_only_what_it_depends_on;
    the_null_stream_takes_turns_with_blocking_streams;
    a_stream_waits_for_the_record_that_an_event_held;
    a_query_never_blocks_and_polling_makes_progress;
    work_that_nothing_waits_for_runs_in_the_end;
    stale_and_foreign_handles_are_refused;
    threads_share_the_device;

    only_exported_symbols_are_found_and_only_until_unload;
    arguments_come_in_exactly_one_of_two_forms [
        "kernel `sum`: both `kernelParams` and `extra`",
        "argument 0 is missing",
        "no arguments, but 20 bytes",
        "argument 2 is missing",
        "`extra` is not",
    ];
    launches_keep_to_the_limits_of_device_and_kernel [
        "[1, 0, 1] blocks",
        "[16, 8, 9] threads",
        "[4194304, 1, 1] blocks",
        "[1, 65537, 1] blocks",
        "65537 bytes of LDS",
        "at most 64 threads, not 65",
    ];
    attributes_and_occupancy_follow_the_metadata;
    unlisted_hidden_arguments_are_poisoned;
    recursion_gets_the_stack_limit_and_no_more ["1024 bytes of stack"];

    an_underrun_faults ["8 bytes before 32 bytes of device memory"];
    a_host_pointer_faults ["outside every allocation"];
    freed_memory_faults ["outside every allocation"];
    a_trap_fails_the_launch ["kernel `trap` faulted: the kernel raised trap 2"];
}

#[test]
fn an_overrun_is_a_sticky_error_with_one_message_that_locates_it() {
    let outcome = run_scenario("an_overrun_is_a_sticky_error", &[]);
    assert_eq!(outcome.stderr.matches("error:").count(), 1, "{outcome}");
    outcome
        .assert_stderr_has("error: kernel `store_at` faulted: write of 4 bytes at 0x")
        .assert_stderr_has("block (1,0,0), thread (63,0,0)")
        .assert_stderr_has("0 bytes past the end of 508 bytes of device memory at 0x");
}

#[test]
fn calls_work_after_main_has_returned() {
    run_scenario("calls_work_after_main_has_returned", &[]).assert_stdout_has("PASS after main");
}

#[test]
fn a_kernel_that_lists_the_hostcall_buffer_is_not_launched() {
    run_scenario("print_launch_status", &module(&[&NO_SERVICES[2..], &["-O0"]].concat()))
        .assert_stdout_has("hipErrorLaunchFailure")
        .assert_stderr_has("`hidden_hostcall_buffer`");
}
