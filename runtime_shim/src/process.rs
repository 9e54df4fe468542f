//! The library's place in the process: where it was loaded from, and whether `exit` is under way.

use std::ffi::{CStr, OsStr};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io};

use crate::code::Code;
use crate::error::{Error, Result};

static LIBRARY: LazyLock<io::Result<PathBuf>> = LazyLock::new(find_library);

/// `LD_PRELOAD` may hold a relative path, so it is resolved before the program can change folder.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = {
    extern "C" fn at_load() {
        LazyLock::force(&LIBRARY);
    }
    at_load
};

static EXITING: AtomicBool = AtomicBool::new(false);

/// The folder that really holds this library, whatever links lead to it.
pub fn lib_dir() -> Result<&'static Path> {
    let library = LIBRARY.as_ref().map_err(|error| {
        Error::new(Code::OPERATING_SYSTEM, format_args!("cannot find cuprous's own files: {error}"))
    })?;
    Ok(library.parent().unwrap_or(library))
}

fn find_library() -> io::Result<PathBuf> {
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: on success `dladdr` fills `info`, whose name is a C string that outlives the library.
    let name = unsafe {
        if libc::dladdr((&raw const EXITING).cast(), info.as_mut_ptr()) == 0 {
            return Err(io::ErrorKind::NotFound.into());
        }
        CStr::from_ptr(info.assume_init().dli_fname)
    };
    fs::canonicalize(OsStr::from_bytes(name.to_bytes()))
}

/// To be called once HIP is open. Exit handlers run in reverse order, so this one runs just before
/// HIP destroys itself. The CUDA runtime's run later still, and call the driver.
pub fn watch_for_exit() {
    extern "C" fn at_exit() {
        EXITING.store(true, Ordering::Relaxed);
    }
    // SAFETY: the library is never unloaded.
    unsafe { libc::atexit(at_exit) };
}

pub fn is_exiting() -> bool {
    EXITING.load(Ordering::Relaxed)
}
