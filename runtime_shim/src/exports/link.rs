//! Linking at run time. The result is PTX text, which the load functions take as they take a cubin.

use std::ffi::{c_int, c_uint, c_void};

use super::jit::JitOptions;
use crate::code::Code;
use crate::driver::{Handle, Linker};
use crate::edge::{Current, In, Out, Started, Text, entry_points};
use crate::error::{Error, Result, require};

entry_points!(
    #[export(cuLinkCreate, 5050)]
    #[export(cuLinkCreate_v2, 6050)]
    fn create(
        _: Current,
        count: c_uint,
        options: In<c_int>,
        values: Out<usize>,
        linker: Out<Handle>,
    ) -> Result {
        linker.set_with(|| Ok(Linker::create(JitOptions { options, values, count }.for_linker()?)))
    }

    #[export(cuLinkAddData, 5050)]
    #[export(cuLinkAddData_v2, 6050)]
    fn add(
        _: Started,
        linker: Handle,
        kind: c_int,
        data: In<c_void>,
        size: usize,
        name: Text,
        count: c_uint,
        options: In<c_int>,
        values: Out<usize>,
    ) -> Result {
        let linker = Linker::find(linker)?;
        JitOptions { options, values, count }.check()?;
        require(size > 0).and(check_kind(kind))?;
        let name = name.bytes().map_or("<PTX>".into(), String::from_utf8_lossy);
        linker.add(&name, data.cast().slice(size)?)
    }

    #[export(cuLinkAddFile, 5050)]
    #[export(cuLinkAddFile_v2, 6050)]
    fn add_file(
        _: Started,
        linker: Handle,
        kind: c_int,
        path: Text,
        count: c_uint,
        options: In<c_int>,
        values: Out<usize>,
    ) -> Result {
        let linker = Linker::find(linker)?;
        JitOptions { options, values, count }.check()?;
        check_kind(kind)?;
        linker.add_file(path.path()?)
    }

    #[export(cuLinkComplete, 5050)]
    fn complete(_: Started, linker: Handle, image: Out<*const u8>, size: Out<usize>) -> Result {
        let linker = Linker::find(linker)?;
        image.set_with(|| {
            let (start, bytes) = linker.complete()?;
            size.offer(bytes);
            Ok(start)
        })
    }

    #[export(cuLinkDestroy, 5050)]
    fn destroy(_: Started, linker: Handle) -> Result {
        Linker::destroy(linker)
    }
);

/// `CUjitInputType`. An input's first bytes say which of the first five it is.
fn check_kind(kind: c_int) -> Result {
    const NVVM: c_int = 5;
    match kind {
        0..NVVM => Ok(()),
        NVVM => Err(Error::unsupported("linking NVVM IR")),
        _ => Err(Code::INVALID_VALUE.into()),
    }
}
