//! The memory that a dispatch may touch. A device address is the host address of the same byte.

/// One allocation that the GPU can reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub start: u64,
    /// The exact size in bytes: one byte more is out of bounds.
    pub len: u64,
    pub read_only: bool,
    /// Pinned or managed memory, on which native floating-point atomics are not to be trusted.
    pub fine_grained: bool,
}

impl Region {
    #[inline(always)]
    pub(super) fn holds(&self, address: u64, size: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset < self.len && size <= self.len - offset
    }
}

/// A snapshot of the accessible regions, sorted by address.
#[derive(Clone, Debug, Default)]
pub struct AddressMap {
    regions: Vec<Region>,
}

impl AddressMap {
    /// Takes regions in any order. They must not overlap.
    ///
    /// # Safety
    /// Whenever this map is given to [`run`](super::run), and until that returns, each region must
    /// be host memory that is valid for reads and, unless it is read-only, for writes.
    pub unsafe fn new(mut regions: Vec<Region>) -> Self {
        regions.sort_unstable_by_key(|region| region.start);
        Self { regions }
    }

    /// The last region that starts at or below `address`, whether or not it reaches that far.
    pub(super) fn at_or_below(&self, address: u64) -> Option<Region> {
        let above = self.regions.partition_point(|region| region.start <= address);
        self.regions[..above].last().copied()
    }
}
