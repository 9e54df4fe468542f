//! An application may fork, close its streams, unload the driver or exit at any time.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use test_support::{Cuda, Outcome, Sandbox, build, dist, tools};

use crate::{part, source};

#[track_caller]
fn passes(name: &str, variables: &[(&str, &str)]) -> Outcome {
    let sandbox = Sandbox::new();
    let outcome = Outcome::of(part(&sandbox, "application", name).envs(variables.iter().copied()));
    outcome.assert_passed();
    outcome
}

/// A hang ends as a failure.
#[track_caller]
fn passes_quietly_on_the_runtime(name: &str) {
    for cuda in Cuda::ALL {
        let program = build::nvcc(cuda, &source("runtime_lifetime.cu"), &[]);
        let outcome =
            Outcome::of(Sandbox::new().preloaded("timeout").arg("60").arg(program).arg(name));
        assert_eq!(outcome.assert_passed().stderr, "", "{cuda}");
    }
}

#[test]
fn a_child_that_is_forked_before_init_has_a_driver_of_its_own() {
    assert_eq!(passes("fork_before_init", &[]).stderr, "");
}

#[test]
fn a_child_that_is_forked_after_init_is_refused_and_spares_its_parent() {
    let outcome = passes("fork_after_init", &[]);
    assert_eq!(outcome.stderr.matches("was forked after `cuInit`").count(), 50, "{outcome}");
}

#[test]
fn such_a_child_can_exec_or_exit() {
    assert_eq!(passes("exec_after_fork", &[]).stdout, "PASS\nPASS\n");
    passes_quietly_on_the_runtime("a_child_that_only_exits");
}

#[test]
fn sigchld_may_be_ignored_or_handled() {
    for name in ["ignored_sigchld", "reaped_children"] {
        assert_eq!(passes(name, &[]).stderr, "");
    }
}

#[test]
fn standard_streams_may_be_closed_at_either_end() {
    for name in ["closed_streams", "unread_stderr"] {
        passes(name, &[("CUPROUS_LOG", "trace")]);
    }
}

#[test]
fn queued_work_and_memory_outlive_dlclose() {
    let (sandbox, source) = (Sandbox::new(), source("plugin_host.c"));
    let mut cc = Command::new("cc");
    let host = build::compile(cc.arg(&source).arg("-I").arg(Cuda::V13.include_dir()), &source);
    Outcome::of(sandbox.command(host).arg("open_and_close").env("DRIVER", dist().libcuda()))
        .assert_passed();
}

#[test]
fn exit_does_not_wait_for_a_kernel() {
    passes_quietly_on_the_runtime("exit_with_a_kernel_running");
    passes_quietly_on_the_runtime("exit_with_a_thread_waiting");
}

#[test]
fn exit_does_not_wait_for_a_compile_and_ends_its_worker() {
    let sandbox = Sandbox::new();
    let mut command = part(&sandbox, "application", "exit_in_a_compile");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut program = command.env("CUPROUS_LOG", "info").spawn().unwrap();
    let mut log = BufReader::new(program.stderr.take().unwrap()).lines().map(Result::unwrap);
    let worker =
        log.find_map(|line| Some(line.split_once("started compile worker ")?.1.to_owned()));
    let stat = format!("/proc/{}/stat", worker.expect("a worker starts"));
    // The fields after the command's name, of a process that has not ended.
    let field = |index| {
        let text = fs::read_to_string(&stat).ok().filter(|text| !text.contains(") Z "))?;
        text.rsplit(") ").next()?.split(' ').nth(index)?.parse::<u32>().ok()
    };
    const USER_TICKS: usize = 11;
    while field(USER_TICKS).expect("the worker is at work") < 10 {
        sleep(Duration::from_millis(10));
    }

    let output = program.wait_with_output().unwrap();
    assert!(output.status.success() && output.stdout == b"PASS\n", "{output:?}");
    let has_ended = |_| {
        sleep(Duration::from_millis(10));
        field(USER_TICKS).is_none()
    };
    assert!((0..500).any(has_ended), "the worker is left over");
}

#[test]
fn a_program_may_bring_its_own_llvm_early_or_late() {
    let llvm = tools::llvm_prefix().join("lib/libLLVM.so");
    let sandbox = Sandbox::new();
    let mut early = part(&sandbox, "application", "own_llvm");
    early.env("LD_PRELOAD", &llvm).env("LD_LIBRARY_PATH", dist().lib_dir());
    Outcome::of(early.env("LLVM", &llvm)).assert_passed();
    passes("own_llvm", &[("LLVM", llvm.to_str().unwrap())]);
}

#[test]
fn ten_thousand_rounds_leave_memory_and_files_level() {
    // What the C library keeps for each thread to reuse would count as allocated.
    let exact_heap = ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");
    print!("{}", passes("ten_thousand_rounds", &[exact_heap]).stdout);
}
