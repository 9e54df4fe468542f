//! The places where AMD's HIP library may be.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use libloading::os::unix::{Library, RTLD_LAZY};

/// Names the one HIP library to try, in place of the search.
pub const LIBRARY_VARIABLE: &str = "CUPROUS_HIP_LIBRARY";

const VERSIONED_NAMES: [&str; 2] = ["libamdhip64.so.7", "libamdhip64.so.6"];
/// It may be any release: Debian 12's is 5.2.
const PLAIN_NAME: &str = "libamdhip64.so";

/// What to give `dlopen`, best first. A process can use only one HIP, so a copy that the program
/// has already loaded is the only candidate.
pub(crate) fn candidates() -> Vec<PathBuf> {
    let variable = |name: &str| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    // SAFETY: with `RTLD_NOLOAD`, no initialiser runs.
    let is_loaded =
        |name: &&str| unsafe { Library::open(Some(*name), RTLD_LAZY | libc::RTLD_NOLOAD) }.is_ok();
    let mut names = VERSIONED_NAMES.into_iter().chain([PLAIN_NAME]);
    match variable(LIBRARY_VARIABLE).or_else(|| names.find(is_loaded).map(PathBuf::from)) {
        Some(path) => vec![path],
        None => files_in(&folders(Path::new("/opt"), variable)),
    }
}

fn files_in(folders: &[PathBuf]) -> Vec<PathBuf> {
    let versioned = folders.iter().flat_map(|dir| VERSIONED_NAMES.map(|name| dir.join(name)));
    versioned.chain(folders.iter().map(|dir| dir.join(PLAIN_NAME))).collect()
}

/// The empty path stands for the loader's own search, which covers Debian's and Fedora's packages.
fn folders(opt: &Path, variable: impl Fn(&str) -> Option<PathBuf>) -> Vec<PathBuf> {
    let mut folders = vec![PathBuf::new()];
    folders.extend(variable("ROCM_PATH").iter().flat_map(|it| [it.join("lib"), it.join("lib64")]));
    // AMD's packages, and Arch's.
    folders.push(opt.join("rocm/lib"));
    folders.extend(newest_first(opt, "rocm-").map(|root| root.join("lib")));
    folders.extend(variable("CONDA_PREFIX").map(|root| root.join("lib")));
    // AMD's Python packages.
    for environment in ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(&variable) {
        let pythons = newest_first(&environment.join("lib"), "python");
        folders.extend(pythons.map(|python| python.join("site-packages/_rocm_sdk_core/lib")));
    }
    folders
}

/// The entries of `dir` that are named `prefix` and then a version.
fn newest_first(dir: &Path, prefix: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let with_version = |entry: fs::DirEntry| {
        let name = entry.file_name();
        let numbers = name.to_str()?.strip_prefix(prefix)?.split('.').map(|it| it.parse().ok());
        Some((numbers.collect::<Option<Vec<u32>>>()?, entry.path()))
    };
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut versions: Vec<_> = entries.filter_map(with_version).collect();
    versions.sort();
    versions.into_iter().rev().map(|(_, path)| path)
}

#[cfg(test)]
mod tests {
    use test_support::Sandbox;

    use super::*;

    #[test]
    fn each_installation_is_found_once_the_better_ones_are_gone() {
        let machine = Sandbox::new();
        let best_first = [
            "ROCM_PATH/lib/libamdhip64.so.6",
            "ROCM_PATH/lib64/libamdhip64.so.7",
            "opt/rocm/lib/libamdhip64.so.7",
            "opt/rocm/lib/libamdhip64.so.6",
            "opt/rocm-7.10.0/lib/libamdhip64.so.7",
            "opt/rocm-7.9.1/lib/libamdhip64.so.7",
            "opt/rocm-6.4.3/lib/libamdhip64.so.6",
            "CONDA_PREFIX/lib/libamdhip64.so.6",
            "VIRTUAL_ENV/lib/python3.12/site-packages/_rocm_sdk_core/lib/libamdhip64.so.7",
            "ROCM_PATH/lib/libamdhip64.so",
        ]
        .map(|file| machine.path(file));
        for file in &best_first {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let files = files_in(&folders(&machine.path("opt"), |name| Some(machine.path(name))));
        assert_eq!(files[..2], VERSIONED_NAMES.map(PathBuf::from));
        assert_eq!(files.into_iter().filter(|it| it.exists()).collect::<Vec<_>>(), best_first);
    }
}
