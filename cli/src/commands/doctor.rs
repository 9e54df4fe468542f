//! `cuprous doctor`: says what was found, and how to fix what was not.

mod hardware;
mod variables;

use std::env;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use compile_worker::Limits;
use hip_api::{DeviceChoice, Hip, OVERRIDE_VARIABLE, OpenError, SOFT_GPU_LIBRARY};
use kernel_abi::{Capability, MatrixPath, Setting, SharedOverflow};
use kernel_cache::{Cache, Error, LIMIT_VARIABLE};
use llvm_backend::TARGETS;

use crate::layout::{self, DRIVER_LIBRARY, HOOKS_LIBRARY};

/// Check the installation, the GPU and the cache
///
/// Exits with 0 if CUDA programs will run, on an AMD GPU or on the software GPU.
#[derive(clap::Args)]
pub struct Args {}

const USE_SOFT_GPU: &str = "export CUPROUS_DEVICE=soft";
const USE_ANOTHER_CACHE: &str = "export CUPROUS_CACHE_DIR=\"$(mktemp -d)\"";
const INDENTED_LINE: &str = "\n                        ";

/// What a failed check means.
#[derive(Clone, Copy)]
enum Failure {
    /// Programs run, but not as well as they could.
    Warning,
    Error,
}

pub fn run(Args {}: Args) -> Result<ExitCode> {
    let hip = Hip::open_hardware();
    let checks = [
        ("CUDA driver", Failure::Error, driver()),
        ("software GPU", Failure::Warning, library(SOFT_GPU_LIBRARY)),
        ("kernel driver", Failure::Warning, hardware::kernel_driver()),
        ("render node", Failure::Warning, hardware::render_node()),
        ("HIP", Failure::Warning, hardware::hip(&hip)),
        ("cache", Failure::Warning, cache()),
        ("variables", Failure::Warning, variables::check_names()),
        ("device", Failure::Error, chosen_device()),
    ];

    let mut out = io::stdout().lock();
    writeln!(out, "cuprous {}", env!("CARGO_PKG_VERSION"))?;
    let mut exit_code = ExitCode::SUCCESS;
    for (subject, failure, finding) in checks {
        let (mark, text) = match (finding, failure) {
            (Ok(found), _) => ("ok", found),
            (Err(fault), Failure::Warning) => ("warning", format!("{fault:#}")),
            (Err(fault), Failure::Error) => {
                exit_code = ExitCode::FAILURE;
                ("error", format!("{fault:#}"))
            }
        };
        writeln!(out, "{mark:<8} {subject:<14} {}", text.replace('\n', INDENTED_LINE))?;
    }
    writeln!(out, "\nSupported GPUs:")?;
    for target in TARGETS {
        writeln!(out, "  {:<8} {:<9} {}", target.name, target.family(), target.products)?;
    }
    Ok(exit_code)
}

fn driver() -> Result<String> {
    let driver = library(DRIVER_LIBRARY)?;
    let blas = blas_exports::LIBRARIES.map(|library| library.file_name());
    for name in [HOOKS_LIBRARY, blas_exports::IMPLEMENTATION].into_iter().chain(blas) {
        library(name)?;
    }
    let settings = MatrixPath::from_env().and(SharedOverflow::from_env());
    settings.map_err(|fault| cured_by(&fault, format!("unset {}", fault.variable)))?;
    Limits::from_env().map_err(|fault| cured_by(&fault, format!("unset {}", fault.variable)))?;
    Ok(driver)
}

fn library(name: &str) -> Result<String> {
    Ok(layout::library(name)?.display().to_string())
}

/// A fault, and on a line of its own the command that cures it.
fn cured_by(fault: impl Display, command: impl Display) -> anyhow::Error {
    anyhow!("{fault}\ncure: {command}")
}

fn cache() -> Result<String> {
    let cache = Cache::from_env().map_err(|fault| match fault {
        Error::BadLimit(_) => cured_by(fault, format!("unset {LIMIT_VARIABLE}")),
        _ => cured_by(fault, USE_ANOTHER_CACHE),
    })?;
    cache.check_writable().map_err(|fault| {
        cured_by(
            format!(
                "{fault}; set CUPROUS_CACHE_DIR to a writable folder, or every run compiles again"
            ),
            USE_ANOTHER_CACHE,
        )
    })?;
    Ok(cache.dir().display().to_string())
}

pub(super) fn chosen_device() -> Result<String> {
    Capability::from_env().map_err(|fault| cured_by(fault, "unset CUPROUS_COMPUTE_CAPABILITY"))?;
    let choice = DeviceChoice::from_env().map_err(|it| cured_by(it, "unset CUPROUS_DEVICE"))?;
    let selection =
        choice.open(&layout::lib_dir()?).map_err(|fault| match (choice, fault.last()) {
            (DeviceChoice::Hip, _) => cured_by(fault, USE_SOFT_GPU),
            (_, OpenError::SoftGpuHidden { variables }) => {
                cured_by(&fault, format!("unset {}", variables.join(" ")))
            }
            _ => fault.into(),
        })?;
    hardware::check_supported(&selection.hip)?;
    let reason = selection.fallback_reason.map_or("", |_| ", since there is no usable AMD GPU");
    let renamed = env::var(OVERRIDE_VARIABLE).ok().filter(|version| !version.is_empty());
    let renamed =
        renamed.map_or(String::new(), |it| format!(", named by {OVERRIDE_VARIABLE}={it}"));
    Ok(format!("programs run on {}{renamed}{reason}", devices(&selection.hip)))
}

fn devices(hip: &Hip) -> String {
    let described: Vec<_> = (hip.devices.iter())
        .map(|gpu| format!("{} ({}, {} MiB)", gpu.name, gpu.target, gpu.total_memory >> 20))
        .collect();
    described.join(" and ")
}
