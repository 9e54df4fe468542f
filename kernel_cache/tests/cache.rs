//! The cache gives back what was stored, or nothing.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use bytesize::ByteSize;
use kernel_abi::{AddressTable, CompiledKernel, Signature, Slot};
use kernel_cache::{BuildId, Cache, Key, Usage};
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
fn a_pipe_in_an_entrys_place_is_no_entry() {
    let (_temp, cache, entry) = filled();
    fs::remove_file(&entry).unwrap();
    assert!(Command::new("mkfifo").arg(&entry).status().unwrap().success());
    assert_eq!(cache.load(&key("k")).unwrap(), None);
    cache.store(&key("k"), &kernel()).unwrap();
    assert_eq!(cache.load(&key("k")).unwrap(), Some(kernel()));
}

/// Which of the kernels named `0` to `count` are there. Asking is no use of them.
fn present(cache: &Cache, count: usize) -> Vec<usize> {
    (0..count).filter(|number| cache.has(&key(&number.to_string()))).collect()
}

fn store(cache: &Cache, numbers: std::ops::Range<usize>) {
    numbers.for_each(|number| cache.store(&key(&number.to_string()), &kernel()).unwrap());
}

#[test]
fn the_least_recently_used_go_when_the_cache_is_over_its_limit() {
    let temp = TempDir::new().unwrap();
    let cache = Cache::at(temp.path().into()).with_limit(ByteSize::kib(40));
    store(&cache, 0..10);
    assert_eq!(cache.usage().unwrap(), Usage { kernels: 10, bytes: 40 << 10 });

    cache.load(&key("0")).unwrap().unwrap();
    cache.load(&key("2")).unwrap().unwrap();
    store(&cache, 10..11);
    assert_eq!(present(&cache, 11), [0, 2, 4, 5, 6, 7, 8, 9, 10]);
}

#[test]
fn the_limit_holds_whatever_became_of_the_ledger() {
    for ledger in [None, Some(&b"torn"[..]), Some(&[0xff; 16])] {
        let temp = TempDir::new().unwrap();
        let cache = Cache::at(temp.path().into());
        store(&cache, 0..20);
        let path = temp.path().join("kernels/.cuprous-ledger");
        fs::remove_file(&path).unwrap();
        ledger.inspect(|bytes| fs::write(&path, bytes).unwrap());

        store(&cache.clone().with_limit(ByteSize::kib(16)), 20..21);
        assert_eq!(present(&cache, 21), [18, 19, 20], "{ledger:?}");
    }
}

#[test]
fn neither_evicting_nor_clearing_touches_the_users_own_files() {
    let (_temp, cache, entry) = filled();
    let own = [entry.with_file_name("add.cu"), cache.dir().join("notes")];
    own.iter().for_each(|path| fs::write(path, [0; 9000]).unwrap());
    let evidence = cache.keep_evidence("ret;").unwrap();

    assert_eq!(cache.clear().unwrap(), Usage { kernels: 1, bytes: 8 << 10 });
    assert!(!entry.exists() && !evidence.exists());
    store(&cache.clone().with_limit(ByteSize::b(0)), 0..1);
    assert_eq!(cache.usage().unwrap(), Usage { kernels: 0, bytes: 0 });
    assert!(own.iter().all(|path| path.exists()));
}

#[test]
fn a_link_in_an_entrys_place_is_a_miss() {
    let (temp, cache, entry) = filled();
    let elsewhere = temp.path().join("elsewhere");
    fs::rename(&entry, &elsewhere).unwrap();
    std::os::unix::fs::symlink(elsewhere, entry).unwrap();
    assert_eq!(cache.load(&key("a")).unwrap(), None);
}

#[test]
fn a_kernel_has_one_claim_at_a_time() {
    let (_temp, cache, _) = filled();
    let claim = cache.try_claim(&key("a")).unwrap().unwrap();
    assert!(cache.try_claim(&key("a")).unwrap().is_none());
    assert!(cache.try_claim(&key("b")).unwrap().is_some());
    drop(claim);
    assert!(cache.try_claim(&key("a")).unwrap().is_some());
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
