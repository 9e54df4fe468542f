//! Loads a code object, and launches its kernel.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::ptr;

use hip_api::{
    FunctionAttribute, LAUNCH_PARAM_BUFFER_POINTER, LAUNCH_PARAM_BUFFER_SIZE, LAUNCH_PARAM_END,
};

use super::{Gpu, Queue};
use crate::error::Result;

/// The x, y and z of a grid or a block.
pub type Dimensions = [c_uint; 3];

pub struct LoadedKernel {
    gpu: &'static Gpu,
    module: hip_api::Module,
    function: hip_api::Function,
    /// HIP reads the image for as long as it is loaded.
    _code_object: Vec<u8>,
}

impl LoadedKernel {
    /// `code_object` is the translator's output, and holds the kernel `name`.
    pub fn new(gpu: &'static Gpu, code_object: Vec<u8>, name: &CStr) -> Result<Self> {
        let mut module = hip_api::Module::default();
        // SAFETY: the image is a whole ELF file, and stays in place until it is unloaded.
        unsafe { hip!(gpu, hipModuleLoadData(&mut module, code_object.as_ptr().cast()))? };
        let mut kernel = Self { gpu, module, function: <_>::default(), _code_object: code_object };
        // SAFETY: the module is loaded, and the call only writes the function.
        unsafe { hip!(gpu, hipModuleGetFunction(&mut kernel.function, module, name.as_ptr()))? };
        Ok(kernel)
    }

    pub fn is(&self, function: hip_api::Function) -> bool {
        self.function == function
    }

    pub fn registers(&self) -> Result<c_int> {
        let (mut count, attribute) = (0, FunctionAttribute::NUM_REGS);
        // SAFETY: the function is loaded, and the call only writes `count`.
        unsafe { hip!(self.gpu, hipFuncGetAttribute(&mut count, attribute, self.function))? };
        Ok(count)
    }

    /// How many blocks of `threads` threads fit one multiprocessor at a time.
    pub fn resident_blocks(&self, threads: c_int, dynamic_shared_bytes: usize) -> Result<c_int> {
        let mut blocks = 0;
        // SAFETY: the function is loaded, and the call only writes `blocks`.
        unsafe {
            hip!(
                self.gpu,
                hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
                    &mut blocks,
                    self.function,
                    threads,
                    dynamic_shared_bytes,
                )
            )?
        };
        Ok(blocks)
    }

    /// `arguments` is the kernel's whole argument block.
    pub fn launch(
        &self,
        queue: Queue,
        [grid_x, grid_y, grid_z]: Dimensions,
        [block_x, block_y, block_z]: Dimensions,
        dynamic_shared_bytes: c_uint,
        arguments: &[u8],
    ) -> Result {
        let size = arguments.len();
        let mut extra: [*mut c_void; 5] = [
            ptr::without_provenance_mut(LAUNCH_PARAM_BUFFER_POINTER),
            arguments.as_ptr().cast_mut().cast(),
            ptr::without_provenance_mut(LAUNCH_PARAM_BUFFER_SIZE),
            (&raw const size).cast_mut().cast(),
            ptr::without_provenance_mut(LAUNCH_PARAM_END),
        ];
        let extra = if size == 0 { ptr::null_mut() } else { extra.as_mut_ptr() };
        // SAFETY: the function is loaded, and HIP copies the arguments before it returns.
        unsafe {
            hip!(
                self.gpu,
                hipModuleLaunchKernel(
                    self.function,
                    grid_x,
                    grid_y,
                    grid_z,
                    block_x,
                    block_y,
                    block_z,
                    dynamic_shared_bytes,
                    queue.raw,
                    ptr::null_mut(),
                    extra,
                )
            )
        }
    }

    /// As [`Self::launch`], with all the blocks resident at once.
    pub fn launch_cooperatively(
        &self,
        queue: Queue,
        [grid_x, grid_y, grid_z]: Dimensions,
        [block_x, block_y, block_z]: Dimensions,
        dynamic_shared_bytes: c_uint,
        arguments: &[u8],
    ) -> Result {
        // The block is the code object's one argument.
        let mut block = arguments.as_ptr().cast_mut().cast();
        // SAFETY: the function is loaded, and HIP copies the arguments before it returns.
        unsafe {
            hip!(
                self.gpu,
                hipModuleLaunchCooperativeKernel(
                    self.function,
                    grid_x,
                    grid_y,
                    grid_z,
                    block_x,
                    block_y,
                    block_z,
                    dynamic_shared_bytes,
                    queue.raw,
                    &mut block,
                )
            )
        }
    }
}

impl Drop for LoadedKernel {
    fn drop(&mut self) {
        // HIP would unload code that is still running.
        self.gpu.release(|| self.gpu.synchronize());
        // SAFETY: the module is ours, and idle.
        self.gpu.release(|| unsafe { hip!(self.gpu, hipModuleUnload(self.module)) });
    }
}
