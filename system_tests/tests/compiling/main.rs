//! How kernels come to be compiled: the cache, the workers, and the faults of both.

mod cache;
mod cache_faults;
mod commands;
mod crowds;
mod worker_faults;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use test_support::{Cuda, Outcome, Sandbox, build};

const HEADER: &str = ".version 7.0\n.target sm_75\n.address_size 64\n";

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compiling").join(name)
}

/// What `kernels.c` expects of its kernel of this number.
fn kernel(number: usize) -> String {
    format!(
        ".visible .entry k{number}(.param .u64 out) {{\n.reg .u64 p;\nld.param.u64 p, [out];\n\
         st.u32 [p], {};\n}}\n",
        1000 + number
    )
}

fn module(kernels: impl IntoIterator<Item = usize>) -> String {
    HEADER.to_owned() + &kernels.into_iter().map(kernel).collect::<String>()
}

/// The command that runs the first `count` kernels of `ptx`, in so many threads.
fn running(sandbox: &Sandbox, ptx: &Path, count: usize, threads: usize) -> Command {
    let mut command = sandbox.preloaded(build::driver_program(&source("kernels.c")));
    command.arg(ptx).args([count, threads].map(|it| it.to_string())).env("CUPROUS_LOG", "info");
    command
}

/// The command that runs every kernel of a module of `count`.
fn all_of(sandbox: &Sandbox, count: usize) -> Command {
    running(sandbox, &sandbox.write("module.ptx", module(0..count)), count, 1)
}

/// `command` with the words of `wrapper` before it.
fn under(wrapper: &[&str], command: &Command) -> Command {
    let mut wrapped = Command::new(wrapper[0]);
    wrapped.args(&wrapper[1..]).arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => wrapped.env(name, value),
            None => wrapped.env_remove(name),
        };
    }
    wrapped
}

/// Starts a program from [`running`], and returns when it has paused after its first kernel. It
/// goes on when it is waited for.
fn paused(command: &mut Command) -> Child {
    command.env("STEP", "1").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "ran\n");
    child
}

/// The kernels that a run which passed has compiled, sorted.
fn compiled(outcome: &Outcome) -> Vec<String> {
    let lines = outcome.assert_passed().stderr.lines();
    let names = lines.filter_map(|line| line.strip_prefix("info: compiled `")?.split('`').next());
    let mut names: Vec<_> = names.map(str::to_owned).collect();
    names.sort();
    names
}

fn warnings(outcome: &Outcome) -> Vec<&str> {
    outcome.stderr.lines().filter(|line| line.starts_with("warning: ")).collect()
}

fn entries(cache_dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(cache_dir.join("kernels")).unwrap().map(|it| it.unwrap().path());
    paths.filter(|path| path.file_name().unwrap().len() == 64).collect()
}

/// The limit is far beyond need: it only turns a hang into a failure.
#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let nap = |_: &u32| thread::sleep(Duration::from_millis(5));
    assert!((0..20_000).inspect(nap).any(|_| holds()), "it never happened");
}
