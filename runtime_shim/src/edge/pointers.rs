//! The pointers that C passes to an entry point.
//!
//! Rust code makes none but null ones, and those that it gives out: the rest arrive as arguments.
//! So their methods may rely on what `cuda.h` asks of the caller, which is that a pointer is null or valid for its purpose
//! until the call returns.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fmt, ptr, slice};

use crate::code::Code;
use crate::error::{Result, require};

/// A pointer to a value or to an array that the call reads.
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T> In<T> {
    pub const NULL: Self = Self(ptr::null());

    /// For a field of a structure that the program gets, and that the driver does not read.
    pub fn given_out<U>(data: *const U) -> Self {
        Self(data.cast())
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn get(self) -> Result<T>
    where
        T: Copy,
    {
        self.at(0)
    }

    /// One element of an array that the API says is long enough.
    pub fn at(self, index: usize) -> Result<T>
    where
        T: Copy,
    {
        require(!self.is_null())?;
        // SAFETY: see the module.
        Ok(unsafe { self.0.add(index).read_unaligned() })
    }

    /// An array whose length the API gives.
    pub fn slice(&self, length: usize) -> Result<&[T]> {
        if length == 0 {
            return Ok(&[]);
        }
        require(!self.is_null() && self.0.is_aligned())?;
        // SAFETY: see the module.
        Ok(unsafe { slice::from_raw_parts(self.0, length) })
    }

    /// For a `void *` whose type another argument decides.
    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }
}

/// A pointer to a value or to an array that the call writes.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub const NULL: Self = Self(ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn set(self, value: T) -> Result {
        self.set_with(|| Ok(value))
    }

    /// Makes the value only if there is a place for it.
    pub fn set_with(self, make: impl FnOnce() -> Result<T>) -> Result {
        require(!self.0.is_null())?;
        self.offer(make()?);
        Ok(())
    }

    /// For a result that the caller may decline by passing null.
    pub fn offer(self, value: T) {
        if !self.0.is_null() {
            // SAFETY: see the module.
            unsafe { self.0.write_unaligned(value) }
        }
    }

    /// One element of an array that the API says is long enough.
    pub fn at(self, index: usize) -> Self {
        Self(if self.0.is_null() { self.0 } else { self.0.wrapping_add(index) })
    }

    /// For a `void *` whose type another argument decides.
    pub fn cast<U>(self) -> Out<U> {
        Out(self.0.cast())
    }

    /// For an argument that the call both reads and writes.
    pub fn input(self) -> In<T> {
        In(self.0)
    }
}

impl Out<c_char> {
    /// For a log that the API has the caller keep for as long as some object lives.
    pub fn keep(self, capacity: usize) -> KeptLog {
        KeptLog { buffer: self, capacity }
    }

    /// Writes as much of `text` as fits `capacity` bytes with a NUL, and returns how much that is.
    pub fn set_text(self, capacity: usize, text: &str) -> Result<usize> {
        require(!self.0.is_null() && capacity > 0)?;
        let length = text.floor_char_boundary(capacity - 1);
        // SAFETY: the caller's buffer has `capacity` bytes.
        unsafe { ptr::copy_nonoverlapping(text.as_ptr(), self.0.cast(), length) };
        self.at(length).set(0)?;
        Ok(length)
    }
}

pub struct KeptLog {
    buffer: Out<c_char>,
    capacity: usize,
}

// SAFETY: the caller keeps the buffer for the driver, whichever of its threads makes the next call.
unsafe impl Send for KeptLog {}

impl KeptLog {
    /// A null or empty buffer just gets nothing.
    pub fn write(&mut self, text: &str) {
        let _ = self.buffer.set_text(self.capacity, text);
    }
}

/// A C string.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn bytes(&self) -> Result<&[u8]> {
        require(!self.0.is_null())?;
        // SAFETY: see the module.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn path(&self) -> Result<&Path> {
        Ok(Path::new(OsStr::from_bytes(self.bytes()?)))
    }

    /// The name of something to look up. What is not UTF-8 names nothing.
    pub fn name(&self) -> Result<&str> {
        Ok(str::from_utf8(self.bytes()?).map_err(|_| Code::NOT_FOUND)?)
    }
}

/// PTX text, a fat binary, its wrapper or a cubin.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Image(*const c_void);

impl Image {
    /// One image, or the inputs of a device link.
    pub fn parts(&self) -> Result<Vec<&[u8]>> {
        require(!self.0.is_null())?;
        // SAFETY: see the module.
        Ok(unsafe { fatbin::images_at(self.0) }?)
    }
}

/// A pointer that the driver only hands back to the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct UserData(usize);

/// Deriving these would ask the same of `T`.
macro_rules! like_a_pointer {
    ($($type:ident),*) => {$(
        impl<T> Copy for $type<T> {}

        impl<T> Clone for $type<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> fmt::Debug for $type<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

like_a_pointer!(In, Out);

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bytes().ok().map(String::from_utf8_lossy).unwrap_or_default().fmt(f)
    }
}
