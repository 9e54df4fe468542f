//! Finds a HIP library, opens it and lists its devices.

use std::error::Error;
use std::ffi::{CStr, c_int};
use std::fmt;
use std::fs::OpenOptions;
use std::path::{Path, PathBuf};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use crate::search::{LIBRARY_VARIABLE, candidates};
use crate::{
    DESCRIBE_FAULT, DescribeFault, DeviceChoice, DeviceProperties, Functions, Status,
    runtime_version,
};

/// The file name of the software GPU, which lies beside the driver library.
pub const SOFT_GPU_LIBRARY: &str = "libcuprous_soft_gpu.so";
/// The variables that hide devices: HIP's two, then that of the runtime below it.
pub const DEVICE_FILTERS: [&str; 3] =
    ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"];
/// Makes HIP report another processor.
pub const OVERRIDE_VARIABLE: &str = "HSA_OVERRIDE_GFX_VERSION";
const SOFT_GPU_SETTINGS: [&str; 3] =
    ["CUPROUS_SOFT_DEVICES", "CUPROUS_SOFT_HIP_VERSION", OVERRIDE_VARIABLE];

/// HIP 6.0 takes one of the hidden kernel arguments for an explicit one.
const OLDEST_VERSION: Version = Version(runtime_version(6, 1));

/// An initialised HIP library that has at least one device. It is never closed.
pub struct Hip {
    pub functions: Functions,
    pub describe_fault: Option<DescribeFault>,
    /// The name by which it was opened.
    pub path: PathBuf,
    pub version: Version,
    pub devices: Vec<DeviceInfo>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    pub name: String,
    /// The processor, as LLVM names it: `gfx1100`.
    pub target: String,
    pub uuid: [u8; 16],
    pub total_memory: usize,
}

/// A value of `hipRuntimeGetVersion`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub c_int);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (major, minor) = (runtime_version(1, 0), runtime_version(0, 1));
        write!(f, "{}.{}", self.0 / major, self.0 % major / minor)
    }
}

/// Why a library is of no use. Each message is one line.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(
        "cannot load the HIP library ({dlerror}); install ROCm {OLDEST_VERSION} or later, \
         or set {LIBRARY_VARIABLE} to the path of libamdhip64.so"
    )]
    HipMissing { dlerror: String },
    #[error(
        "cannot load the HIP library ({dlerror}); it needs a newer C++ library than the program \
         has loaded, so put the folder of the one that came with it on LD_LIBRARY_PATH"
    )]
    OldCppLibrary { path: PathBuf, dlerror: String },
    #[error("cannot load the software GPU ({dlerror})")]
    SoftGpuMissing { dlerror: String },
    #[error("{} is not a usable HIP library ({dlerror})", .path.display())]
    Incomplete { path: PathBuf, dlerror: String },
    #[error("{} is HIP {version}, and cuprous needs {OLDEST_VERSION} or later", .path.display())]
    TooOld { path: PathBuf, version: Version },
    #[error("HIP finds no AMD GPU ({cause})")]
    NoDevice { cause: String },
    #[error("the software GPU presents no device, because of {}", .variables.join(" or "))]
    SoftGpuHidden { variables: Vec<&'static str> },
    #[error("HIP does not start: {call} gives {status}")]
    Failed { call: &'static str, status: Status },
    #[error("{}; {}", .0[0], .0[1])]
    Neither(Box<[OpenError; 2]>),
}

impl OpenError {
    /// That of the last library that was tried.
    pub fn last(&self) -> &Self {
        if let Self::Neither(both) = self { &both[1] } else { self }
    }
}

impl Hip {
    /// Opens AMD's own library.
    pub fn open_hardware() -> Result<Self, OpenError> {
        let mut failures = Vec::new();
        for path in candidates() {
            match load(&path) {
                Ok(library) => return Self::start(library, path),
                Err(dlerror) => failures.push((path, dlerror)),
            }
        }
        // A library that is there and does not load says more than one that is absent.
        let absent = |(path, dlerror): &(PathBuf, String)| {
            dlerror.starts_with(&format!("{}: cannot open", path.display()))
        };
        let telling = failures.iter().position(|failure| !absent(failure)).unwrap_or(0);
        let (path, dlerror) = failures.swap_remove(telling);
        Err(match dlerror.contains("libstdc++.so.6: version") {
            true => OpenError::OldCppLibrary { path, dlerror },
            false => OpenError::HipMissing { dlerror },
        })
    }

    /// Opens the software GPU in `lib_dir`.
    pub fn open_soft(lib_dir: &Path) -> Result<Self, OpenError> {
        let path = lib_dir.join(SOFT_GPU_LIBRARY);
        let library = load(&path).map_err(|dlerror| OpenError::SoftGpuMissing { dlerror })?;
        Self::start(library, path).map_err(|fault| match fault {
            OpenError::NoDevice { .. } => {
                let variables = DEVICE_FILTERS[..2].iter().chain(&SOFT_GPU_SETTINGS).copied();
                let mut variables: Vec<_> = variables.filter(is_set).collect();
                // Then it is a list of too many GPUs.
                variables.extend(variables.is_empty().then_some(DeviceChoice::VARIABLE));
                OpenError::SoftGpuHidden { variables }
            }
            fault => fault,
        })
    }

    fn start(library: &Library, path: PathBuf) -> Result<Self, OpenError> {
        let incomplete = |error| OpenError::Incomplete { path: path.clone(), dlerror: text(error) };
        // The version comes first, since an old library also lacks some of the functions.
        // SAFETY: this is the function's type in every release of HIP.
        let get_version = unsafe {
            library.get::<unsafe extern "C" fn(&mut c_int) -> Status>("hipRuntimeGetVersion")
        };
        let get_version = get_version.map_err(incomplete)?;
        let mut version = Version(0);
        // SAFETY: the call only writes through its argument.
        check("hipRuntimeGetVersion", unsafe { get_version(&mut version.0) })?;
        if version < OLDEST_VERSION {
            return Err(OpenError::TooOld { path, version });
        }
        // SAFETY: the library is HIP, and `load` never closes it.
        let functions = unsafe { Functions::resolve(library) }.map_err(incomplete)?;
        let devices = list_devices(&functions)?;
        // SAFETY: the name is ours, and stands for this type.
        let describe_fault = unsafe { library.get(DESCRIBE_FAULT) }.ok().map(|symbol| *symbol);
        Ok(Self { functions, describe_fault, path, version, devices })
    }
}

fn load(path: &Path) -> Result<&'static Library, String> {
    // SAFETY: HIP's initialisers ask nothing of the caller, and its finalisers run only at exit.
    let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map_err(text)?;
    Ok(Box::leak(Box::new(library)))
}

/// What `dlerror` said.
fn text(error: libloading::Error) -> String {
    error.source().unwrap_or(&error).to_string()
}

fn check(call: &'static str, status: Status) -> Result<(), OpenError> {
    match status {
        Status::SUCCESS => Ok(()),
        Status::NO_DEVICE => Err(no_device()),
        _ => Err(OpenError::Failed { call, status }),
    }
}

fn is_set(variable: &&str) -> bool {
    std::env::var_os(variable).is_some()
}

/// HIP gives one code for a missing GPU and for one that the user may not open.
fn no_device() -> OpenError {
    let cause = match OpenOptions::new().read(true).write(true).open("/dev/kfd") {
        Ok(_) => format!("/dev/kfd opens, so look at {}", DEVICE_FILTERS.join(", ")),
        Err(error) => {
            format!("/dev/kfd: {error}; it takes the amdgpu kernel driver and the `render` group")
        }
    };
    OpenError::NoDevice { cause }
}

fn list_devices(hip: &Functions) -> Result<Vec<DeviceInfo>, OpenError> {
    let mut count = 0;
    // SAFETY: the calls only write through their arguments.
    unsafe {
        check("hipInit", (hip.hipInit)(0))?;
        check("hipGetDeviceCount", (hip.hipGetDeviceCount)(&mut count))?;
    }
    if count <= 0 {
        return Err(no_device());
    }
    (0..count).map(|device| describe(hip, device)).collect()
}

fn describe(hip: &Functions, device: c_int) -> Result<DeviceInfo, OpenError> {
    let mut properties = DeviceProperties::ZEROED;
    // SAFETY: `properties` has the layout that the function's name stands for.
    let status = unsafe { (hip.hipGetDevicePropertiesR0600)(&mut properties, device) };
    check("hipGetDevicePropertiesR0600", status)?;

    let string = |bytes| CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy();
    let architecture = string(&properties.architecture);
    Ok(DeviceInfo {
        name: string(&properties.name).into_owned(),
        target: architecture.split(':').next().unwrap_or_default().to_owned(),
        uuid: properties.uuid,
        total_memory: properties.total_memory,
    })
}
