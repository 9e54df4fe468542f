//! System packages: installed with apt, but recognised however they got there.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use test_support::process::{as_root, run, succeeds};
use test_support::tools;

#[derive(PartialEq)]
pub(super) struct Package {
    pub(super) name: &'static str,
    pub(super) sign: Sign,
}

/// How to tell that a package, or another system's equivalent, is there.
#[derive(PartialEq)]
pub(super) enum Sign {
    /// This command line succeeds.
    Runs(&'static [&'static str]),
    /// LLVM's installation holds this file.
    InLlvm(&'static str),
    /// The C compiler finds this library.
    Links(&'static str),
}

impl Package {
    pub(super) fn is_installed(&self) -> bool {
        match self.sign {
            Sign::Runs(line) => succeeds(Command::new(line[0]).args(&line[1..])),
            Sign::InLlvm(file) => tools::llvm_prefix().join(file).exists(),
            Sign::Links(library) => {
                // The answer is a full path if it is found, and the bare name if not.
                let answer = Command::new("cc").arg(format!("-print-file-name={library}")).output();
                answer.is_ok_and(|answer| answer.stdout.starts_with(b"/"))
            }
        }
    }
}

pub(super) fn names(packages: &[Package]) -> Vec<&'static str> {
    packages.iter().map(|package| package.name).collect()
}

pub(super) fn install(packages: &[Package]) -> Result<()> {
    install_with_apt(packages).map_err(|cause| {
        anyhow!(
            "cannot install system packages: {cause:#}\n  \
             = help: install these Debian 12 packages, or their equivalents: {}\n  \
             = help: LLVM 22 is looked for in {}; LLVM_SYS_221_PREFIX names another place",
            names(packages).join(" "),
            tools::llvm_prefix().display()
        )
    })
}

fn install_with_apt(packages: &[Package]) -> Result<()> {
    ensure!(succeeds(Command::new("apt-get").arg("--version")), "this system has no apt");
    // After an interrupted install, apt refuses to work until this has run.
    run(as_root("dpkg").args(["--configure", "--pending"]))?;
    // It also fails over sources that we do not need, so the install has the last word.
    if let Err(error) = run(as_root("apt-get").args(["update", "-q"])) {
        eprintln!("warning: {error}");
    }
    let install = ["install", "-q", "--yes", "--no-install-recommends"];
    run(as_root("apt-get").args(install).args(names(packages)))?;
    ensure!(packages.iter().all(Package::is_installed), "apt has finished, yet files are missing");
    Ok(())
}

/// Leaves an archive in `dir`, since the user could neither copy nor remove files that are root's.
pub(super) fn bootstrap(suite: &str, dir: &Path) -> Result<()> {
    let root = dir.join("root");
    fs::create_dir_all(dir)?;
    let mut tar = as_root("tar");
    tar.args(["--exclude=*.deb", "-cf"]).arg(dir.join("root.tar")).arg("-C").arg(&root).arg(".");
    let made = run(as_root("/usr/sbin/debootstrap").args(["--variant=minbase", suite]).arg(&root))
        .and_then(|()| run(&mut tar));
    made.and(run(as_root("rm").args(["-rf", "--one-file-system"]).arg(&root)))
}
