//! HIP's types, constants and layouts, as in `hip_runtime_api.h` from HIP 6.0 on.
//!
//! C enumerations are newtypes with constants, since either side may pass a value that the other
//! does not know.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::fmt;

/// Declares a C enumeration. Each constant is followed by its name in HIP's header.
macro_rules! c_enum {
    ($(#[$doc:meta])* $type:ident { $($name:ident = $value:literal $c_name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $type(pub c_int);

        impl $type {
            $(pub const $name: Self = Self($value);)*

            /// Every constant, with its name in HIP's header.
            pub const ALL: &[(Self, &CStr)] = &[$((Self::$name, $c_name)),*];

            /// The name in HIP's header.
            pub fn c_name(self) -> Option<&'static CStr> {
                Self::ALL.iter().find(|(value, _)| *value == self).map(|(_, name)| *name)
            }
        }
    };
}

c_enum! {
    /// `hipError_t`.
    #[must_use]
    Status {
        SUCCESS = 0 c"hipSuccess",
        INVALID_VALUE = 1 c"hipErrorInvalidValue",
        OUT_OF_MEMORY = 2 c"hipErrorOutOfMemory",
        NOT_INITIALIZED = 3 c"hipErrorNotInitialized",
        DEINITIALIZED = 4 c"hipErrorDeinitialized",
        INVALID_CONFIGURATION = 9 c"hipErrorInvalidConfiguration",
        INVALID_PITCH_VALUE = 12 c"hipErrorInvalidPitchValue",
        INVALID_SYMBOL = 13 c"hipErrorInvalidSymbol",
        INVALID_DEVICE_POINTER = 17 c"hipErrorInvalidDevicePointer",
        INVALID_MEMCPY_DIRECTION = 21 c"hipErrorInvalidMemcpyDirection",
        MISSING_CONFIGURATION = 52 c"hipErrorMissingConfiguration",
        INVALID_DEVICE_FUNCTION = 98 c"hipErrorInvalidDeviceFunction",
        NO_DEVICE = 100 c"hipErrorNoDevice",
        INVALID_DEVICE = 101 c"hipErrorInvalidDevice",
        INVALID_IMAGE = 200 c"hipErrorInvalidImage",
        NO_BINARY_FOR_GPU = 209 c"hipErrorNoBinaryForGpu",
        UNSUPPORTED_LIMIT = 215 c"hipErrorUnsupportedLimit",
        INVALID_KERNEL_FILE = 218 c"hipErrorInvalidKernelFile",
        FILE_NOT_FOUND = 301 c"hipErrorFileNotFound",
        SHARED_OBJECT_INIT_FAILED = 303 c"hipErrorSharedObjectInitFailed",
        INVALID_HANDLE = 400 c"hipErrorInvalidHandle",
        NOT_FOUND = 500 c"hipErrorNotFound",
        NOT_READY = 600 c"hipErrorNotReady",
        ILLEGAL_ADDRESS = 700 c"hipErrorIllegalAddress",
        LAUNCH_OUT_OF_RESOURCES = 701 c"hipErrorLaunchOutOfResources",
        LAUNCH_TIME_OUT = 702 c"hipErrorLaunchTimeOut",
        PEER_ACCESS_ALREADY_ENABLED = 704 c"hipErrorPeerAccessAlreadyEnabled",
        PEER_ACCESS_NOT_ENABLED = 705 c"hipErrorPeerAccessNotEnabled",
        ASSERT = 710 c"hipErrorAssert",
        HOST_MEMORY_ALREADY_REGISTERED = 712 c"hipErrorHostMemoryAlreadyRegistered",
        HOST_MEMORY_NOT_REGISTERED = 713 c"hipErrorHostMemoryNotRegistered",
        LAUNCH_FAILURE = 719 c"hipErrorLaunchFailure",
        COOPERATIVE_LAUNCH_TOO_LARGE = 720 c"hipErrorCooperativeLaunchTooLarge",
        NOT_SUPPORTED = 801 c"hipErrorNotSupported",
        UNKNOWN = 999 c"hipErrorUnknown",
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.c_name() {
            Some(name) => f.write_str(&name.to_string_lossy()),
            None => write!(f, "HIP error {}", self.0),
        }
    }
}

c_enum! {
    /// `hipDeviceAttribute_t`.
    DeviceAttribute {
        ECC_ENABLED = 0 c"hipDeviceAttributeEccEnabled",
        CLOCK_RATE = 5 c"hipDeviceAttributeClockRate",
        CONCURRENT_MANAGED_ACCESS = 9 c"hipDeviceAttributeConcurrentManagedAccess",
        COOPERATIVE_LAUNCH = 10 c"hipDeviceAttributeCooperativeLaunch",
        HOST_NATIVE_ATOMIC_SUPPORTED = 15 c"hipDeviceAttributeHostNativeAtomicSupported",
        INTEGRATED = 16 c"hipDeviceAttributeIntegrated",
        L2_CACHE_SIZE = 19 c"hipDeviceAttributeL2CacheSize",
        MANAGED_MEMORY = 24 c"hipDeviceAttributeManagedMemory",
        MAX_THREADS_PER_BLOCK = 56 c"hipDeviceAttributeMaxThreadsPerBlock",
        MAX_THREADS_PER_MULTIPROCESSOR = 57 c"hipDeviceAttributeMaxThreadsPerMultiProcessor",
        MEMORY_BUS_WIDTH = 59 c"hipDeviceAttributeMemoryBusWidth",
        MEMORY_CLOCK_RATE = 60 c"hipDeviceAttributeMemoryClockRate",
        MULTIPROCESSOR_COUNT = 63 c"hipDeviceAttributeMultiprocessorCount",
        PAGEABLE_MEMORY_ACCESS = 65 c"hipDeviceAttributePageableMemoryAccess",
        PCI_BUS_ID = 67 c"hipDeviceAttributePciBusId",
        PCI_DEVICE_ID = 68 c"hipDeviceAttributePciDeviceId",
        PCI_DOMAIN_ID = 69 c"hipDeviceAttributePciDomainID",
        MAX_REGISTERS_PER_BLOCK = 71 c"hipDeviceAttributeMaxRegistersPerBlock",
        MAX_SHARED_MEMORY_PER_BLOCK = 74 c"hipDeviceAttributeMaxSharedMemoryPerBlock",
        WARP_SIZE = 87 c"hipDeviceAttributeWarpSize",
        MEMORY_POOLS_SUPPORTED = 88 c"hipDeviceAttributeMemoryPoolsSupported",
        VIRTUAL_MEMORY_SUPPORTED = 89 c"hipDeviceAttributeVirtualMemoryManagementSupported",
        IMAGE_SUPPORT = 10014 c"hipDeviceAttributeImageSupport",
        WALL_CLOCK_RATE = 10017 c"hipDeviceAttributeWallClockRate",
    }
}

c_enum! {
    /// `hipFunction_attribute`.
    FunctionAttribute {
        MAX_THREADS_PER_BLOCK = 0 c"HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK",
        SHARED_SIZE_BYTES = 1 c"HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES",
        CONST_SIZE_BYTES = 2 c"HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES",
        LOCAL_SIZE_BYTES = 3 c"HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES",
        NUM_REGS = 4 c"HIP_FUNC_ATTRIBUTE_NUM_REGS",
    }
}

c_enum! {
    /// `hipLimit_t`.
    Limit {
        STACK_SIZE = 0 c"hipLimitStackSize",
        PRINTF_FIFO_SIZE = 1 c"hipLimitPrintfFifoSize",
        MALLOC_HEAP_SIZE = 2 c"hipLimitMallocHeapSize",
    }
}

c_enum! {
    /// `hipMemcpyKind`.
    CopyKind {
        HOST_TO_HOST = 0 c"hipMemcpyHostToHost",
        HOST_TO_DEVICE = 1 c"hipMemcpyHostToDevice",
        DEVICE_TO_HOST = 2 c"hipMemcpyDeviceToHost",
        DEVICE_TO_DEVICE = 3 c"hipMemcpyDeviceToDevice",
        DEFAULT = 4 c"hipMemcpyDefault",
    }
}

c_enum! {
    /// `hipMemAccessFlags`.
    MemoryAccess {
        NONE = 0 c"hipMemAccessFlagsProtNone",
        READ = 1 c"hipMemAccessFlagsProtRead",
        READ_WRITE = 3 c"hipMemAccessFlagsProtReadWrite",
    }
}

/// `hipMemLocation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct MemoryLocation {
    pub kind: c_int,
    pub id: c_int,
}

impl MemoryLocation {
    pub const fn device(ordinal: c_int) -> Self {
        Self { kind: 1, id: ordinal }
    }
}

/// `hipMemAccessDesc`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AccessGrant {
    pub location: MemoryLocation,
    pub access: MemoryAccess,
}

/// `hipMemAllocationProp`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AllocationProperties {
    pub kind: c_int,
    handle_types: c_int,
    pub location: MemoryLocation,
    rest: [usize; 2],
}

impl AllocationProperties {
    pub const PINNED: c_int = 1;

    /// Plain memory of a device, which no other process gets.
    pub const fn on(device: c_int) -> Self {
        let location = MemoryLocation::device(device);
        Self { kind: Self::PINNED, handle_types: 0, location, rest: [0; 2] }
    }
}

macro_rules! handles {
    ($($(#[$doc:meta])* $type:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $type(pub usize);
    )*};
}

handles! {
    /// `hipStream_t`.
    Stream
    /// `hipEvent_t`.
    Event
    /// `hipModule_t`.
    Module
    /// `hipFunction_t`.
    Function
    /// `hipMemGenericAllocationHandle_t`.
    PhysicalMemory
}

impl Stream {
    /// The device's null stream, which has CUDA's legacy ordering.
    pub const NULL: Self = Self(0);
    /// `hipStreamPerThread`.
    pub const PER_THREAD: Self = Self(2);
}

/// `hipHostFn_t`.
pub type HostFunction = unsafe extern "C" fn(user_data: *mut c_void);

pub const STREAM_NON_BLOCKING: c_uint = 1;

pub const EVENT_BLOCKING_SYNC: c_uint = 1;
pub const EVENT_DISABLE_TIMING: c_uint = 2;
pub const EVENT_INTERPROCESS: c_uint = 4;

pub const HOST_MALLOC_PORTABLE: c_uint = 1;
pub const HOST_MALLOC_MAPPED: c_uint = 2;
pub const HOST_MALLOC_WRITE_COMBINED: c_uint = 4;
pub const HOST_MALLOC_COHERENT: c_uint = 0x4000_0000;

pub const HOST_REGISTER_PORTABLE: c_uint = 1;
pub const HOST_REGISTER_MAPPED: c_uint = 2;

pub const MEM_ATTACH_GLOBAL: c_uint = 1;
pub const MEM_ATTACH_HOST: c_uint = 2;

/// A launch's `extra` is exactly `[BUFFER_POINTER, buffer, BUFFER_SIZE, &size, END]`.
pub const LAUNCH_PARAM_BUFFER_POINTER: usize = 1;
pub const LAUNCH_PARAM_BUFFER_SIZE: usize = 2;
pub const LAUNCH_PARAM_END: usize = 3;

/// What `hipRuntimeGetVersion` gives for a release.
pub const fn runtime_version(major: c_int, minor: c_int) -> c_int {
    major * 10_000_000 + minor * 100_000
}

/// `hipDeviceProp_tR0600`, with only the fields that cuprous reads or sets.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct DeviceProperties {
    /// A C string.
    pub name: [u8; 256],
    pub uuid: [u8; 16],
    before_total_memory: [u8; 16],
    pub total_memory: usize,
    pub shared_memory_per_block: usize,
    pub registers_per_block: c_int,
    pub warp_size: c_int,
    pub max_pitch: usize,
    pub max_threads_per_block: c_int,
    pub max_block: [c_int; 3],
    pub max_grid: [c_int; 3],
    /// In kilohertz.
    pub clock_rate: c_int,
    before_major: [u8; 8],
    /// The gfx version, not a compute capability.
    pub major: c_int,
    pub minor: c_int,
    before_multiprocessor_count: [u8; 20],
    pub multiprocessor_count: c_int,
    before_can_map_host_memory: [u8; 8],
    pub can_map_host_memory: c_int,
    before_pci: [u8; 180],
    pub pci_bus_id: c_int,
    before_unified_addressing: [u8; 16],
    pub unified_addressing: c_int,
    pub memory_clock_rate: c_int,
    pub memory_bus_width: c_int,
    pub l2_cache_size: c_int,
    before_max_threads_per_multiprocessor: [u8; 4],
    pub max_threads_per_multiprocessor: c_int,
    before_managed_memory: [u8; 24],
    pub managed_memory: c_int,
    before_architecture: [u8; 504],
    /// `gcnArchName`, a C string such as `gfx90a:sramecc+:xnack-`.
    pub architecture: [u8; 256],
    rest: [u8; 56],
}

impl DeviceProperties {
    // SAFETY: every field is made of integers.
    pub const ZEROED: Self = unsafe { std::mem::zeroed() };
}
