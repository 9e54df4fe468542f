//! The checks of what an AMD GPU needs: the kernel's driver, its device files, and HIP.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::{env, ops};

use anyhow::{Result, anyhow};
use hip_api::{DEVICE_FILTERS, Hip, LIBRARY_VARIABLE, OpenError};
use llvm_backend::Target;

use super::{USE_SOFT_GPU, cured_by, devices};

const KFD: &str = "/dev/kfd";
const RENDER_NODES: ops::Range<u32> = 128..192;

pub fn kernel_driver() -> Result<String> {
    open_device(KFD).map_err(|error| cannot_open(KFD, &error))
}

pub fn render_node() -> Result<String> {
    let nodes = RENDER_NODES.map(|number| open_device(&format!("/dev/dri/renderD{number}")));
    // One that opens is best, then one that is there.
    let best = nodes.min_by_key(|it| it.as_ref().err().map(|e| e.kind() == ErrorKind::NotFound));
    best.expect("the range is not empty").map_err(|error| cannot_open("/dev/dri/renderD*", &error))
}

fn open_device(path: &str) -> io::Result<String> {
    File::options().read(true).write(true).open(path).map(|_| path.to_owned())
}

fn cannot_open(device: &str, error: &io::Error) -> anyhow::Error {
    let fault = format!("cannot open {device}: {error}");
    if error.raw_os_error() == Some(libc::EACCES) {
        cured_by(fault, "sudo usermod -aG render,video \"$USER\"    # then log in again")
    } else if File::open("/sys/module/amdgpu").is_ok() {
        cured_by(
            format!("{fault}; amdgpu is loaded, so this may be a container without the GPU"),
            "docker run --device /dev/kfd --device /dev/dri IMAGE",
        )
    } else {
        cured_by(format!("{fault}; the amdgpu driver is not loaded"), "sudo modprobe amdgpu")
    }
}

pub fn hip(opened: &Result<Hip, OpenError>) -> Result<String> {
    let hip = opened.as_ref().map_err(|fault| match cure_for_hip(fault) {
        Some(command) => cured_by(fault, command),
        None => anyhow!("{fault}"),
    })?;
    Ok(format!("{} is HIP {}, with {}", hip.path.display(), hip.version, devices(hip)))
}

fn cure_for_hip(fault: &OpenError) -> Option<String> {
    let filters = DEVICE_FILTERS.into_iter().filter(|name| env::var_os(name).is_some());
    let filters: Vec<_> = filters.collect();
    Some(match fault {
        OpenError::OldCppLibrary { path, .. } => {
            let dir = path.parent().filter(|dir| *dir != Path::new(""))?.to_str()?;
            let dir = shlex::try_quote(dir).ok()?;
            format!("export LD_LIBRARY_PATH={dir}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}")
        }
        OpenError::NoDevice { .. } if !filters.is_empty() => format!("unset {}", filters.join(" ")),
        // The checks of the device files have given the cure.
        OpenError::NoDevice { .. } if kernel_driver().and(render_node()).is_err() => return None,
        OpenError::NoDevice { .. } | OpenError::Failed { .. } => {
            "sudo dmesg | grep -E 'amdgpu|kfd'    # says why the kernel offers no GPU".to_owned()
        }
        _ if env::var_os(LIBRARY_VARIABLE).is_some_and(|it| !it.is_empty()) => {
            format!("unset {LIBRARY_VARIABLE}")
        }
        _ => command_that_installs_hip().to_owned(),
    })
}

fn command_that_installs_hip() -> &'static str {
    let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
    let is_like = |system| release.lines().any(|it| it.starts_with("ID") && it.contains(system));
    if is_like("fedora") {
        "sudo dnf install rocm-hip"
    } else if is_like("arch") {
        "sudo pacman -S hip-runtime-amd"
    } else if is_like("debian") {
        "sudo apt install rocm-hip-runtime    # from AMD's ROCm repository"
    } else {
        "conda install -c conda-forge hip-runtime-amd"
    }
}

/// Programs use the first device unless they choose another.
pub fn check_supported(hip: &Hip) -> Result<()> {
    let command = match hip.devices.iter().position(|gpu| Target::named(&gpu.target).is_ok()) {
        Some(0) => return Ok(()),
        Some(index) => format!("export HIP_VISIBLE_DEVICES={}", number_of_visible(index)),
        None => USE_SOFT_GPU.to_owned(),
    };
    let (first, supported) = (&hip.devices[0].target, Target::all_by_family());
    Err(cured_by(format!("the first GPU is a {first}, and cuprous supports {supported}"), command))
}

/// The number in the machine of the device that HIP lists at `index`.
fn number_of_visible(index: usize) -> usize {
    let list = DEVICE_FILTERS[..2].iter().flat_map(env::var).find(|list| !list.is_empty());
    list.and_then(|list| list.split(',').nth(index)?.parse().ok()).unwrap_or(index)
}
