//! A `Compiler` against a mock worker that can be told to misbehave.

use std::collections::HashSet;
use std::fmt::Debug;
use std::num::NonZeroUsize;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use compile_worker::{Compiler, Error, Limits};
use kernel_abi::CompileRequest;
use kernel_cache::{BuildId, Cache, Key};
use tempfile::TempDir;

static MOCK: std::sync::LazyLock<&str> = std::sync::LazyLock::new(|| {
    test_support::build::example("compile_worker", "mock_worker").leak().to_str().unwrap()
});

fn compiler(program: impl AsRef<Path>, cache: &Path) -> Compiler {
    Compiler::new(program.as_ref().to_owned()).with_cache(Cache::at(cache.to_owned()))
}

/// With a cache that cannot exist, so that every request reaches a worker.
fn uncached() -> Compiler {
    compiler(*MOCK, Path::new("/dev/null/cache"))
}

fn ask(compiler: &Compiler, kernel: &str, ptx: &str) -> Result<String, Error> {
    let compiled = compiler.kernel(kernel, "gfx1100", [ptx], || CompileRequest {
        source_name: "test.ptx".into(),
        ptx: ptx.into(),
        kernel: kernel.into(),
        target: "gfx1100".into(),
    })?;
    Ok(String::from_utf8(compiled.code_object).unwrap())
}

#[track_caller]
fn assert_error(result: Result<impl Debug, Error>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(message.starts_with("error: "), "{message}");
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

/// Takes the PTX that was kept, for an error that has these parts.
#[track_caller]
fn evidence(result: Result<String, Error>, parts: &[&str]) -> String {
    let Err(Error::WithEvidence { ptx, .. }) = &result else { panic!("{result:?}") };
    let (path, text) = (ptx.display().to_string(), fs::read_to_string(ptx).unwrap());
    fs::remove_file(ptx).unwrap();
    assert_error(result, &[parts, &[&path]].concat());
    text
}

/// The limit is far beyond need: it only turns a hang into a failure.
#[track_caller]
fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    for _ in 0..6000 {
        if let Some(found) = attempt() {
            return found;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

fn wait_for_end(pid: &str) {
    let state = || fs::read_to_string(format!("/proc/{pid}/stat"));
    eventually(|| state().map_or(true, |state| state.contains(") Z ")).then_some(()));
}

/// This executable as an application of its own, which runs the test `name` with `ROLE` set.
fn application(shell_prelude: &str, name: &str, role: &Path) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{shell_prelude}\nexec \"$0\" --exact {name}")]);
    shell.arg(env::current_exe().unwrap()).env("ROLE", role).stdout(Stdio::null());
    shell
}

#[test]
fn text_of_any_size_and_kind_arrives_unchanged() {
    let (kernel, ptx) = ("../a \"b\"\n", "é\0\n".repeat(100_000));
    let cache = TempDir::new().unwrap();
    assert!(ask(&compiler(*MOCK, cache.path()), kernel, &ptx).unwrap() == format!("{kernel}{ptx}"));
}

#[test]
fn a_cached_kernel_needs_no_request_even_after_a_move() {
    let temp = TempDir::new().unwrap();
    let first = ask(&compiler(*MOCK, temp.path()), "pid", "a").unwrap();

    let moved = temp.path().join("moved");
    symlink(*MOCK, &moved).unwrap();
    let second = compiler(&moved, temp.path());
    let cached = second.kernel("pid", "gfx1100", ["a"], || panic!("a request was made")).unwrap();
    assert_eq!(cached.code_object, first.as_bytes());
    assert_ne!(ask(&second, "pid", "b").unwrap(), first);
}

#[test]
fn another_build_uses_neither_the_cache_nor_the_workers_of_this_one() {
    let temp = TempDir::new().unwrap();
    let program = temp.path().join("cuprous");
    symlink(*MOCK, &program).unwrap();
    let compiler = compiler(&program, temp.path());
    ask(&compiler, "pid", "").unwrap();

    fs::remove_file(&program).unwrap();
    symlink("/bin/false", &program).unwrap();
    assert_error(ask(&compiler, "pid", ""), &["exit status: 1"]);
}

#[test]
fn a_worker_is_reused_until_it_reports_a_fault_of_its_own() {
    let compiler = uncached();
    let pid = ask(&compiler, "pid", "").unwrap();
    assert_error(ask(&compiler, "refuse", ""), &[&pid]);
    assert_eq!(evidence(ask(&compiler, "fail", "its text"), &[&pid]), "its text");
    assert_ne!(ask(&compiler, "pid", "").unwrap(), pid);
}

#[test]
fn threads_compile_in_parallel_on_a_bounded_number_of_workers() {
    let compiler = uncached().with_max_workers(NonZeroUsize::new(2).unwrap());
    let meeting = TempDir::new().unwrap();
    let meet = || ask(&compiler, "meet", meeting.path().to_str().unwrap()).unwrap();
    let workers: HashSet<_> = thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(meet)).map(|t| t.join().unwrap()).into()
    });
    assert_eq!(workers.len(), 2);
}

#[test]
fn a_crash_is_an_error_with_the_workers_last_words() {
    let compiler = uncached();
    let parts = ["`crash`", "SIGABRT", "LLVM ERROR: out of cheese"];
    assert_eq!(evidence(ask(&compiler, "crash", "the cause"), &parts), "the cause");
    assert_eq!(ask(&compiler, "next", "").unwrap(), "next");
}

#[test]
fn a_second_worker_takes_over_from_one_that_dies() {
    let temp = TempDir::new().unwrap();
    let witness = temp.path().join("crashed");
    ask(&uncached(), "crash once", witness.to_str().unwrap()).unwrap();
    assert!(witness.exists());
}

#[test]
fn a_worker_that_falls_silent_is_stopped() {
    let limits = Limits { silence: Duration::from_millis(500), ..Limits::default() };
    evidence(ask(&uncached().with_limits(limits), "freeze", ""), &["hung for 500ms"]);
}

#[test]
fn a_worker_that_lives_but_never_answers_is_stopped() {
    let limits = Limits { time: Duration::from_millis(500), ..Limits::default() };
    evidence(ask(&uncached().with_limits(limits), "loop", ""), &["CUPROUS_COMPILE_TIMEOUT"]);
}

#[test]
fn a_rival_that_never_finishes_is_not_waited_for() {
    let temp = TempDir::new().unwrap();
    let build = BuildId::of(Path::new(*MOCK)).unwrap().unwrap();
    let claim = Cache::at(temp.path().into()).try_claim(&Key::new(&build, "gfx1100", "k", ["a"]));
    assert!(matches!(claim, Ok(Some(_))));
    let limits = Limits { rival: Duration::from_millis(50), ..Limits::default() };
    assert_eq!(ask(&compiler(*MOCK, temp.path()).with_limits(limits), "k", "a").unwrap(), "ka");
}

#[test]
fn a_long_compile_keeps_renewing_its_claim() {
    let (temp, meeting) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let (compiler, ptx) = (compiler(*MOCK, temp.path()), meeting.path().to_str().unwrap());
    let build = BuildId::of(Path::new(*MOCK)).unwrap().unwrap();
    let key = Key::new(&build, "gfx1100", "meet", [ptx]);
    let renewal = || Cache::at(temp.path().into()).last_renewal_of_claim(&key);
    let asking = thread::spawn({
        let ptx = ptx.to_owned();
        move || ask(&compiler, "meet", &ptx)
    });
    let first = eventually(renewal);
    eventually(|| renewal().filter(|&later| later > first));
    fs::write(meeting.path().join("the test"), "").unwrap();
    asking.join().unwrap().unwrap();
}

#[test]
fn a_worker_that_cannot_start_is_an_error_that_names_it() {
    let temp = TempDir::new().unwrap();
    let program = temp.path().join("cuprous");
    let (compiler, name) = (compiler(&program, temp.path()), program.to_str().unwrap());
    assert_error(ask(&compiler, "pid", ""), &[name, "No such file"]);
    fs::write(&program, "not executable").unwrap();
    assert_error(ask(&compiler, "pid", ""), &[name, "Permission denied"]);
}

#[test]
fn a_worker_that_died_while_idle_is_replaced_without_sigpipe() {
    // SAFETY: the default action is no handler. Rust ignores this signal; C programs do not.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let compiler = uncached();
    let pid = ask(&compiler, "pid", "").unwrap();
    // SAFETY: `kill` touches no memory, and the process is our own unreaped child.
    assert_eq!(unsafe { libc::kill(pid.parse().unwrap(), libc::SIGKILL) }, 0);
    wait_for_end(&pid);
    assert_ne!(ask(&compiler, "pid", "").unwrap(), pid);
}

#[test]
fn a_worker_inherits_no_preload_and_no_files() {
    if let Some(report) = env::var_os("ROLE") {
        return fs::write(report, ask(&uncached(), "inheritance", "").unwrap()).unwrap();
    }
    let temp = TempDir::new().unwrap();
    let report = temp.path().join("report");
    let prelude = "export LD_PRELOAD=libm.so.6; exec 7>\"$ROLE.held\" >&7 2>&7";
    let mut application =
        application(prelude, "a_worker_inherits_no_preload_and_no_files", &report);
    assert!(application.status().unwrap().success());
    let report = fs::read_to_string(report).unwrap();
    assert!(report.starts_with("None [\"socket:") && !report.contains("held"), "{report}");
}

#[test]
fn a_busy_worker_ends_with_its_application() {
    if let Ok(meeting) = env::var("ROLE") {
        panic!("nobody else comes, yet: {:?}", ask(&uncached(), "meet", &meeting));
    }
    let meeting = TempDir::new().unwrap();
    let name = "a_busy_worker_ends_with_its_application";
    let mut application = application("", name, meeting.path()).spawn().unwrap();
    let worker = eventually(|| fs::read_dir(&meeting).unwrap().next()).unwrap().file_name();
    application.kill().unwrap();
    application.wait().unwrap();
    wait_for_end(worker.to_str().unwrap());
}
