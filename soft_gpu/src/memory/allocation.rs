//! One range of memory that the GPU can reach.

use std::fmt;

use super::Pages;
use crate::machine::Region;

/// Where an allocation came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Device,
    Pinned,
    Managed,
    /// The application's own memory, lent to the GPU.
    Registered,
    /// A loaded code object, of which kernels may not write the first `read_only` bytes.
    Image {
        read_only: usize,
    },
}

impl Kind {
    pub(crate) fn is_host_visible(self) -> bool {
        matches!(self, Self::Pinned | Self::Managed | Self::Registered)
    }
}

pub(crate) struct Allocation {
    pub(crate) start: usize,
    pub(crate) len: usize,
    pub(crate) kind: Kind,
    _backing: Option<Pages>,
}

impl Allocation {
    pub(crate) fn new(pages: Pages, kind: Kind) -> Self {
        Self { start: pages.start(), len: pages.len(), kind, _backing: Some(pages) }
    }

    /// # Safety
    /// The range stays valid for reads and writes for as long as the result is in a table.
    pub(crate) unsafe fn registered(start: usize, len: usize) -> Self {
        Self { start, len, kind: Kind::Registered, _backing: None }
    }

    pub(crate) fn end(&self) -> usize {
        self.start + self.len
    }

    /// How much of the device's capacity it takes.
    pub(super) fn device_bytes(&self) -> usize {
        match self.kind {
            Kind::Device | Kind::Image { .. } => self.len,
            Kind::Pinned | Kind::Managed | Kind::Registered => 0,
        }
    }

    pub(super) fn regions(&self) -> impl Iterator<Item = Region> {
        let writable = match self.kind {
            Kind::Image { read_only } => self.start + read_only,
            _ => self.start,
        };
        let region = |start: usize, end: usize, read_only| Region {
            start: start as u64,
            len: (end - start) as u64,
            read_only,
            fine_grained: self.kind.is_host_visible(),
        };
        [region(self.start, writable, true), region(writable, self.end(), false)]
            .into_iter()
            .filter(|region| region.len > 0)
    }
}

impl fmt::Display for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Device => "device memory",
            Kind::Pinned => "pinned memory",
            Kind::Managed => "managed memory",
            Kind::Registered => "registered memory",
            Kind::Image { .. } => "a code object",
        };
        write!(f, "{} bytes of {kind} at {:#x}", self.len, self.start)
    }
}
