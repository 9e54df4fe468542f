//! Modules, their kernels and variables, and launches.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr;

use hip_api::{Function, FunctionAttribute, Module, Status, Stream};

use super::{Out, answer, call, call_on, offer, symbol_name};
use crate::error::require;
use crate::launch::{Arguments, Shape};
use crate::properties::{self, MULTIPROCESSORS};
use crate::release::Release;

#[unsafe(no_mangle)]
unsafe extern "C" fn hipModuleLoadData(module: Out<'_, Module>, image: *const u8) -> Status {
    // SAFETY: HIP's contract.
    answer(module, |device| unsafe { device.load(image) })
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleUnload(module: Module) -> Status {
    call(|device| device.unload(module))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipModuleGetFunction(
    function: Out<'_, Function>,
    module: Module,
    name: *const c_char,
) -> Status {
    // SAFETY: HIP's contract.
    let name = unsafe { symbol_name(name) };
    answer(function, |device| device.modules.lock().function(module, name?))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipModuleGetGlobal(
    address: Out<'_, usize>,
    bytes: Out<'_, usize>,
    module: Module,
    name: *const c_char,
) -> Status {
    // SAFETY: HIP's contract.
    let name = unsafe { symbol_name(name) };
    call(|device| {
        let variable = device.modules.lock().variable(module, name?)?;
        offer(address, variable.address);
        offer(bytes, variable.size);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipFuncGetAttribute(
    value: Out<'_, c_int>,
    attribute: FunctionAttribute,
    function: Function,
) -> Status {
    answer(value, |device| {
        properties::function_attribute(&*device.modules.lock().kernel(function)?, attribute)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: Out<'_, c_int>,
    function: Function,
    threads: c_int,
    dynamic_lds_bytes: usize,
) -> Status {
    answer(blocks, |device| {
        properties::occupancy(&*device.modules.lock().kernel(function)?, threads, dynamic_lds_bytes)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipModuleLaunchKernel(
    function: Function,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    dynamic_lds_bytes: c_uint,
    stream: Stream,
    parameters: *const *const c_void,
    extra: *const *const c_void,
) -> Status {
    let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
    let shape = Shape { grid, block, dynamic_lds_bytes };
    call_on(stream, |device| {
        // SAFETY: HIP's contract.
        match unsafe { device.launch(function, shape, Arguments { parameters, extra }, stream) } {
            Err(Status::INVALID_VALUE) if grid_x.checked_mul(block_x).is_none() => {
                Err(Release::chosen()?.too_many_threads())
            }
            result => result,
        }
    })
}

/// Blocks that wait for each other become resident together in any launch, so this only refuses a
/// grid that the GPU could not hold at once.
#[unsafe(no_mangle)]
unsafe extern "C" fn hipModuleLaunchCooperativeKernel(
    function: Function,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    dynamic_lds_bytes: c_uint,
    stream: Stream,
    parameters: *const *const c_void,
) -> Status {
    let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
    let shape = Shape { grid, block, dynamic_lds_bytes };
    call_on(stream, |device| {
        shape.check_dimensions().map_err(|cause| cause.status())?;
        let kernel = device.modules.lock().kernel(function)?;
        let threads = block.iter().product::<u32>() as c_int;
        let each = properties::occupancy(&kernel, threads, dynamic_lds_bytes as usize)?;
        let blocks: u128 = grid.map(u128::from).iter().product();
        let room = u128::from(each as u32 * MULTIPROCESSORS);
        require(blocks <= room, Status::COOPERATIVE_LAUNCH_TOO_LARGE)?;
        let arguments = Arguments { parameters, extra: ptr::null() };
        // SAFETY: HIP's contract.
        unsafe { device.launch(function, shape, arguments, stream) }
    })
}
