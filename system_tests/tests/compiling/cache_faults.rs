//! No fault of the cache costs a program more than compiling again, and one warning.

use std::os::unix::fs::PermissionsExt;

use test_support::dist;

use super::*;

/// The run compiles both its kernels, and warns once.
#[track_caller]
fn assert_goes_without(command: &mut Command, cause: &str) {
    let outcome = Outcome::of(command.env("CUPROUS_JOBS", "1"));
    assert_eq!(compiled(&outcome), ["k0", "k1"]);
    assert!(matches!(warnings(&outcome)[..], [only] if only.contains(cause)), "{outcome}");
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let sandbox = Sandbox::new();
    Outcome::of(&mut all_of(&sandbox, 2)).assert_passed();
    let [entry, other] = &entries(&sandbox.cache_dir())[..] else { panic!("there are two") };
    let good = fs::read(entry).unwrap();
    let mut altered = good.clone();
    altered[good.len() / 2] ^= 1;
    let (truncated, longer) = (good[..good.len() / 2].to_vec(), [&good[..], b"\0"].concat());

    for damaged in [Vec::new(), truncated, longer, altered, fs::read(other).unwrap()] {
        fs::write(entry, damaged).unwrap();
        assert_eq!(compiled(&Outcome::of(&mut all_of(&sandbox, 2))).len(), 1);
        assert!(fs::read(entry).unwrap() == good, "the same PTX gives the same entry");
    }
}

#[test]
fn an_entry_that_others_could_have_written_is_rebuilt() {
    let sandbox = Sandbox::new();
    Outcome::of(&mut all_of(&sandbox, 1)).assert_passed();
    fs::set_permissions(&entries(&sandbox.cache_dir())[0], fs::Permissions::from_mode(0o666))
        .unwrap();
    assert_eq!(compiled(&Outcome::of(&mut all_of(&sandbox, 1))), ["k0"]);
    assert!(compiled(&Outcome::of(&mut all_of(&sandbox, 1))).is_empty());
}

#[test]
fn another_build_does_not_use_this_ones_entries_even_under_its_own_names() {
    let sandbox = Sandbox::new();
    Outcome::of(&mut all_of(&sandbox, 1)).assert_passed();
    let ours = entries(&sandbox.cache_dir()).remove(0);

    let other = dist().copy_to(&sandbox.path("other"));
    let note = [&[4, 0, 0, 0, 20, 0, 0, 0, 3, 0, 0, 0][..], b"GNU\0", &[7; 20]].concat();
    let section = format!(".note.gnu.build-id={}", sandbox.write("note", note).display());
    Outcome::of(Command::new("objcopy").args(["--update-section", &section]).arg(other.cuprous()))
        .assert_success();
    let run = || compiled(&Outcome::of(all_of(&sandbox, 1).env("LD_PRELOAD", other.libcuda())));
    assert_eq!(run(), ["k0"]);
    assert!(run().is_empty());
    let theirs = entries(&sandbox.cache_dir()).into_iter().find(|entry| *entry != ours).unwrap();
    fs::copy(ours, theirs).unwrap();
    assert_eq!(run(), ["k0"]);
}

#[test]
fn a_full_disk_leaves_no_partial_entry() {
    let sandbox = Sandbox::new();
    let full_disk = build::cc(&source("full_disk.c"), &["-shared", "-fPIC"]);
    fs::copy(full_disk, sandbox.path("full_disk.so")).unwrap();
    let mut command = all_of(&sandbox, 2);
    command.current_dir(sandbox.path("")).env("LD_PRELOAD", "./full_disk.so dist/lib/libcuda.so.1");
    assert_goes_without(&mut command, "No space left");
    assert_eq!(fs::read_dir(sandbox.cache_dir().join("kernels")).unwrap().count(), 0);
}

#[test]
fn a_limit_on_file_sizes_raises_no_signal() {
    let sandbox = Sandbox::new();
    // The soft limit alone, which the worker lifts for itself.
    let limited = ["sh", "-c", "ulimit -S -f 1; exec \"$@\"", "sh"];
    let mut program = under(&limited, &all_of(&sandbox, 2));
    // The tests' own log is past the limit.
    assert_goes_without(program.env_remove(test_support::decode_log::VARIABLE), "file too large");
}

#[test]
fn no_folder_for_temporary_files_is_needed() {
    Outcome::of(all_of(&Sandbox::new(), 1).env("TMPDIR", "/dev/null/nowhere")).assert_passed();
}

#[test]
fn a_read_only_cache_still_serves() {
    let sandbox = Sandbox::new();
    Outcome::of(&mut all_of(&sandbox, 1)).assert_passed();
    let set_mode = |mode| {
        fs::set_permissions(sandbox.cache_dir().join("kernels"), fs::Permissions::from_mode(mode))
    };
    set_mode(0o500).unwrap();
    let bound_by_modes: &[&str] = match rustix::process::geteuid().is_root() {
        true => &["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"],
        false => &["env"],
    };
    let outcome = Outcome::of(&mut under(bound_by_modes, &all_of(&sandbox, 2)));
    set_mode(0o700).unwrap();
    assert_eq!(compiled(&outcome), ["k1"]);
    assert!(
        matches!(warnings(&outcome)[..], [it] if it.contains("Permission denied")),
        "{outcome}"
    );
}

#[test]
fn an_impossible_folder_is_named() {
    let sandbox = Sandbox::new();
    let mut command = all_of(&sandbox, 2);
    assert_goes_without(command.env("CUPROUS_CACHE_DIR", sandbox.write("a file", "")), "a file");
}

#[test]
fn a_folder_that_is_deleted_in_mid_run_is_made_again() {
    let sandbox = Sandbox::new();
    let program = paused(all_of(&sandbox, 2).env("CUPROUS_JOBS", "1"));
    fs::remove_dir_all(sandbox.cache_dir()).unwrap();
    let outcome = Outcome::from(program.wait_with_output().unwrap());
    assert!(warnings(outcome.assert_passed()).is_empty(), "{outcome}");
    assert_eq!(entries(&sandbox.cache_dir()).len(), 1);
}

/// With no `HOME` at all the account's own is used, which a test must not write to.
#[test]
fn a_home_that_is_no_place_costs_a_warning() {
    let sandbox = Sandbox::new();
    let mut command = all_of(&sandbox, 2);
    command.env_remove("CUPROUS_CACHE_DIR").env_remove("XDG_CACHE_HOME").env("HOME", "nowhere");
    assert_goes_without(&mut command, "set CUPROUS_CACHE_DIR or HOME");
}

#[test]
fn an_empty_environment_will_do() {
    let sandbox = Sandbox::new();
    let mut command = all_of(&sandbox, 1);
    command.env_clear().env("CUPROUS_CACHE_DIR", sandbox.cache_dir()).env("CUPROUS_DEVICE", "soft");
    Outcome::of(command.env("LD_PRELOAD", sandbox.path("dist/lib/libcuda.so.1"))).assert_passed();
    assert_eq!(entries(&sandbox.cache_dir()).len(), 1);
}
