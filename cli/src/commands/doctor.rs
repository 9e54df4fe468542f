//! `cuprous doctor`: says what was found, and how to fix what was not.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use hip_api::{DeviceChoice, Hip, SOFT_GPU_LIBRARY};
use kernel_cache::Cache;

use crate::layout::{self, DRIVER_LIBRARY};

/// Check the installation, the GPU and the cache
///
/// Exits with 0 if CUDA programs will run, on an AMD GPU or on the software GPU.
#[derive(clap::Args)]
pub struct Args {}

/// What a failed check means.
#[derive(Clone, Copy)]
enum Failure {
    /// Programs run, but not as well as they could.
    Warning,
    Error,
}

pub fn run(Args {}: Args) -> Result<ExitCode> {
    let checks = [
        ("CUDA driver", Failure::Error, library(DRIVER_LIBRARY)),
        ("software GPU", Failure::Warning, library(SOFT_GPU_LIBRARY)),
        ("kernel driver", Failure::Warning, kernel_driver()),
        ("HIP", Failure::Warning, hardware()),
        ("cache", Failure::Warning, cache()),
        ("device", Failure::Error, chosen_device()),
    ];

    let mut out = io::stdout().lock();
    writeln!(out, "cuprous {}", env!("CARGO_PKG_VERSION"))?;
    let mut exit_code = ExitCode::SUCCESS;
    for (subject, failure, finding) in checks {
        let (mark, text) = match (finding, failure) {
            (Ok(found), _) => ("ok", found),
            (Err(fault), Failure::Warning) => ("warning", fault.to_string()),
            (Err(fault), Failure::Error) => {
                exit_code = ExitCode::FAILURE;
                ("error", fault.to_string())
            }
        };
        writeln!(out, "{mark:<8} {subject:<14} {text}")?;
    }
    Ok(exit_code)
}

fn library(name: &str) -> Result<String> {
    Ok(layout::library(name)?.display().to_string())
}

fn kernel_driver() -> Result<String> {
    const KFD: &str = "/dev/kfd";
    let Err(error) = OpenOptions::new().read(true).write(true).open(KFD) else {
        return Ok(KFD.to_owned());
    };
    let cure = match error.kind() {
        io::ErrorKind::PermissionDenied => {
            "run `sudo usermod -aG render,video $USER`, and log in again"
        }
        _ => {
            "with an AMD GPU, run `sudo modprobe amdgpu`, \
             or start the container with `--device /dev/kfd --device /dev/dri`"
        }
    };
    Err(anyhow!("cannot open {KFD} ({error}); {cure}"))
}

fn hardware() -> Result<String> {
    let hip = Hip::open_hardware()?;
    Ok(format!("{} is HIP {}, with {}", hip.path.display(), hip.version, devices(&hip)))
}

fn cache() -> Result<String> {
    let cache = Cache::from_env()?;
    cache.check_writable().map_err(|fault| {
        anyhow!("{fault}; set CUPROUS_CACHE_DIR to a writable folder, or every run compiles again")
    })?;
    Ok(cache.dir().display().to_string())
}

pub(super) fn chosen_device() -> Result<String> {
    let choice = DeviceChoice::from_env()?;
    let selection = choice.open(&layout::lib_dir()?).map_err(|fault| match choice {
        DeviceChoice::Hip => anyhow!("{fault}; or set CUPROUS_DEVICE=soft for the software GPU"),
        _ => fault.into(),
    })?;
    let reason = selection.fallback_reason.map_or("", |_| ", since there is no usable AMD GPU");
    Ok(format!("programs run on {}{reason}", devices(&selection.hip)))
}

fn devices(hip: &Hip) -> String {
    let described: Vec<_> = (hip.devices.iter())
        .map(|gpu| format!("{} ({}, {} MiB)", gpu.name, gpu.target, gpu.total_memory >> 20))
        .collect();
    described.join(" and ")
}
