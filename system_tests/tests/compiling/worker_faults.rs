//! Whatever becomes of a worker, the program gets right results, or an error with the cause.

use std::os::unix::fs::PermissionsExt;
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process};
use test_support::dist;

use super::*;

/// Runs two kernels with a shell script for a worker, in which `$REAL` is the real one.
fn with_worker(sandbox: &Sandbox, script: &str, variables: &[(&str, &str)]) -> Outcome {
    let root = sandbox.path("scripted");
    fs::create_dir_all(root.join("bin")).unwrap();
    let text = sandbox.write("script", format!("#!/bin/sh\n{script}"));
    fs::set_permissions(&text, fs::Permissions::from_mode(0o755)).unwrap();
    // Another process copies, since a file that this one has had open may still be busy.
    for (from, to) in [(dist().lib_dir(), "lib"), (text, "bin/cuprous")] {
        Outcome::of(Command::new("cp").arg("-a").arg(from).arg(root.join(to))).assert_success();
    }
    let mut command = all_of(sandbox, 2);
    command.env("LD_PRELOAD", root.join("lib/libcuda.so.1")).env("REAL", dist().cuprous());
    Outcome::of(command.envs(variables.iter().copied()))
}

/// The live processes that use the sandbox's cache, each with whether it is a worker.
fn processes(sandbox: &Sandbox) -> Vec<(Pid, bool)> {
    let mark = format!("CUPROUS_CACHE_DIR={}\0", sandbox.cache_dir().display());
    let inspect = |folder: fs::DirEntry| {
        let pid = Pid::from_raw(folder.file_name().to_str()?.parse().ok()?)?;
        let read = |name| fs::read(folder.path().join(name)).ok();
        let is_ours = String::from_utf8_lossy(&read("environ")?).contains(&mark);
        is_ours.then_some((pid, read("cmdline")?.ends_with(b"\0worker\0")))
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(inspect).collect()
}

fn signal_workers(sandbox: &Sandbox, signal: Signal) -> usize {
    let workers = processes(sandbox).into_iter().filter(|&(_, is_worker)| is_worker);
    workers.filter(|&(pid, _)| kill_process(pid, signal).is_ok()).count()
}

#[track_caller]
fn assert_cuda_error(outcome: &Outcome, cause: &str) {
    outcome.assert_stdout_has("cuModuleGetFunction(&kernel, module, name) is 999");
    assert_eq!(outcome.assert_stderr_has(cause).status.code(), Some(1));
}

#[test]
fn a_crash_keeps_ptx_from_which_the_compile_can_be_repeated() {
    let sandbox = Sandbox::new();
    let outcome = with_worker(&sandbox, "echo last words; kill -SEGV $$", &[]);
    assert_cuda_error(&outcome, "SIGSEGV");
    let (_, kept) = outcome.assert_stderr_has("last words").stderr.split_once("kept in ").unwrap();
    let mut compile = sandbox.command(dist().cuprous());
    compile.args(["compile", kept.lines().next().unwrap(), "--gpu=gfx1100", "--emit=asm", "-o-"]);
    Outcome::of(&mut compile).assert_success().assert_stdout_has("k0:");
}

#[test]
fn a_worker_without_memory_is_an_error() {
    let outcome = with_worker(&Sandbox::new(), "ulimit -v 20000; exec \"$REAL\" worker", &[]);
    assert_cuda_error(&outcome, "the compile worker ended while it compiled `k0`");
}

#[test]
fn a_worker_that_is_always_killed_is_an_error() {
    assert_cuda_error(&with_worker(&Sandbox::new(), "kill -KILL $$", &[]), "memory runs out");
}

#[test]
fn a_worker_that_never_answers_is_announced_once_and_then_stopped_with_its_children() {
    let sandbox = Sandbox::new();
    let outcome = with_worker(&sandbox, "sleep 1000; true", &[("CUPROUS_COMPILE_TIMEOUT", "3")]);
    assert_cuda_error(&outcome, "CUPROUS_COMPILE_TIMEOUT");
    assert_eq!(outcome.slow_compile_notices, 1);
    eventually(|| processes(&sandbox).is_empty());
}

#[test]
fn a_frozen_worker_is_replaced() {
    let sandbox = Sandbox::new();
    let program = paused(all_of(&sandbox, 2).env("CUPROUS_JOBS", "1"));
    assert_eq!(signal_workers(&sandbox, Signal::STOP), 1);
    assert_eq!(compiled(&program.wait_with_output().unwrap().into()), ["k0", "k1"]);
    eventually(|| processes(&sandbox).is_empty());
}

#[test]
fn the_kernel_kills_a_worker_first_when_memory_runs_out() {
    let sandbox = Sandbox::new();
    let program = paused(&mut all_of(&sandbox, 1));
    let (worker, _) = processes(&sandbox).into_iter().find(|&(_, is_worker)| is_worker).unwrap();
    let score = fs::read_to_string(format!("/proc/{}/oom_score_adj", worker.as_raw_nonzero()));
    assert_eq!(score.unwrap(), "1000\n");
    Outcome::from(program.wait_with_output().unwrap()).assert_passed();
}

/// A run is timed only to spread the kills over it. The checks hold at any moment.
#[test]
fn after_each_of_a_hundred_kills_the_next_run_is_right_and_no_process_is_left() {
    const KERNELS: usize = 3;
    let time_of_a_run = |_| {
        let sandbox = Sandbox::new();
        let (mut command, start) = (all_of(&sandbox, KERNELS), Instant::now());
        Outcome::of(&mut command).assert_passed();
        start.elapsed()
    };
    let whole_run = (0..3).map(time_of_a_run).min().unwrap();
    let mut random = fastrand::Rng::with_seed(7);
    let mut kills = 0;
    while kills < 100 {
        let sandbox = Sandbox::new();
        let mut command = all_of(&sandbox, KERNELS);
        let mut program = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        thread::sleep(whole_run.mul_f64(random.f64()));
        if kills % 2 == 0 {
            program.kill().unwrap();
            kills += usize::from(!program.wait().unwrap().success());
        } else {
            kills += signal_workers(&sandbox, Signal::KILL).min(1);
            Outcome::from(program.wait_with_output().unwrap()).assert_passed();
        }
        eventually(|| processes(&sandbox).is_empty());
        let next = Outcome::of(&mut command);
        assert!(warnings(next.assert_passed()).is_empty(), "{next}");
    }
}
