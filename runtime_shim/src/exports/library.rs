//! Libraries, which every context can use.

use std::ffi::{c_int, c_uint, c_void};
use std::sync::Arc;

use super::jit::JitOptions;
use crate::code::Code;
use crate::driver::{Handle, Kernel, Library, current};
use crate::edge::{Current, Image, In, Out, Started, Text, entry_points};
use crate::error::{Error, Result, require};
use crate::hip::Address;

entry_points!(
    #[export(cuLibraryLoadData, 12000)]
    fn load(
        _: Started,
        library: Out<Handle>,
        image: Image,
        options: In<c_int>,
        values: Out<usize>,
        count: c_uint,
        library_options: In<c_int>,
        _library_values: In<c_void>,
        library_count: c_uint,
    ) -> Result {
        check_options(library_options, library_count)?;
        let load = || Library::load(&image.parts()?);
        library.set_with(|| Ok(JitOptions { options, values, count }.apply(load)?.handle))
    }

    #[export(cuLibraryLoadFromFile, 12000)]
    fn load_file(
        _: Started,
        library: Out<Handle>,
        path: Text,
        options: In<c_int>,
        values: Out<usize>,
        count: c_uint,
        library_options: In<c_int>,
        _library_values: In<c_void>,
        library_count: c_uint,
    ) -> Result {
        check_options(library_options, library_count)?;
        let load = || Library::load_file(path.path()?);
        library.set_with(|| Ok(JitOptions { options, values, count }.apply(load)?.handle))
    }

    #[export(cuLibraryUnload, 12000)]
    fn unload(_: Started, library: Handle) -> Result {
        Library::find(library)?.unload()
    }

    #[export(cuLibraryGetKernel, 12000)]
    fn kernel(_: Started, kernel: Out<Handle>, library: Handle, name: Text) -> Result {
        kernel.set_with(|| Ok(Library::find(library)?.kernel(name.name()?)?.handle))
    }

    #[export(cuLibraryGetKernelCount, 12040)]
    fn kernel_count(_: Started, count: Out<c_uint>, library: Handle) -> Result {
        count.set(Library::find(library)?.kernel_names().count() as c_uint)
    }

    #[export(cuLibraryEnumerateKernels, 12040)]
    fn kernels(_: Started, kernels: Out<Handle>, capacity: c_uint, library: Handle) -> Result {
        list_kernels(&Library::find(library)?, kernels, capacity, |kernel| kernel.handle)
    }

    #[export(cuLibraryGetModule, 12000)]
    fn module(context: Current, module: Out<Handle>, library: Handle) -> Result {
        module.set_with(|| Ok(Library::find(library)?.module(&context).handle))
    }

    #[export(cuLibraryGetGlobal, 12000)]
    fn variable(
        context: Current,
        start: Out<Address>,
        size: Out<usize>,
        library: Handle,
        name: Text,
    ) -> Result {
        set_variable(start, size, Library::find(library)?.variable(name.name()?, &context)?)
    }

    /// The CUDA runtime calls this before any context is current.
    #[export(cuLibraryGetManaged, 12000)]
    fn managed_variable(
        driver: Started,
        start: Out<Address>,
        size: Out<usize>,
        library: Handle,
        name: Text,
    ) -> Result {
        let (library, name) = (Library::find(library)?, name.name()?);
        if !library.is_managed(name)? {
            return Err(Code::NOT_FOUND.into());
        }
        let context = current::context().unwrap_or_else(|_| driver.devices[0].primary.clone());
        set_variable(start, size, library.variable(name, &context)?)
    }
);

/// The PTX is always copied, so the promise that the image stays in place changes nothing.
fn check_options(options: In<c_int>, count: c_uint) -> Result {
    const HOST_FUNCTION_AND_DATA_TABLE: c_int = 0;
    const BINARY_IS_PRESERVED: c_int = 1;
    options.slice(count as usize)?.iter().try_for_each(|option| match *option {
        HOST_FUNCTION_AND_DATA_TABLE => Err(Error::unsupported("unified function pointers")),
        other => require(other == BINARY_IS_PRESERVED),
    })
}

pub(super) fn list_kernels(
    library: &Arc<Library>,
    handles: Out<Handle>,
    capacity: c_uint,
    handle: impl Fn(Arc<Kernel>) -> Handle,
) -> Result {
    let mut names = library.kernel_names().take(capacity as usize).enumerate();
    names.try_for_each(|(index, name)| handles.at(index).set(handle(library.kernel(name)?)))
}

/// The caller may decline one of the two results.
pub(super) fn set_variable(
    start: Out<Address>,
    size: Out<usize>,
    found: (Address, usize),
) -> Result {
    let (took_start, took_size) = (start.set(found.0), size.set(found.1));
    took_start.or(took_size)
}
