//! `cargo xtask test`: the quickest checks come first.

use std::fs;
use std::io;
use std::process::Command;

use anyhow::Result;
use test_support::process::{self, cargo};
use test_support::{Cuda, Dist, Sandbox, decode_log, tools, workspace_dir};

use crate::corpus;
use crate::setup::{Needs, catalog};

pub fn needs() -> Needs {
    catalog::build_tools()
        .and(catalog::cuda(&Cuda::ALL))
        .and(catalog::cublas_headers())
        .and(catalog::hip())
        .and(catalog::spirv())
        .and(catalog::linters())
}

pub fn client_needs() -> Needs {
    let releases = catalog::cuda(&Cuda::ALL).and(catalog::cuda(&Cuda::FURTHER));
    catalog::build_tools()
        .and(releases)
        .and(catalog::clients())
        .and(catalog::llama())
        .and(catalog::installing())
}

pub fn run() -> Result<()> {
    needs().install()?;
    step("Rust formatting", cargo().args(["fmt", "--all", "--check"]))?;
    lint_python()?;
    lint_workflows()?;
    let everything = ["--workspace", "--all-targets", "--all-features", "--locked"];
    step("Rust lints", cargo().arg("clippy").args(everything).args(["--", "-D", "warnings"]))?;
    Dist::build()?;
    cargo_test(&["--workspace"])?;
    eprintln!("==> the quick part of the corpus");
    corpus::run(corpus::Part::Quick)
}

pub fn run_clients() -> Result<()> {
    client_needs().install()?;
    Dist::build()?;
    let system_tests = ["--package", "system_tests", "--features", "clients", "--test"];
    cargo_test(&[&system_tests[..], &["clients", "--test", "install"]].concat())?;
    // With that feature, this one runs for a minute.
    cargo_test(&[&system_tests[..], &["driver_api", "sixteen_threads"]].concat())
}

/// Runs tests, and then checks the decoding of every GPU instruction that any of them executed.
fn cargo_test(selection: &[&str]) -> Result<()> {
    let sandbox = Sandbox::new();
    let log = sandbox.path("executed.s");
    let mut tests = cargo();
    step(
        "tests",
        tests.args(["test", "--no-fail-fast"]).args(selection).env(decode_log::VARIABLE, &log),
    )?;
    let count = decode_log::check(&log)?;
    eprintln!("==> the decoder agrees with llvm-mc on all {count} different instructions executed");
    Ok(())
}

fn lint_python() -> Result<()> {
    step("Python formatting", linter("python-lint/bin/ruff").args(["format", "--check"]))?;
    step("Python lints", linter("python-lint/bin/ruff").arg("check"))?;
    let not_tests = ["--exclude", "^target/", "--exclude", "tests/", "."];
    step("Python types", linter("python-lint/bin/mypy").arg("--strict").args(not_tests))
}

fn lint_workflows() -> Result<()> {
    // Named one by one, since actionlint finds them itself only in a Git checkout.
    let workflows = fs::read_dir(workspace_dir().join(".github/workflows"))?;
    let workflows: Vec<_> = workflows.map(|file| Ok(file?.path())).collect::<io::Result<_>>()?;
    step("workflow lints", linter("actionlint/bin/actionlint").args(workflows))
}

fn linter(path: &str) -> Command {
    let mut command = Command::new(tools::installed(path));
    command.current_dir(workspace_dir());
    command
}

fn step(title: &str, command: &mut Command) -> Result<()> {
    eprintln!("==> {title}");
    process::run(command)
}
