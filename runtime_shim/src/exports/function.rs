//! Questions about functions and kernels: attributes, parameters and occupancy.

use std::ffi::{c_char, c_int, c_uint};

use kernel_abi::Parameter;

use super::context::check_cache_preference;
use crate::code::Code;
use crate::driver::{Function, Handle, Kernel, Translation};
use crate::edge::{Current, Out, Started, entry_points};
use crate::error::{Result, require};

/// Gives the dynamic shared memory that a block of this size needs.
type SharedBytesOfBlock = extern "C" fn(c_int) -> usize;

entry_points!(
    #[export(cuFuncGetAttribute, 2020)]
    fn attribute(_: Started, value: Out<c_int>, attribute: c_int, function: Handle) -> Result {
        value.set_with(|| Function::find(function)?.attribute(attribute))
    }

    #[export(cuFuncSetAttribute, 9000)]
    fn set_attribute(_: Started, function: Handle, attribute: c_int, value: c_int) -> Result {
        Function::find(function)?.set_attribute(attribute, value)
    }

    #[export(cuFuncSetCacheConfig, 3000)]
    fn set_cache_preference(_: Started, function: Handle, preference: c_int) -> Result {
        Function::find(function)?;
        check_cache_preference(preference)
    }

    #[export(cuFuncSetSharedMemConfig, 4020)]
    fn set_bank_size(_: Started, function: Handle, size: c_int) -> Result {
        super::context::set_bank_size(Function::find(function)?.module.context.clone(), size)
    }

    #[export(cuFuncGetModule, 11000)]
    fn module(_: Started, module: Out<Handle>, function: Handle) -> Result {
        module.set(Function::find(function)?.module.handle)
    }

    #[export(cuFuncGetName, 12030)]
    fn name(_: Started, name: Out<*const c_char>, function: Handle) -> Result {
        name.set(Function::find(function)?.kernel.name.as_ptr())
    }

    #[export(cuFuncGetParamCount, 13020)]
    fn parameter_count(_: Started, function: Handle, count: Out<usize>) -> Result {
        count.set(parameters(Function::find(function)?.translation()?).len())
    }

    #[export(cuFuncGetParamInfo, 12040)]
    fn parameter(
        _: Started,
        function: Handle,
        index: usize,
        offset: Out<usize>,
        size: Out<usize>,
    ) -> Result {
        describe_parameter(Function::find(function)?.translation()?, index, offset, size)
    }

    #[export(cuFuncIsLoaded, 12040)]
    fn is_loaded(_: Started, state: Out<c_int>, function: Handle) -> Result {
        state.set(Function::find(function)?.is_loaded().into())
    }

    #[export(cuFuncLoad, 12040)]
    fn load(_: Started, function: Handle) -> Result {
        Function::find(function)?.load().map(drop)
    }

    #[export(cuKernelGetFunction, 12000)]
    fn kernel_function(context: Current, function: Out<Handle>, kernel: Handle) -> Result {
        function.set_with(|| {
            let function = Function::of(Kernel::find(kernel)?, &context);
            function.load().map(|_| function.handle)
        })
    }

    #[export(cuKernelGetLibrary, 12050)]
    fn kernel_library(_: Started, library: Out<Handle>, kernel: Handle) -> Result {
        library.set(Kernel::find(kernel)?.library.handle)
    }

    #[export(cuKernelGetName, 12030)]
    fn kernel_name(_: Started, name: Out<*const c_char>, kernel: Handle) -> Result {
        name.set(Kernel::find(kernel)?.name.as_ptr())
    }

    #[export(cuKernelGetAttribute, 12000)]
    fn kernel_attribute(
        driver: Started,
        value: Out<c_int>,
        attribute: c_int,
        kernel: Handle,
        device: c_int,
    ) -> Result {
        let kernel = Kernel::find(kernel)?;
        let translation = kernel.translation(driver.device(device)?.gpu)?;
        let preferences = *translation.preferences.lock();
        value.set(translation.attribute(attribute, preferences)?)
    }

    #[export(cuKernelSetAttribute, 12000)]
    fn set_kernel_attribute(
        driver: Started,
        attribute: c_int,
        value: c_int,
        kernel: Handle,
        device: c_int,
    ) -> Result {
        let kernel = Kernel::find(kernel)?;
        let translation = kernel.translation(driver.device(device)?.gpu)?;
        translation.set_attribute(attribute, value, &mut translation.preferences.lock())
    }

    #[export(cuKernelSetCacheConfig, 12000)]
    fn set_kernel_cache_preference(
        driver: Started,
        kernel: Handle,
        preference: c_int,
        device: c_int,
    ) -> Result {
        Kernel::find(kernel)?;
        driver.device(device)?;
        check_cache_preference(preference)
    }

    /// A kernel's parameters are the same on every device.
    #[export(cuKernelGetParamCount, 13020)]
    fn kernel_parameter_count(driver: Started, kernel: Handle, count: Out<usize>) -> Result {
        count.set(parameters(Kernel::find(kernel)?.translation(driver.devices[0].gpu)?).len())
    }

    #[export(cuKernelGetParamInfo, 12040)]
    fn kernel_parameter(
        driver: Started,
        kernel: Handle,
        index: usize,
        offset: Out<usize>,
        size: Out<usize>,
    ) -> Result {
        let kernel = Kernel::find(kernel)?;
        describe_parameter(kernel.translation(driver.devices[0].gpu)?, index, offset, size)
    }

    #[export(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050)]
    fn resident_blocks(
        _: Started,
        blocks: Out<c_int>,
        function: Handle,
        threads: c_int,
        shared_bytes: usize,
    ) -> Result {
        blocks.set_with(|| Function::find(function)?.resident_blocks(threads, shared_bytes))
    }

    #[export(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, 7000)]
    fn resident_blocks_with_flags(
        driver: Started,
        blocks: Out<c_int>,
        function: Handle,
        threads: c_int,
        shared_bytes: usize,
        flags: c_uint,
    ) -> Result {
        check_occupancy_flags(flags)?;
        resident_blocks(driver, blocks, function, threads, shared_bytes)
    }

    #[export(cuOccupancyMaxPotentialBlockSize, 6050)]
    fn best_block_size(
        _: Started,
        blocks: Out<c_int>,
        threads: Out<c_int>,
        function: Handle,
        shared_bytes_of: Option<SharedBytesOfBlock>,
        shared_bytes: usize,
        limit: c_int,
    ) -> Result {
        let needed = |size| shared_bytes_of.map_or(shared_bytes, |bytes_of| bytes_of(size));
        let (size, count) = Function::find(function)?.best_block_size(limit, needed)?;
        blocks.set(count)?;
        threads.set(size)
    }

    #[export(cuOccupancyMaxPotentialBlockSizeWithFlags, 7000)]
    fn best_block_size_with_flags(
        driver: Started,
        blocks: Out<c_int>,
        threads: Out<c_int>,
        function: Handle,
        shared_bytes_of: Option<SharedBytesOfBlock>,
        shared_bytes: usize,
        limit: c_int,
        flags: c_uint,
    ) -> Result {
        check_occupancy_flags(flags)?;
        best_block_size(driver, blocks, threads, function, shared_bytes_of, shared_bytes, limit)
    }

    #[export(cuOccupancyAvailableDynamicSMemPerBlock, 10020)]
    fn spare_shared_bytes(
        _: Started,
        bytes: Out<usize>,
        function: Handle,
        blocks: c_int,
        threads: c_int,
    ) -> Result {
        bytes.set_with(|| Function::find(function)?.spare_shared_bytes(blocks, threads))
    }
);

fn parameters(translation: &Translation) -> &[Parameter] {
    &translation.compiled.signature.parameters
}

fn describe_parameter(
    translation: &Translation,
    index: usize,
    offset: Out<usize>,
    size: Out<usize>,
) -> Result {
    let parameter = parameters(translation).get(index).ok_or(Code::INVALID_VALUE)?;
    size.offer(parameter.size as usize);
    offset.set(parameter.offset as usize)
}

/// The one flag is about a cache setting that AMD GPUs do not have.
fn check_occupancy_flags(flags: c_uint) -> Result {
    require(flags <= 1)
}
