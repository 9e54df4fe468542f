//! The HIP functions that cuprous calls. A HIP library must export all of them.

use std::ffi::{c_char, c_int, c_uint, c_void};

use libloading::os::unix::Library;

use crate::types::*;

macro_rules! functions {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {
        /// The entry points of one loaded HIP library.
        #[allow(non_snake_case)]
        pub struct Functions {
            $(pub $name: unsafe extern "C" fn($($parameter: $type),*) -> Status,)*
        }

        impl Functions {
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            /// The size of each parameter of each function, for checks against HIP's headers.
            pub const PARAMETER_SIZES: &[&[usize]] = &[$(&[$(size_of::<$type>()),*]),*];

            /// # Safety
            /// `library` implements the HIP C API, and is never closed.
            pub unsafe fn resolve(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: each type is the function's declaration in HIP's header.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name))?,)* }) }
            }
        }
    };
}

functions! {
    hipInit(flags: c_uint);
    hipRuntimeGetVersion(version: *mut c_int);
    hipGetDeviceCount(count: *mut c_int);
    hipGetDevicePropertiesR0600(properties: *mut DeviceProperties, device: c_int);
    hipDeviceGetAttribute(value: *mut c_int, attribute: DeviceAttribute, device: c_int);
    hipSetDevice(device: c_int);
    hipDeviceSynchronize();
    hipDeviceSetLimit(limit: Limit, value: usize);
    hipDeviceCanAccessPeer(can: *mut c_int, device: c_int, peer: c_int);
    hipDeviceEnablePeerAccess(peer: c_int, flags: c_uint);
    hipDeviceDisablePeerAccess(peer: c_int);

    hipMalloc(address: *mut *mut c_void, bytes: usize);
    hipMallocManaged(address: *mut *mut c_void, bytes: usize, flags: c_uint);
    hipFree(address: *mut c_void);
    hipMemGetInfo(free: *mut usize, total: *mut usize);
    hipHostMalloc(address: *mut *mut c_void, bytes: usize, flags: c_uint);
    hipHostFree(address: *mut c_void);
    hipHostRegister(address: *mut c_void, bytes: usize, flags: c_uint);
    hipHostUnregister(address: *mut c_void);
    hipHostGetDevicePointer(device_address: *mut *mut c_void, address: *mut c_void, flags: c_uint);

    hipMemGetAllocationGranularity(
        bytes: *mut usize, properties: *const AllocationProperties, option: c_int
    );
    hipMemAddressReserve(
        start: *mut *mut c_void, bytes: usize, alignment: usize, wish: *mut c_void, flags: u64
    );
    hipMemAddressFree(start: *mut c_void, bytes: usize);
    hipMemCreate(
        memory: *mut PhysicalMemory, bytes: usize, properties: *const AllocationProperties,
        flags: u64
    );
    hipMemRelease(memory: PhysicalMemory);
    hipMemMap(start: *mut c_void, bytes: usize, offset: usize, memory: PhysicalMemory, flags: u64);
    hipMemUnmap(start: *mut c_void, bytes: usize);
    hipMemSetAccess(start: *mut c_void, bytes: usize, grants: *const AccessGrant, count: usize);

    hipMemcpyAsync(
        to: *mut c_void, from: *const c_void, bytes: usize, kind: CopyKind, stream: Stream
    );
    hipMemcpy2DAsync(
        to: *mut c_void, to_pitch: usize, from: *const c_void, from_pitch: usize,
        width: usize, height: usize, kind: CopyKind, stream: Stream
    );
    hipMemsetD8Async(to: *mut c_void, value: u8, count: usize, stream: Stream);
    hipMemsetD16Async(to: *mut c_void, value: u16, count: usize, stream: Stream);
    hipMemsetD32Async(to: *mut c_void, value: c_int, count: usize, stream: Stream);
    hipMemset2DAsync(
        to: *mut c_void, pitch: usize, value: c_int, width: usize, height: usize, stream: Stream
    );

    hipDeviceGetStreamPriorityRange(least: *mut c_int, greatest: *mut c_int);
    hipStreamCreateWithPriority(stream: *mut Stream, flags: c_uint, priority: c_int);
    hipStreamDestroy(stream: Stream);
    hipStreamSynchronize(stream: Stream);
    hipStreamQuery(stream: Stream);
    hipStreamWaitEvent(stream: Stream, event: Event, flags: c_uint);
    hipLaunchHostFunc(stream: Stream, function: HostFunction, user_data: *mut c_void);

    hipEventCreateWithFlags(event: *mut Event, flags: c_uint);
    hipEventDestroy(event: Event);
    hipEventRecord(event: Event, stream: Stream);
    hipEventQuery(event: Event);
    hipEventSynchronize(event: Event);
    hipEventElapsedTime(milliseconds: *mut f32, start: Event, stop: Event);

    hipModuleLoadData(module: *mut Module, image: *const c_void);
    hipModuleUnload(module: Module);
    hipModuleGetFunction(function: *mut Function, module: Module, name: *const c_char);
    hipFuncGetAttribute(value: *mut c_int, attribute: FunctionAttribute, function: Function);
    hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut c_int, function: Function, block_size: c_int, dynamic_shared_bytes: usize
    );
    hipModuleLaunchKernel(
        function: Function,
        grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint,
        dynamic_shared_bytes: c_uint, stream: Stream,
        parameters: *mut *mut c_void, extra: *mut *mut c_void
    );
    hipModuleLaunchCooperativeKernel(
        function: Function,
        grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint,
        dynamic_shared_bytes: c_uint, stream: Stream, parameters: *mut *mut c_void
    );
}
