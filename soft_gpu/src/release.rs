//! The release of HIP that the library presents itself as, and what depends on that.
//!
//! Structures have the same layout in all of them. Where one release is laxer than another, as 6
//! is about a launch's arguments, or crashes, as 7 does on a stale stream, all refuse the call.

use std::env;
use std::ffi::c_int;
use std::sync::LazyLock;

use hip_api::{Status, runtime_version};

use crate::error::{Result, report};

const VARIABLE: &str = "CUPROUS_SOFT_HIP_VERSION";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Release {
    V6_1,
    V6_4,
    V7_1,
}

const SPELLINGS: [(&str, Release); 4] =
    [("6.1", Release::V6_1), ("6.4", Release::V6_4), ("7", Release::V7_1), ("7.1", Release::V7_1)];

static CHOSEN: LazyLock<Result<Release>> = LazyLock::new(|| {
    let Some(setting) = env::var_os(VARIABLE).filter(|it| !it.is_empty()) else {
        return Ok(Release::V7_1);
    };
    let known = SPELLINGS.iter().find(|(spelling, _)| setting == *spelling);
    known.map(|(_, release)| *release).ok_or_else(|| {
        report(format_args!(
            "`{}` is not a value of {VARIABLE}; the valid values are {}",
            setting.display(),
            SPELLINGS.map(|(spelling, _)| spelling).join(", ")
        ));
        Status::INVALID_VALUE
    })
});

impl Release {
    /// Fails if the variable is misspelt.
    pub(crate) fn chosen() -> Result<Self> {
        *CHOSEN
    }

    pub(crate) fn version(self) -> c_int {
        match self {
            Self::V6_1 => runtime_version(6, 1),
            Self::V6_4 => runtime_version(6, 4),
            Self::V7_1 => runtime_version(7, 1),
        }
    }

    pub(crate) fn knows_the_legacy_stream(self) -> bool {
        self >= Self::V6_4
    }

    /// What a kernel gets of a stack limit that has been accepted.
    pub(crate) fn granted_stack(self, limit: u32) -> u32 {
        if self < Self::V6_4 { limit.min(16 << 10) } else { limit }
    }

    pub(crate) fn aborts_at_a_fault(self) -> bool {
        self < Self::V7_1
    }

    /// Whether the last error outlives a call that succeeds.
    pub(crate) fn keeps_the_last_error(self) -> bool {
        self >= Self::V7_1
    }

    /// For a launch of 2³² threads or more along x.
    pub(crate) fn too_many_threads(self) -> Status {
        if self < Self::V7_1 { Status::INVALID_CONFIGURATION } else { Status::INVALID_VALUE }
    }
}
