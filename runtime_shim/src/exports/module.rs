//! Modules, which belong to the context that loads them.

use std::ffi::{c_int, c_uint};

use super::jit::JitOptions;
use super::library::{list_kernels, set_variable};
use crate::driver::{Handle, Library, Module};
use crate::edge::{Current, Image, In, Out, Started, Text, entry_points};
use crate::error::Result;
use crate::hip::Address;

entry_points!(
    /// The CUDA runtime then loads a fat binary only when it needs something in it.
    #[export(cuModuleGetLoadingMode, 11070)]
    fn loading_mode(_: Started, mode: Out<c_int>) -> Result {
        const LAZY: c_int = 2;
        mode.set(LAZY)
    }

    #[export(cuModuleLoad, 2000)]
    fn load_file(context: Current, module: Out<Handle>, path: Text) -> Result {
        module.set_with(|| Ok(Module::owning(Library::load_file(path.path()?)?, context)))
    }

    #[export(cuModuleLoadData, 2000)]
    #[export(cuModuleLoadFatBinary, 2000)]
    fn load(context: Current, module: Out<Handle>, image: Image) -> Result {
        module.set_with(|| Ok(Module::owning(Library::load(&image.parts()?)?, context)))
    }

    #[export(cuModuleLoadDataEx, 2010)]
    fn load_with_options(
        context: Current,
        module: Out<Handle>,
        image: Image,
        count: c_uint,
        options: In<c_int>,
        values: Out<usize>,
    ) -> Result {
        let load =
            || JitOptions { options, values, count }.apply(|| Library::load(&image.parts()?));
        module.set_with(|| Ok(Module::owning(load()?, context)))
    }

    #[export(cuModuleUnload, 2000)]
    fn unload(_: Started, module: Handle) -> Result {
        Module::find(module)?.unload()
    }

    /// This is the kernel's first use, as it is under NVIDIA's lazy loading.
    #[export(cuModuleGetFunction, 2000)]
    fn function(_: Started, function: Out<Handle>, module: Handle, name: Text) -> Result {
        function.set_with(|| {
            let module = Module::find(module)?;
            let function = module.function(module.library.kernel(name.name()?)?);
            function.load().map(|_| function.handle)
        })
    }

    #[export(cuModuleGetFunctionCount, 12040)]
    fn function_count(_: Started, count: Out<c_uint>, module: Handle) -> Result {
        count.set(Module::find(module)?.library.kernel_names().count() as c_uint)
    }

    #[export(cuModuleEnumerateFunctions, 12040)]
    fn functions(_: Started, functions: Out<Handle>, capacity: c_uint, module: Handle) -> Result {
        let module = Module::find(module)?;
        list_kernels(&module.library, functions, capacity, |kernel| module.function(kernel).handle)
    }

    #[export(cuModuleGetGlobal_v2, 3020)]
    fn variable(
        _: Started,
        start: Out<Address>,
        size: Out<usize>,
        module: Handle,
        name: Text,
    ) -> Result {
        set_variable(start, size, Module::find(module)?.variable(name.name()?)?)
    }
);
