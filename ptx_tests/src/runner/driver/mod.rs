//! A CUDA driver, opened by path.

mod images;

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::ptr::{from_mut, null, null_mut, without_provenance_mut};

use libloading::Library;

use super::{Argument, Device, Launch};
use crate::program::Placement;

type Handle = *mut c_void;
type Address = u64;

const MEM_ATTACH_GLOBAL: c_uint = 1;
const MEMHOSTALLOC_DEVICEMAP: c_uint = 2;
const JIT_ERROR_LOG_BUFFER: c_int = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_int = 6;

#[derive(Debug, thiserror::Error)]
pub enum DriverError {
    #[error("cannot load the driver")]
    Library(#[from] libloading::Error),
    #[error("{call} gives {status}")]
    Call { call: &'static str, status: String },
    #[error("{error}: {log}")]
    Refused { error: Box<DriverError>, log: String },
}

/// Declares each entry point as a method that turns its status into a `Result`.
macro_rules! entry_points {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Driver {$(
            /// # Safety
            /// The arguments must meet the contract of the function in `cuda.h`.
            unsafe fn $name(&self, $($argument: $type),*) -> Result<(), DriverError> {
                let call = stringify!($name);
                // SAFETY: the signature is that of `cuda.h`, and the caller vouches for the rest.
                let status = unsafe {
                    self.library.get::<unsafe extern "C" fn($($type),*) -> c_int>(call)?(
                        $($argument),*
                    )
                };
                match status {
                    0 => Ok(()),
                    _ => Err(DriverError::Call { call, status: self.status_name(status)? }),
                }
            }
        )*}
    };
}

entry_points! {
    cuInit(flags: c_uint);
    cuDeviceGet(device: &mut c_int, ordinal: c_int);
    cuDeviceGetName(name: *mut u8, length: c_int, device: c_int);
    cuDriverGetVersion(version: &mut c_uint);
    cuCtxCreate_v2(context: &mut Handle, flags: c_uint, device: c_int);
    cuCtxDestroy_v2(context: Handle);
    cuCtxSynchronize();
    cuModuleLoadDataEx(
        module: &mut Handle, image: *const c_char, count: c_uint, options: *mut c_int,
        values: *mut Handle
    );
    cuModuleUnload(module: Handle);
    cuModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char);
    cuModuleGetGlobal_v2(address: &mut Address, size: *mut usize, module: Handle, name: *const c_char);
    cuMemAlloc_v2(address: &mut Address, size: usize);
    cuMemAllocManaged(address: &mut Address, size: usize, flags: c_uint);
    cuMemHostAlloc(address: &mut Address, size: usize, flags: c_uint);
    cuMemFree_v2(address: Address);
    cuMemFreeHost(address: Address);
    cuMemcpyHtoD_v2(to: Address, from: *const u8, size: usize);
    cuMemcpyDtoH_v2(to: *mut u8, from: Address, size: usize);
    cuMemcpy3D_v2(copy: &images::Copy);
    cuArray3DCreate_v2(array: &mut Handle, shape: &images::Shape);
    cuArrayDestroy(array: Handle);
    cuMipmappedArrayCreate(mipmap: &mut Handle, shape: &images::Shape, levels: c_uint);
    cuMipmappedArrayGetLevel(array: &mut Handle, mipmap: Handle, level: c_uint);
    cuMipmappedArrayDestroy(mipmap: Handle);
    cuTexObjectCreate(
        texture: &mut u64, resource: &images::Resource, sampling: &images::Sampling,
        view: *const c_void
    );
    cuTexObjectDestroy(texture: u64);
    cuSurfObjectCreate(surface: &mut u64, resource: &images::Resource);
    cuSurfObjectDestroy(surface: u64);
    cuLaunchKernel(
        function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint,
        block_y: c_uint, block_z: c_uint, shared_bytes: c_uint, stream: Handle,
        arguments: *mut Handle, extra: *mut Handle
    );
}

/// The first device of a driver, with a context that is current on the opening thread.
pub struct Driver {
    library: Library,
    context: Handle,
}

impl Driver {
    /// `path` must be a CUDA driver: its code runs in this process.
    pub fn open(path: &Path) -> Result<Driver, DriverError> {
        // SAFETY: a driver's initialisers are sound to run.
        let library = unsafe { Library::new(path) }?;
        let mut driver = Driver { library, context: null_mut() };
        // SAFETY: takes no pointer.
        unsafe { driver.cuInit(0) }?;
        driver.renew_context()?;
        Ok(driver)
    }

    /// The name of the GPU, and the version of the driver.
    pub fn identity(&self) -> Result<(String, u32), DriverError> {
        let (mut device, mut name, mut version) = (0, [0; 256], 0);
        // SAFETY: the length is that of the buffer.
        unsafe {
            self.cuDeviceGet(&mut device, 0)?;
            self.cuDeviceGetName(name.as_mut_ptr(), name.len() as c_int, device)?;
            self.cuDriverGetVersion(&mut version)?;
        }
        Ok((String::from_utf8_lossy(&name).trim_end_matches('\0').to_owned(), version))
    }

    /// Replaces the context, and so frees all that a failed launch left. After a fault, a driver may
    /// refuse a new one.
    fn renew_context(&mut self) -> Result<(), DriverError> {
        let (mut device, mut context, old) = (0, null_mut(), std::mem::take(&mut self.context));
        // SAFETY: the old context is live, and nothing of it is used afterwards.
        unsafe {
            if !old.is_null() {
                self.cuCtxDestroy_v2(old)?;
            }
            self.cuDeviceGet(&mut device, 0)?;
            self.cuCtxCreate_v2(&mut context, 0, device)?;
        }
        self.context = context;
        Ok(())
    }

    fn status_name(&self, status: c_int) -> Result<String, DriverError> {
        type GetErrorName = unsafe extern "C" fn(c_int, &mut *const c_char) -> c_int;
        let mut name = null();
        // SAFETY: the signature is that of `cuda.h`; on success `name` is a static C string.
        unsafe {
            Ok(match self.library.get::<GetErrorName>("cuGetErrorName")?(status, &mut name) {
                0 => CStr::from_ptr(name).to_string_lossy().into_owned(),
                _ => format!("error {status}"),
            })
        }
    }

    fn load(&self, ptx: &str) -> Result<Handle, DriverError> {
        let (mut module, image, mut log) = (null_mut(), c_string(ptx), [0_u8; 4096]);
        let mut options = [JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), without_provenance_mut(log.len())];
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the image is a C string, and there are two options, each with its value.
        unsafe { self.cuModuleLoadDataEx(&mut module, image.as_ptr(), 2, options, values) }
            .map_err(|error| DriverError::Refused {
                error: Box::new(error),
                log: String::from_utf8_lossy(&log).trim_end_matches('\0').to_owned(),
            })?;
        Ok(module)
    }

    /// Under unified addressing, the host's address of mapped memory is the device's too.
    fn allocate(&self, placement: Placement, size: usize) -> Result<Address, DriverError> {
        let mut address = 0;
        // SAFETY: each writes one address.
        unsafe {
            match placement {
                Placement::Device => self.cuMemAlloc_v2(&mut address, size),
                Placement::Managed => self.cuMemAllocManaged(&mut address, size, MEM_ATTACH_GLOBAL),
                Placement::MappedHost => {
                    self.cuMemHostAlloc(&mut address, size, MEMHOSTALLOC_DEVICEMAP)
                }
            }?;
        }
        Ok(address)
    }

    fn launch(&self, launch: &mut Launch) -> Result<(), DriverError> {
        let module = self.load(&launch.ptx)?;
        let (mut function, mut addresses) = (null_mut(), vec![0; launch.arguments.len()]);
        let ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]) = (launch.grid, launch.block);
        // SAFETY: handles and addresses come from the calls before, each copy has the size of its
        // host slice, and the frame gives each kernel parameter one argument of its size.
        unsafe {
            for (name, bytes) in &launch.variables {
                let mut address = 0;
                self.cuModuleGetGlobal_v2(
                    &mut address,
                    null_mut(),
                    module,
                    c_string(name).as_ptr(),
                )?;
                self.cuMemcpyHtoD_v2(address, bytes.as_ptr(), bytes.len())?;
            }
            let (mut pointers, mut made, mut handles) =
                (Vec::<Handle>::new(), Vec::new(), Vec::new());
            for (argument, address) in launch.arguments.iter_mut().zip(&mut addresses) {
                pointers.push(match argument {
                    Argument::Value(bytes) => bytes.as_mut_ptr().cast(),
                    Argument::Buffer(bytes) => {
                        *address = self.allocate(launch.placement, bytes.len())?;
                        self.cuMemcpyHtoD_v2(*address, bytes.as_ptr(), bytes.len())?;
                        from_mut(address).cast()
                    }
                    Argument::Images(images) => {
                        for image in images {
                            made.push(self.make(image)?);
                        }
                        handles.extend(made.iter().map(|made| made.object));
                        handles.as_mut_ptr().cast()
                    }
                });
            }
            for kernel in &launch.kernels {
                self.cuModuleGetFunction(&mut function, module, c_string(kernel).as_ptr())?;
                self.cuLaunchKernel(
                    function,
                    grid_x,
                    grid_y,
                    grid_z,
                    block_x,
                    block_y,
                    block_z,
                    launch.dynamic_shared_bytes,
                    null_mut(),
                    pointers.as_mut_ptr(),
                    null_mut(),
                )?;
            }
            self.cuCtxSynchronize()?;
            for (argument, &address) in launch.arguments.iter_mut().zip(&addresses) {
                if let Argument::Buffer(bytes) = argument {
                    self.cuMemcpyDtoH_v2(bytes.as_mut_ptr(), address, bytes.len())?;
                    match launch.placement {
                        Placement::MappedHost => self.cuMemFreeHost(address)?,
                        Placement::Device | Placement::Managed => self.cuMemFree_v2(address)?,
                    }
                } else if let Argument::Images(images) = argument {
                    made.drain(..).zip(images).try_for_each(|(made, it)| self.unmake(made, it))?;
                }
            }
            self.cuModuleUnload(module)
        }
    }
}

impl Device for Driver {
    fn run(&mut self, launch: &mut Launch) -> Result<(), String> {
        self.launch(launch).map_err(|error| match self.renew_context() {
            Ok(()) => error.to_string(),
            Err(renewal) => format!("{error}, and then {renewal}"),
        })
    }

    fn is_lost(&self) -> bool {
        self.context.is_null()
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("generated PTX holds no NUL")
}
