//! The README's commands, as they are written there.

use std::env;
use std::os::unix::fs::symlink;

use test_support::{Cuda, Outcome, Sandbox, dist, workspace_dir};

use crate::in_checkout;

const README: &str = include_str!("../../../README.md");

/// The one command in the README's `sh` blocks that begins so.
pub struct Documented(&'static str);

pub const PACKAGE: Documented = Documented("cargo xtask package");
pub const UNPACK: Documented = Documented("tar ");
pub const APT: Documented = Documented("sudo apt install ");
pub const CARGO: Documented = Documented("cargo install ");
const DEMO: Documented = Documented("cargo xtask demo");
const TEST: Documented = Documented("cargo xtask test");

impl Documented {
    pub fn line(&self) -> &'static str {
        let lines: Vec<_> = commands().filter(|line| line.starts_with(self.0)).collect();
        assert_eq!(lines.len(), 1, "the README's commands that begin `{}`", self.0);
        lines[0]
    }
}

fn blocks(language: &'static str) -> impl Iterator<Item = &'static str> {
    let fenced = README.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn commands() -> impl Iterator<Item = &'static str> {
    blocks("sh").flat_map(str::lines).map(|line| line.split(" # ").next().unwrap().trim_end())
}

#[test]
fn no_command_goes_untested() {
    let tested = [PACKAGE, UNPACK, APT, CARGO, DEMO, TEST].map(|command| command.line());
    assert_eq!(commands().filter(|line| !tested.contains(line)).collect::<Vec<_>>(), [""; 0]);
    assert!(include_str!("../../../.ci/run").lines().any(|line| line == TEST.line()));
}

#[test]
fn the_demo_passes() {
    let sandbox = Sandbox::new();
    Outcome::of(in_checkout(DEMO.line()).env("CUPROUS_CACHE_DIR", sandbox.cache_dir()))
        .assert_passed();
}

#[test]
fn the_output_that_is_shown_is_real() {
    let sandbox = Sandbox::new();
    symlink(workspace_dir().join("system_tests"), sandbox.path("system_tests")).unwrap();
    let ours = [dist().cuprous(), Cuda::V13.nvcc()].map(|it| it.with_file_name(""));
    let path = env::var_os("PATH").unwrap();
    let path = env::join_paths(ours.into_iter().chain(env::split_paths(&path))).unwrap();

    let shown: String = blocks("console").collect();
    let mut real = String::new();
    for line in shown.lines().filter_map(|line| line.strip_prefix("$ ")) {
        let mut shell = sandbox.command("sh");
        shell.args(["-c", &format!("exec 2>&1; {line}")]).env_remove("CUPROUS_DEVICE");
        let outcome = Outcome::of(shell.env("PATH", &path).current_dir(sandbox.path("")));
        real += &format!("$ {line}\n{}", outcome.stdout);
    }
    assert!(real.contains("$ cuprous run") && real.contains("$ cuprous check"), "{real}");
    assert!(real == shown, "the commands print:\n{real}");
}
