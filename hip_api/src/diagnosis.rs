//! What a library that checks every access can say beyond HIP's error codes. AMD's has none of this.

use crate::{Function, Status};

/// The section of a code object that lists its [`AccessSite`]s. It is not loaded.
pub const SITES_SECTION: &str = ".cuprous.sites";

/// The name of a library's [`DescribeFault`].
pub const DESCRIBE_FAULT: &str = "cuprousDescribeFault";

/// Fails unless a kernel has faulted.
pub type DescribeFault = unsafe extern "C" fn(report: *mut FaultReport) -> Status;

/// One memory instruction of a code object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccessSite {
    /// As the file's symbols count.
    pub address: u64,
    /// What the program has promised of each address that the instruction gets.
    pub alignment: u32,
    /// Where it comes from, in a count of the compiler's own. 0 is nowhere.
    pub place: u32,
}

impl AccessSite {
    pub fn all_in(section: &[u8]) -> impl Iterator<Item = Self> {
        section.as_chunks().0.iter().copied().map(u128::from_le_bytes).map(|record| Self {
            address: record as u64,
            alignment: (record >> 64) as u32,
            place: (record >> 96) as u32,
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct FaultReport {
    pub function: Function,
    /// That of the instruction's [`AccessSite`], or 0.
    pub place: u32,
    pub is_misaligned: bool,
}
