//! The size of a launch, and HIP's rules for it.

use hip_api::Status;

use crate::loader::{ArgumentKind, KernelMetadata};
use crate::properties::{LDS_BYTES, MAX_GRID, MAX_THREADS_PER_BLOCK};

#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) dynamic_lds_bytes: u32,
}

/// Why a launch is refused.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BadLaunch {
    #[error("a grid of {grid:?} blocks of {block:?} threads is empty or beyond the device")]
    Dimensions { grid: [u32; 3], block: [u32; 3] },
    #[error("it is compiled for blocks of at most {limit} threads, not {threads}")]
    BlockTooLarge { threads: u32, limit: u32 },
    #[error("it is compiled for blocks of {required:?} threads, not {block:?}")]
    WrongBlock { block: [u32; 3], required: [u32; 3] },
    #[error("it needs {0} bytes of LDS, and a block can have {LDS_BYTES}")]
    TooMuchLds(u64),
    #[error("it lists `hidden_hostcall_buffer`, which needs PCIe atomics that the device lacks")]
    Hostcall,
    #[error("both `kernelParams` and `extra` are given")]
    TwoArgumentForms,
    #[error("`extra` is not {{1, buffer, 2, &size, 3}}")]
    MalformedExtra,
    #[error("argument {0} is missing")]
    MissingArgument(usize),
    #[error("it has no arguments, but {0} bytes of them are given")]
    UnwantedArguments(usize),
}

impl BadLaunch {
    pub(crate) fn status(&self) -> Status {
        match self {
            Self::BlockTooLarge { .. } | Self::Hostcall => Status::LAUNCH_FAILURE,
            Self::UnwantedArguments(_) => Status::LAUNCH_OUT_OF_RESOURCES,
            _ => Status::INVALID_VALUE,
        }
    }
}

impl Shape {
    /// Whether the device can run it at all. The dispatch packet counts threads in 32 bits.
    pub(crate) fn check_dimensions(&self) -> Result<(), BadLaunch> {
        let Self { grid, block, .. } = *self;
        let axis_fits = |axis: usize| {
            (1..=MAX_GRID[axis]).contains(&grid[axis])
                && (1..=MAX_THREADS_PER_BLOCK).contains(&block[axis])
                && grid[axis].checked_mul(block[axis]).is_some()
        };
        if (0..3).all(axis_fits) && self.threads_per_block() <= MAX_THREADS_PER_BLOCK {
            Ok(())
        } else {
            Err(BadLaunch::Dimensions { grid, block })
        }
    }

    pub(super) fn check(&self, kernel: &KernelMetadata) -> Result<(), BadLaunch> {
        self.check_dimensions()?;
        let threads = self.threads_per_block();
        if threads > kernel.max_threads {
            return Err(BadLaunch::BlockTooLarge { threads, limit: kernel.max_threads });
        }
        if let Some(required) = kernel.required_block.filter(|&required| required != self.block) {
            return Err(BadLaunch::WrongBlock { block: self.block, required });
        }
        let lds_bytes = u64::from(kernel.static_lds_bytes) + u64::from(self.dynamic_lds_bytes);
        if lds_bytes > LDS_BYTES.into() {
            return Err(BadLaunch::TooMuchLds(lds_bytes));
        }
        if kernel.arguments.iter().any(|it| it.kind == ArgumentKind::HiddenHostcallBuffer) {
            return Err(BadLaunch::Hostcall);
        }
        Ok(())
    }

    fn threads_per_block(&self) -> u32 {
        self.block.iter().product()
    }
}
