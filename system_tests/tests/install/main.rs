//! Installs cuprous with the README's own commands, each time on a new minimal Debian.

mod hardware;
mod machine;
mod readme;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use test_support::process::run;
use test_support::{Outcome, Sandbox, target_dir, workspace_dir};

use self::machine::Machine;

static PACKAGES: LazyLock<PathBuf> = LazyLock::new(|| {
    Outcome::of(&mut in_checkout(readme::PACKAGE.line())).assert_success();
    target_dir().join("package")
});

fn in_checkout(line: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-ec", line]).current_dir(workspace_dir());
    shell
}

fn machine_with_packages() -> Machine {
    let machine = Machine::new();
    machine.put(&PACKAGES, "target/package");
    machine
}

/// `cuprous` is shell text.
#[track_caller]
fn assert_works(machine: &Machine, cuprous: &str) {
    let cold = "rm -rf .cache";
    let outcome = machine.as_user(&format!("{cold}; {cuprous} run -- ./vector_add"));
    outcome.assert_passed().assert_stderr_has("software GPU");
    machine
        .as_user(&format!("{cuprous} doctor && {cuprous} selftest --family bits"))
        .assert_success()
        .assert_stdout_has("PASS: 1 of 1 families");
}

#[test]
fn the_tarball_works_wherever_it_is_moved() {
    let machine = machine_with_packages();
    machine.as_user(readme::UNPACK.line()).assert_success();
    assert_works(&machine, "cuprous/bin/cuprous");
    machine.as_user("LD_PRELOAD=cuprous/lib/libcuda.so.1 ./vector_add").assert_passed();
    machine.as_user("mv cuprous 'my tools'; ln -s 'my tools/bin/cuprous' link").assert_success();
    assert_works(&machine, "./link");
}

#[test]
fn the_deb_leaves_nvidias_driver_alone_and_removes_cleanly() {
    const NVIDIAS: &str = "/usr/lib/x86_64-linux-gnu/libcuda.so.1";
    let machine = machine_with_packages();
    machine.as_root(&format!("echo theirs > {NVIDIAS}")).assert_success();
    let files = || machine.as_root("find /etc /opt /usr | sort").stdout;
    let before = files();

    machine.as_root(readme::APT.line().strip_prefix("sudo ").unwrap()).assert_success();
    assert_works(&machine, "cuprous");
    let others = machine.as_root(&format!("cat {NVIDIAS}; ldconfig; ldconfig -p | grep cuprous"));
    assert_eq!(others.stdout, "theirs\n");
    machine
        .as_user("cat /usr/share/man/man1/cuprous{,-run}.1")
        .assert_stdout_has("cuprous\\-doctor(1)")
        .assert_stdout_has("\\-\\-device");
    let complete = ". /usr/share/bash-completion/completions/cuprous; COMP_WORDS=(cuprous doc); \
        COMP_CWORD=1; _cuprous cuprous doc cuprous; echo \"${COMPREPLY[@]}\"; \
        grep -l doctor /usr/share/{zsh,fish}/*/*cuprous* | wc -l";
    assert_eq!(machine.as_user(complete).stdout, "doctor\n2\n");

    machine.as_root("apt remove --yes cuprous").assert_success();
    assert!(files() == before, "files are left over, or gone");
}

#[test]
fn cargo_install_delivers_the_libraries_too() {
    let (sandbox, scratch) = (Sandbox::new(), target_dir().join("install"));
    // Cargo would take the libraries that it built from an earlier commit for this one's.
    if scratch.exists() {
        std::fs::remove_dir_all(&scratch).unwrap();
    }
    let mut install = in_checkout(&readme::CARGO.line().replacen("URL", "\"$URL\"", 1));
    install.env("URL", format!("file://{}", snapshot(&scratch).display()));
    install.env("CARGO_INSTALL_ROOT", sandbox.path("")).env("CARGO_TARGET_DIR", &scratch);
    Outcome::of(install.current_dir(sandbox.path(""))).assert_success();

    let machine = Machine::new();
    machine.put(&sandbox.path("bin"), "bin");
    assert_eq!(machine.as_user("ls bin").stdout, "cuprous\n");
    assert_works(&machine, "bin/cuprous");
    machine.as_user("truncate --size=100 .local/share/cuprous/*/lib/libcuda.so.1").assert_success();
    assert_works(&machine, "bin/cuprous");
    machine.as_user("HOME=/ bin/cuprous run ./vector_add").assert_stderr_has("XDG_DATA_HOME");
}

/// A repository of the working tree as it is.
fn snapshot(dir: &Path) -> PathBuf {
    let repository = dir.join("cuprous.git");
    if repository.exists() {
        fs::remove_dir_all(&repository).unwrap();
    }
    fs::create_dir_all(&repository).unwrap();
    let mut git = in_checkout("git init -q -b main; git add --all; git commit -q -m Snapshot");
    git.env("GIT_DIR", &repository).env("GIT_WORK_TREE", ".").env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        let fields = [("NAME", "test"), ("EMAIL", ""), ("DATE", "2000-01-01T00:00Z")];
        git.envs(fields.map(|(field, value)| (format!("GIT_{role}_{field}"), value)));
    }
    run(&mut git).unwrap();
    repository
}
