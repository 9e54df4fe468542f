//! Why a code object does not load.

use hip_api::Status;

use crate::machine::DescriptorError;
use crate::target::OVERRIDE_VARIABLE;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("it is neither a 64-bit ELF file nor an uncompressed offload bundle")]
    UnknownFormat,
    #[error("the offload bundle has no entry for {0}")]
    NoBundleEntry(String),
    #[error("it is not valid ELF: {0}")]
    Elf(#[from] object::Error),
    #[error("it is not for AMDGPU under HSA")]
    NotAmdgpu,
    #[error("it is not linked as a shared object")]
    NotLinked,
    #[error("its ELF ABI version is {0}, not that of code object version 4, 5 or 6")]
    AbiVersion(u8),
    #[error("it is for another processor than {target} (e_flags {flags:#x})")]
    OtherProcessor { flags: u32, target: String },
    #[error(
        "it is for {id}, as {OVERRIDE_VARIABLE} asks, but a {hardware} cannot run that processor's code"
    )]
    OtherFamily { id: String, hardware: &'static str },
    #[error("it has no {0}")]
    Missing(&'static str),
    #[error("{0} lies outside its segments")]
    OutsideImage(String),
    #[error("it has more than one executable segment")]
    SplitCode,
    #[error("symbol `{0}` is undefined, and HIP links nothing across code objects")]
    Undefined(String),
    #[error("it needs relocation {0:?}, which ROCm's loader does not apply")]
    Relocation(object::RelocationFlags),
    #[error("its metadata note is invalid: {0}")]
    Metadata(#[from] rmp_serde::decode::Error),
    #[error("its metadata is version {version:?} for `{target}`, which its header contradicts")]
    MetadataMismatch { version: [u32; 2], target: String },
    #[error("kernel `{kernel}` {problem}")]
    Kernel { kernel: String, problem: &'static str },
    #[error("in kernel `{kernel}`, {error}")]
    Descriptor { kernel: String, error: DescriptorError },
    #[error("there is no memory for its {0} bytes")]
    OutOfMemory(u64),
}

impl Refusal {
    pub(crate) fn status(&self) -> Status {
        match self {
            Self::UnknownFormat => Status::INVALID_IMAGE,
            Self::NoBundleEntry(_)
            | Self::NotAmdgpu
            | Self::OtherProcessor { .. }
            | Self::OtherFamily { .. } => Status::NO_BINARY_FOR_GPU,
            Self::OutOfMemory(_) => Status::OUT_OF_MEMORY,
            _ => Status::INVALID_KERNEL_FILE,
        }
    }
}
