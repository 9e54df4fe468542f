//! The options that say what a SPIR-V device has, which `compile` and `check` share.

use kernel_abi::CompileError;
use llvm_backend::Target;
use llvm_backend::spirv::{Dialect, Version};
use ptx_ir::opencl::Device;

/// What `--gpu` calls the target.
pub const SPIRV: &str = "spirv";

/// Any other target that `--gpu` names.
pub fn processor(name: &str) -> Result<&'static Target, CompileError> {
    let with_spirv = |error| CompileError::UnsupportedTarget(format!("{error}; and {SPIRV}"));
    Target::named(name).map_err(with_spirv)
}

#[derive(Clone, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Options for --gpu spirv")]
pub struct SpirvOptions {
    /// The version of SPIR-V, from 1.0 to 1.6 [default: 1.4]
    #[arg(long, value_name = "VERSION")]
    spirv_version: Option<String>,

    /// Extensions that the module may use, such as SPV_EXT_shader_atomic_float_add
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    spirv_ext: Vec<String>,

    /// Refuse a kernel that uses f16, for a device that lacks it
    #[arg(long)]
    no_fp16: bool,

    /// Refuse a kernel that uses f64, for a device that lacks it
    #[arg(long)]
    no_fp64: bool,
}

impl SpirvOptions {
    pub fn are_given(&self) -> bool {
        *self != Self::default()
    }

    pub fn dialect(&self) -> Result<Dialect, CompileError> {
        let version = self.spirv_version.as_deref().map_or(Ok(Version::DEFAULT), str::parse)?;
        // LLVM's own tools want a `+` before each.
        let names = self.spirv_ext.iter().map(|name| name.strip_prefix('+').unwrap_or(name));
        Dialect::new(version, names.map(str::to_owned).collect())
    }

    pub fn device(&self) -> Result<Device, CompileError> {
        Ok(Device { has_fp16: !self.no_fp16, has_fp64: !self.no_fp64, ..self.dialect()?.device() })
    }

    pub fn to_arguments(&self) -> impl Iterator<Item = String> {
        let Self { spirv_version, spirv_ext, no_fp16, no_fp64 } = self;
        let version = spirv_version.iter().map(|version| format!("--spirv-version={version}"));
        let extensions = spirv_ext.iter().map(|name| format!("--spirv-ext={name}"));
        let flags = [no_fp16.then_some("--no-fp16"), no_fp64.then_some("--no-fp64")];
        version.chain(extensions).chain(flags.into_iter().flatten().map(str::to_owned))
    }
}
