//! Runs commands, and reports how they ended.

use std::os::unix::fs::MetadataExt;
use std::process::{Command, ExitStatus, Output};
use std::{env, fmt, fs};

use anyhow::{Context, Result, ensure};

use crate::workspace_dir;

/// How a command ended, and what it printed.
#[derive(Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    /// Without the driver's notice of a slow compile, which depends on how busy the machine is.
    pub stderr: String,
    pub slow_compile_notices: usize,
    command: String,
}

impl Outcome {
    /// Runs `command` to its end. Panics if it cannot be started.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|e| panic!("cannot start {command:?}: {e}"));
        Self { command: format!("{command:?}"), ..output.into() }
    }

    #[track_caller]
    pub fn assert_success(&self) -> &Self {
        assert!(self.status.success(), "{self}");
        self
    }

    /// A self-checking program exits with 0, and the last line that it prints begins `PASS`.
    #[track_caller]
    pub fn assert_passed(&self) -> &Self {
        let verdict = self.stdout.lines().last().unwrap_or_default();
        assert!(verdict.starts_with("PASS"), "{self}");
        self.assert_success()
    }

    #[track_caller]
    pub fn assert_stdout_has(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text), "stdout lacks {text:?}: {self}");
        self
    }

    #[track_caller]
    pub fn assert_stderr_has(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "stderr lacks {text:?}: {self}");
        self
    }
}

impl From<Output> for Outcome {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let stderr = String::from_utf8_lossy(&stderr);
        let is_notice = |line: &&str| line.starts_with("warning: cuprous is compiling");
        let lines = || stderr.split_inclusive('\n');
        Self {
            status,
            stdout: String::from_utf8_lossy(&stdout).into_owned(),
            stderr: lines().filter(|line| !is_notice(line)).collect(),
            slow_compile_notices: lines().filter(is_notice).count(),
            command: String::new(),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { status, stdout, stderr, command, .. } = self;
        write!(f, "{command}\n{status}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}

/// Runs `command` on this process's own streams. Any exit but a clean one is an error.
pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot start {program}"))?;
    let arguments: Vec<_> = command.get_args().map(|arg| arg.to_string_lossy()).collect();
    ensure!(status.success(), "`{program} {}` failed ({status})", arguments.join(" "));
    Ok(())
}

/// Whether `command` starts and exits cleanly. Its output is dropped.
pub fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

/// Cargo, in the workspace.
pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(workspace_dir());
    command
}

/// `program` with root's rights, through `sudo` if this process lacks them. It asks no questions.
pub fn as_root(program: &str) -> Command {
    let is_root = fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0);
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args((!is_root).then_some("env")).args(["DEBIAN_FRONTEND=noninteractive", program]);
    command
}
