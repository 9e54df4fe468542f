//! Safe, owning wrappers around HIP. Its errors leave this module as CUDA's.

/// Calls HIP with `$gpu` as the thread's device, and checks the result.
macro_rules! hip {
    ($gpu:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $gpu.call(stringify!($function), |hip| (hip.$function)($($argument),*))
    };
}

mod code_object;
mod mapping;
mod memory;
mod peer;
mod queue;
mod release;
mod stack;

use std::ffi::c_int;
use std::sync::OnceLock;

use hip_api::{
    DescribeFault, DeviceAttribute, DeviceInfo, FaultReport, Functions, Hip, Status, Version,
};
use parking_lot::Mutex;

pub use self::code_object::{Dimensions, LoadedKernel};
pub use self::mapping::{Physical, Reservation};
pub use self::memory::{Address, Buffer, MemoryKind, Pattern, Rows, SharedWords};
pub use self::peer::PeerAccess;
pub use self::queue::{Event, Queue, Stream};
pub use self::release::check_releases;
use crate::code::Code;
use crate::error::{Error, Result};

/// Shows a message with the PTX at a place of a loaded kernel, if it can.
pub type ShowPlace = fn(hip_api::Function, u32, &str) -> Option<String>;

/// One of HIP's devices.
pub struct Gpu {
    hip: &'static Functions,
    describe_fault: Option<DescribeFault>,
    show_place: ShowPlace,
    pub hip_version: Version,
    pub ordinal: c_int,
    pub info: &'static DeviceInfo,
    /// HIP does not recover from a kernel's fault, whichever context launched it.
    fault: OnceLock<Error>,
    /// The stack limit that HIP has been given.
    stack_bytes: Mutex<usize>,
}

impl Gpu {
    /// The devices last as long as the process.
    pub fn all(hip: Hip, show_place: ShowPlace) -> &'static [Self] {
        let Hip { functions, describe_fault, version, devices, .. } = &*Box::leak(Box::new(hip));
        let gpu = |(ordinal, info)| Self {
            hip: functions,
            describe_fault: *describe_fault,
            show_place,
            hip_version: *version,
            ordinal,
            info,
            fault: OnceLock::new(),
            stack_bytes: Mutex::new(0),
        };
        (0..).zip(devices).map(gpu).collect::<Vec<_>>().leak()
    }

    /// Fails if a kernel has ever faulted.
    pub fn check(&self) -> Result {
        self.fault.get().cloned().map_or(Ok(()), Err)
    }

    pub fn attribute(&self, attribute: DeviceAttribute) -> Result<c_int> {
        let mut value = 0;
        // SAFETY: the call only writes `value`.
        unsafe { hip!(self, hipDeviceGetAttribute(&mut value, attribute, self.ordinal))? };
        Ok(value)
    }

    pub fn synchronize(&self) -> Result {
        // SAFETY: the call takes no pointer.
        unsafe { hip!(self, hipDeviceSynchronize()) }
    }

    fn call(&self, name: &str, function: impl FnOnce(&Functions) -> Status) -> Result {
        // SAFETY: the call takes no pointer.
        let selected = unsafe { (self.hip.hipSetDevice)(self.ordinal) };
        match if selected == Status::SUCCESS { function(self.hip) } else { selected } {
            Status::SUCCESS => Ok(()),
            status => Err(self.translate(name, status)),
        }
    }

    fn explain_fault(&self, mut code: Code, mut cause: &str, status: Status) -> Error {
        let mut report = FaultReport::default();
        // SAFETY: the call only writes `report`, and leaves it alone if there is nothing to say.
        let _ = self.describe_fault.map(|describe| unsafe { describe(&mut report) });
        if report.is_misaligned {
            (code, cause) = (Code::MISALIGNED_ADDRESS, "a kernel used a misaligned address");
        }
        let message = format!("{cause} ({status}), and the device is no longer usable");
        Error::new(
            code,
            (self.show_place)(report.function, report.place, &message).unwrap_or(message),
        )
    }

    #[cold]
    fn translate(&self, call: &str, status: Status) -> Error {
        let explained = |code| Error::new(code, format_args!("{call} gives {status}"));
        let fault = |code, cause| {
            self.fault.get_or_init(|| self.explain_fault(code, cause, status)).clone()
        };
        match status {
            Status::INVALID_VALUE | Status::INVALID_PITCH_VALUE => Code::INVALID_VALUE.into(),
            Status::OUT_OF_MEMORY => Code::OUT_OF_MEMORY.into(),
            Status::INVALID_HANDLE => Code::INVALID_HANDLE.into(),
            Status::NOT_READY => Code::NOT_READY.into(),
            Status::UNSUPPORTED_LIMIT => Code::UNSUPPORTED_LIMIT.into(),
            Status::HOST_MEMORY_ALREADY_REGISTERED => Code::HOST_MEMORY_ALREADY_REGISTERED.into(),
            Status::ILLEGAL_ADDRESS => {
                fault(Code::ILLEGAL_ADDRESS, "a kernel made an illegal memory access")
            }
            Status::LAUNCH_FAILURE => fault(Code::LAUNCH_FAILED, "a kernel failed"),
            Status::LAUNCH_TIME_OUT => fault(Code::LAUNCH_TIMEOUT, "a kernel ran for too long"),
            Status::INVALID_CONFIGURATION => explained(Code::INVALID_VALUE),
            Status::LAUNCH_OUT_OF_RESOURCES => explained(Code::LAUNCH_OUT_OF_RESOURCES),
            Status::INVALID_IMAGE | Status::NO_BINARY_FOR_GPU | Status::INVALID_KERNEL_FILE => {
                explained(Code::INVALID_IMAGE)
            }
            Status::COOPERATIVE_LAUNCH_TOO_LARGE => explained(Code::COOPERATIVE_LAUNCH_TOO_LARGE),
            Status::NOT_SUPPORTED => explained(Code::NOT_SUPPORTED),
            _ => explained(Code::UNKNOWN),
        }
    }
}
