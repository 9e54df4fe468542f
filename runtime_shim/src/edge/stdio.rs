//! The application's own C streams, so that a kernel's output keeps its place among the host's.

use std::ffi::{CString, c_char, c_int};

use kernel_abi::output::{FLOATS, INTEGERS, OPTIONS};

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    static stderr: *mut libc::FILE;
    fn asprintf(text: *mut *mut c_char, format: *const c_char, ...) -> c_int;
}

pub fn write_output(text: &[u8]) {
    // SAFETY: the stream is the C library's, and the text has the length given.
    unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) };
}

pub fn write_error(text: &[u8]) {
    // SAFETY: as above.
    unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stderr) };
}

pub fn flush_output() {
    // SAFETY: the stream is the C library's.
    unsafe { libc::fflush(stdout) };
}

pub enum Argument {
    Int(u32),
    Long(u64),
    Float(f64),
    String(Vec<u8>),
}

/// Formats one conversion such as `%-8.3f`, if it takes exactly this argument and C accepts it.
pub fn convert(specification: &str, argument: Argument) -> Option<Vec<u8>> {
    let is_option = |c| c != '*' && OPTIONS.contains(c);
    let kind = specification.strip_prefix('%')?.trim_start_matches(is_option);
    let is_one_of = |kind: &str, set: &str| kind.len() == 1 && set.contains(kind);
    let fits = match argument {
        Argument::Int(_) => kind == "c" || is_one_of(kind, INTEGERS),
        Argument::Long(_) => {
            kind == "p" || kind.strip_prefix("ll").is_some_and(|k| is_one_of(k, INTEGERS))
        }
        Argument::Float(_) => is_one_of(kind, FLOATS),
        Argument::String(_) => kind == "s",
    };
    let format = CString::new(specification).ok().filter(|_| fits)?;
    let mut text: *mut c_char = std::ptr::null_mut();
    // SAFETY: the format takes one argument, of the type given. On success `text` is an allocation
    // of `length` bytes, which is copied and then freed.
    unsafe {
        let length = match argument {
            Argument::Int(value) => asprintf(&mut text, format.as_ptr(), value),
            Argument::Long(value) => asprintf(&mut text, format.as_ptr(), value),
            Argument::Float(value) => asprintf(&mut text, format.as_ptr(), value),
            Argument::String(value) => {
                asprintf(&mut text, format.as_ptr(), CString::new(value).ok()?.as_ptr())
            }
        };
        let bytes = std::slice::from_raw_parts(text.cast(), usize::try_from(length).ok()?).to_vec();
        libc::free(text.cast());
        Some(bytes)
    }
}
