//! The calls that work before `cuInit`: start-up, versions, error texts and look-ups.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::ptr;

use super::{cudart, look_up};
use crate::code::Code;
use crate::driver::{self, Driver};
use crate::edge::{Anytime, In, Out, Text, entry_points};
use crate::error::{Result, require};

const LEGACY_STREAM: u64 = 1;
const PER_THREAD_DEFAULT_STREAM: u64 = 2;

entry_points!(
    #[export(cuInit, 2000)]
    fn init(_: Anytime, flags: c_uint) -> Result {
        require(flags == 0)?;
        Driver::start()
    }

    #[export(cuDriverGetVersion, 2020)]
    fn version(_: Anytime, version: Out<c_int>) -> Result {
        version.set(driver::VERSION)
    }

    #[export(cuGetErrorName, 6000)]
    fn error_name(_: Anytime, code: Code, name: Out<*const c_char>) -> Result {
        set_known(name, code.texts().map(|(name, _)| name))
    }

    #[export(cuGetErrorString, 6000)]
    fn error_string(_: Anytime, code: Code, text: Out<*const c_char>) -> Result {
        set_known(text, code.texts().map(|(_, description)| description))
    }

    #[export(cuGetExportTable, 3000)]
    fn export_table(_: Anytime, table: Out<*const ()>, id: In<[u8; 16]>) -> Result {
        let found = cudart::table(id.get()?);
        table.set(found.unwrap_or(ptr::null()))?;
        require(found.is_some())
    }

    #[export(cuGetProcAddress, 11030)]
    fn proc_address(
        _: Anytime,
        name: Text,
        function: Out<*const ()>,
        version: c_int,
        flags: u64,
    ) -> Result {
        resolve(name, function, version, flags).map(drop)
    }

    #[export(cuGetProcAddress_v2, 12000)]
    fn proc_address_and_status(
        _: Anytime,
        name: Text,
        function: Out<*const ()>,
        version: c_int,
        flags: u64,
        status: Out<c_int>,
    ) -> Result {
        status.offer(resolve(name, function, version, flags)?);
        Ok(())
    }
);

fn set_known(place: Out<*const c_char>, text: Option<&'static CStr>) -> Result {
    place.set(text.map_or(ptr::null(), CStr::as_ptr))?;
    require(text.is_some())
}

/// A missing function is a null pointer and a status, not an error.
fn resolve(name: Text, function: Out<*const ()>, version: c_int, flags: u64) -> Result<c_int> {
    require(version <= driver::VERSION)?;
    require(matches!(flags, 0 | LEGACY_STREAM | PER_THREAD_DEFAULT_STREAM))?;
    let found = look_up(name.bytes()?, version);
    function.set(found.map_or(ptr::null(), |entry| {
        entry.per_thread.filter(|_| flags == PER_THREAD_DEFAULT_STREAM).unwrap_or(entry.function)
    }))?;
    Ok(found.map_or_else(|missing| missing as c_int, |_| 0))
}
