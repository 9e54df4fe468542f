//! `cuprous precompile` and `cuprous cache`.

use std::ffi::OsStr;

use system_tests::program;
use test_support::dist;

use super::*;

fn cuprous(sandbox: &Sandbox, arguments: &[&dyn AsRef<OsStr>]) -> Command {
    let mut command = sandbox.command(dist().cuprous());
    command.args(arguments.iter().map(|it| it.as_ref()));
    command
}

fn precompile(sandbox: &Sandbox, path: &Path) -> Outcome {
    Outcome::of(&mut cuprous(sandbox, &[&"precompile", &path]))
}

#[track_caller]
fn assert_needs_no_worker(command: &mut Command) {
    let outcome = Outcome::of(command.env("CUPROUS_LOG", "info"));
    assert!(!outcome.assert_passed().stderr.contains("compile worker"), "{outcome}");
}

#[test]
fn a_precompiled_program_compiles_nothing() {
    let separate = |name| source("../driver_api/programs").join(name);
    let second = separate("separate_b.cu");
    let linked = ["-rdc=true", "-arch=sm_75", second.to_str().unwrap()];
    let linked = build::nvcc(Cuda::V13, &separate("separate_a.cu"), &linked);
    for program in [program(Cuda::V12, "saxpy.cu"), program(Cuda::V13, "saxpy.cu"), linked] {
        let sandbox = Sandbox::new();
        precompile(&sandbox, &program).assert_success().assert_stdout_has(" 0 already in");
        assert_needs_no_worker(&mut sandbox.preloaded(&program));
        precompile(&sandbox, &program).assert_success().assert_stdout_has(": 0 compiled");
    }
}

#[test]
fn a_folder_is_searched_and_a_kernel_in_two_modules_is_compiled_once() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("folder/a \"b\"\n")).unwrap();
    sandbox.write("folder/one.ptx", module([0, 1]));
    sandbox.write("folder/a \"b\"\n/two.ptx", module([1, 2]));
    sandbox.write("folder/notes.txt", "no PTX");
    let outcome = precompile(&sandbox, &sandbox.path("folder"));
    let summary = "kernels for gfx1100: 3 compiled, 0 already in the cache, 0 failed\n";
    assert_eq!((&*outcome.assert_success().stdout, &*outcome.stderr), (summary, ""));
    assert_needs_no_worker(&mut all_of(&sandbox, 3));
}

#[test]
fn what_fails_is_named_and_the_rest_is_compiled() {
    let sandbox = Sandbox::new();
    let ptx = sandbox.write("mixed.ptx", module([0, 1]) + ".entry broken() { nonsense; }\n");
    let absent = sandbox.path("absent");
    let outcome = Outcome::of(&mut cuprous(&sandbox, &[&"precompile", &absent, &ptx]));
    outcome.assert_stderr_has("mixed.ptx:14:").assert_stderr_has("absent: No such file");
    outcome.assert_stdout_has("2 compiled, 0 already in the cache, 1 failed");
    assert_eq!(outcome.status.code(), Some(1));
    assert_needs_no_worker(&mut all_of(&sandbox, 2));
}

#[test]
fn precompiling_fails_where_it_would_be_in_vain() {
    let sandbox = Sandbox::new();
    let ptx = sandbox.write("module.ptx", module(0..4));
    let command = || cuprous(&sandbox, &[&"precompile", &ptx]);
    for (outcome, cause) in [
        (Outcome::of(command().env("CUPROUS_CACHE_SIZE", "9kB")), "raise CUPROUS_CACHE_SIZE"),
        (Outcome::of(command().env("CUPROUS_CACHE_DIR", &ptx)), "cannot use the kernel cache"),
        (Outcome::of(command().arg("--gpu=gfx110")), "cuprous supports"),
        (precompile(&sandbox, Path::new("/bin/true")), "no kernels"),
    ] {
        assert_eq!(outcome.assert_stderr_has(cause).status.code(), Some(1), "{outcome}");
    }
}

#[test]
fn a_folder_in_an_entrys_place_is_not_taken_for_the_kernel() {
    let sandbox = Sandbox::new();
    let ptx = sandbox.write("module.ptx", module(0..1));
    precompile(&sandbox, &ptx).assert_success();
    let entry = &entries(&sandbox.cache_dir())[0];
    fs::remove_file(entry).and_then(|()| fs::create_dir(entry)).unwrap();
    assert_eq!(precompile(&sandbox, &ptx).assert_stderr_has("did not keep").status.code(), Some(1));
}

#[test]
fn a_complete_cache_need_not_be_writable() {
    let sandbox = Sandbox::new();
    let ptx = sandbox.write("module.ptx", module(0..2));
    precompile(&sandbox, &ptx).assert_success();
    let unable_to_write = ["sh", "-c", "ulimit -f 0; exec \"$@\"", "sh"];
    Outcome::of(&mut under(&unable_to_write, &cuprous(&sandbox, &[&"precompile", &ptx])))
        .assert_success()
        .assert_stdout_has("2 already in the cache");
}

#[test]
fn the_cache_is_counted_and_cleared() {
    let sandbox = Sandbox::new();
    let cache = |action: &str| Outcome::of(&mut cuprous(&sandbox, &[&"cache", &action]));
    cache("info").assert_success().assert_stdout_has("kernels  0\n");
    precompile(&sandbox, &sandbox.write("module.ptx", module(0..3))).assert_success();
    let folder = sandbox.cache_dir().display().to_string();
    cache("info").assert_stdout_has("kernels  3\n").assert_stdout_has(&folder);
    cache("clear").assert_success().assert_stdout_has("removed 3 kernels");
    assert!(entries(&sandbox.cache_dir()).is_empty());
}
