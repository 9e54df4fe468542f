//! The cache gives back what was stored, or nothing.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use kernel_abi::{AddressTable, CompiledKernel, Signature, Slot};
use kernel_cache::{BuildId, Cache, Key};
use tempfile::TempDir;

fn key(kernel: &str) -> Key {
    let build = BuildId::of(Path::new("/bin/sh")).unwrap().unwrap();
    Key::new(&build, "gfx1100", kernel, ["ret;"])
}

fn kernel() -> CompiledKernel {
    CompiledKernel {
        code_object: vec![0x7f, 0x80, 0xff, 0],
        signature: Signature::default(),
        shared_bytes: 64,
        local_bytes: 8,
        has_dynamic_stack: false,
        address_table: Some(AddressTable { file_offset: 3, slots: vec![Slot::Status] }),
    }
}

/// A cache that holds the kernel `k`, and that entry's file.
fn filled() -> (TempDir, Cache, PathBuf) {
    let temp = TempDir::new().unwrap();
    let cache = Cache::at(temp.path().join("new/cache"));
    cache.store(&key("k"), &kernel()).unwrap();
    let entry = cache.dir().join("kernels").join(key("k").to_string());
    (temp, cache, entry)
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_stored_kernel_comes_back_under_its_own_key_only() {
    let (_temp, cache, entry) = filled();
    assert_eq!(cache.load(&key("k")).unwrap(), Some(kernel()));
    assert_eq!(cache.load(&key("other")).unwrap(), None);

    fs::rename(&entry, entry.with_file_name(key("other").to_string())).unwrap();
    assert_eq!(cache.load(&key("other")).unwrap(), None);
}

#[test]
fn a_damaged_entry_is_absent_until_it_is_stored_again() {
    let (_temp, cache, entry) = filled();
    let good = fs::read(&entry).unwrap();
    for position in 0..good.len() {
        let mut altered = good.clone();
        altered[position] ^= 1;
        for damaged in [&altered, &good[..position]] {
            fs::write(&entry, damaged).unwrap();
            assert_eq!(cache.load(&key("k")).unwrap(), None, "at byte {position}");
        }
    }
    cache.store(&key("k"), &kernel()).unwrap();
    assert_eq!(cache.load(&key("k")).unwrap(), Some(kernel()));
}

#[test]
fn the_cache_is_private() {
    let (_temp, cache, entry) = filled();
    assert_eq!((mode(cache.dir()), mode(&entry)), (0o700, 0o600));

    fs::set_permissions(&entry, Permissions::from_mode(0o660)).unwrap();
    assert_eq!(cache.load(&key("k")).unwrap(), None);
}

#[test]
fn a_deleted_folder_is_made_again() {
    let (_temp, cache, _) = filled();
    fs::remove_dir_all(cache.dir()).unwrap();
    assert_eq!(cache.load(&key("k")).unwrap(), None);
    cache.store(&key("k"), &kernel()).unwrap();
    assert_eq!(cache.load(&key("k")).unwrap(), Some(kernel()));
}

#[test]
fn an_impossible_folder_is_an_error_that_names_it() {
    let cache = Cache::at("/dev/null/cache".into());
    let errors = [
        cache.load(&key("k")).unwrap_err(),
        cache.store(&key("k"), &kernel()).unwrap_err(),
        cache.check_writable().unwrap_err(),
    ];
    for error in errors {
        assert!(error.to_string().contains("/dev/null/cache: Not a directory"), "{error}");
    }
}

#[test]
fn the_build_id_is_the_one_that_the_linker_wrote() {
    let temp = TempDir::new().unwrap();
    let source = temp.path().join("main.c");
    fs::write(&source, "int main(void) { return 0; }").unwrap();
    let link = |id: &str, extra: &str| {
        let program = temp.path().join("program");
        let mut cc = Command::new("cc");
        cc.arg(&source).args([&format!("-Wl,--build-id={id}"), extra, "-o"]).arg(&program);
        assert!(cc.status().unwrap().success());
        BuildId::of(&program).unwrap()
    };
    let first = link("0x0102", "-O0").unwrap();
    assert_eq!(link("0x0102", "-s"), Some(first.clone()));
    assert_ne!(link("0x0103", "-O0").unwrap(), first);
    assert_eq!(link("none", "-O0"), None);
    assert_eq!(BuildId::of(&source).unwrap(), None);
}
