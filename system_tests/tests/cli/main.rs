//! The `cuprous` command, one module to a subcommand.

mod check;
mod compile;
mod doctor;
mod misspelling;
mod odd_names;
mod run;
mod selftest;
mod spirv;

use std::process::Command;

use test_support::{Sandbox, dist};

fn cuprous(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.command(dist().cuprous());
    command.args(arguments);
    command
}
