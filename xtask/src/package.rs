//! `cargo xtask package`

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use test_support::process;
use test_support::{Dist, target_dir, tools, workspace_dir};

use crate::setup::catalog;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const DOCUMENTS: [&str; 7] = [
    "README.md",
    "ARCHITECTURE.md",
    "LICENSE-APACHE",
    "LICENSE-MIT",
    "docs",
    "examples",
    "system_tests/programs/vector_add.cu",
];

/// Of what is linked in, as the Debian packages that supplied it give them.
const NOTICES: [(&str, &str); 5] = [
    ("LLVM", "/usr/share/doc/llvm-22-dev/copyright"),
    ("MPFR", "/usr/share/doc/libmpfr-dev/copyright"),
    ("GMP", "/usr/share/doc/libgmp-dev/copyright"),
    ("LGPL-3", "/usr/share/common-licenses/LGPL-3"),
    ("GPL-3", "/usr/share/common-licenses/GPL-3"),
];

pub fn run() -> Result<()> {
    catalog::build_tools().and(catalog::packaging()).install()?;
    let tree = stage(&Dist::build()?)?;
    let output = emptied(target_dir().join("package"))?;
    let tarball = output.join(format!("cuprous-{VERSION}-x86_64-linux.tar.gz"));
    let deb = output.join(format!("cuprous_{VERSION}_amd64.deb"));

    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--mode=go=u-w"]);
    process::run(tar.arg("--file").arg(&tarball).arg("-C").arg(tree.join("..")).arg("cuprous"))?;
    println!("{}", tarball.display());

    // What goes where is in `cli/Cargo.toml`. It prints the result's path.
    let mut cargo_deb = Command::new(tools::installed("cargo-deb/bin/cargo-deb"));
    cargo_deb.args([
        "--package=cuprous",
        "--no-build",
        "--no-strip",
        "--compress-system",
        "--fast",
    ]);
    process::run(cargo_deb.arg("--output").arg(deb).current_dir(workspace_dir()))
}

/// The distribution with its documents. cargo-deb follows `CARGO_TARGET_DIR` only into `release`.
fn stage(dist: &Dist) -> Result<PathBuf> {
    let tree = emptied(target_dir().join("release/staged"))?.join("cuprous");
    dist.copy_to(&tree);
    process::run(Command::new(dist.cuprous()).arg("describe").arg(tree.join("share")))?;
    let documents = emptied(tree.join("share/doc/cuprous"))?;
    let mut copy = Command::new("cp");
    process::run(
        copy.args(["-R", "--parents"]).args(DOCUMENTS).arg(&documents).current_dir(workspace_dir()),
    )?;
    let notices = emptied(documents.join("third-party"))?;
    for (name, path) in NOTICES {
        fs::copy(path, notices.join(name)).with_context(|| format!("cannot copy {path}"))?;
    }
    Ok(tree)
}

fn emptied(dir: PathBuf) -> Result<PathBuf> {
    if dir.exists() {
        fs::remove_dir_all(&dir)?;
    }
    fs::create_dir_all(&dir)?;
    Ok(dir)
}
