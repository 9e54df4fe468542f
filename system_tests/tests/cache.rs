//! What the kernel cache does for a program, and what its faults cost.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::thread;

use system_tests::{any_program, program};
use test_support::{Cuda, Outcome, Sandbox, build, program_source};

/// Runs a program that must pass, and counts the workers that it started.
fn workers_started(command: &mut Command) -> usize {
    let outcome = Outcome::of(command.env("CUPROUS_LOG", "info"));
    outcome.assert_passed().stderr.matches("started compile worker").count()
}

fn entries(cache_dir: PathBuf) -> Vec<PathBuf> {
    fs::read_dir(cache_dir.join("kernels")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn one_worker_compiles_both_kernels_and_the_next_run_needs_none() {
    let (sandbox, saxpy) = (Sandbox::new(), program(Cuda::V13, "saxpy.cu"));
    assert_eq!(workers_started(&mut sandbox.preloaded(&saxpy)), 1);
    assert_eq!(entries(sandbox.cache_dir()).len(), 2);
    assert_eq!(workers_started(&mut sandbox.preloaded(&saxpy)), 0);
}

#[test]
fn a_changed_kernel_of_the_same_name_is_compiled_anew() {
    let sandbox = Sandbox::new();
    sandbox.run(&any_program()).assert_passed();
    // The kernel and the host's check change together.
    let source = fs::read_to_string(program_source("vector_add.cu")).unwrap();
    let changed = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("vector_add.cu");
    fs::write(&changed, source.replace("a[i] + b[i]", "a[i] - b[i]")).unwrap();
    let program = build::nvcc(Cuda::V13, &changed, &[]);
    assert_eq!(workers_started(&mut sandbox.preloaded(program)), 1);
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let sandbox = Sandbox::new();
    sandbox.run(&any_program()).assert_passed();
    let entry = &entries(sandbox.cache_dir())[0];
    let good = fs::read(entry).unwrap();
    fs::write(entry, &good[..good.len() / 2]).unwrap();
    assert_eq!(workers_started(&mut sandbox.preloaded(any_program())), 1);
    assert!(fs::read(entry).unwrap() == good, "the same PTX gives the same entry");
}

#[test]
fn an_unusable_cache_costs_one_warning() {
    let sandbox = Sandbox::new();
    let mut saxpy = sandbox.preloaded(program(Cuda::V13, "saxpy.cu"));
    let outcome = Outcome::of(saxpy.env("CUPROUS_CACHE_DIR", sandbox.write("a file", "")));
    outcome.assert_passed().assert_stderr_has("cannot use the kernel cache");
    assert_eq!(outcome.stderr.lines().count(), 1, "{outcome}");
}

#[test]
fn the_default_folder_follows_xdg() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.preloaded(any_program());
    command.env_remove("CUPROUS_CACHE_DIR").env("HOME", sandbox.path("home"));

    Outcome::of(command.env("XDG_CACHE_HOME", sandbox.path("xdg"))).assert_passed();
    assert_eq!(entries(sandbox.path("xdg/cuprous")).len(), 1);
    Outcome::of(command.env("XDG_CACHE_HOME", "")).assert_passed();
    assert_eq!(entries(sandbox.path("home/.cache/cuprous")).len(), 1);
}

#[test]
fn programs_that_start_together_share_an_empty_cache() {
    let sandbox = Sandbox::new();
    thread::scope(|scope| {
        for mut command in [(); 6].map(|()| sandbox.preloaded(any_program())) {
            scope.spawn(move || _ = Outcome::of(&mut command).assert_passed());
        }
    });
    assert_eq!(entries(sandbox.cache_dir()).len(), 1);
}
