//! One range of memory that the GPU can reach.

use std::fmt;
use std::sync::Arc;

use hip_api::MemoryAccess;

use super::Pages;
use crate::machine::Region;
use crate::topology::{self, MOST_GPUS, Ordinal};

/// Where an allocation came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Device,
    Pinned,
    Managed,
    /// The application's own memory, lent to the GPU.
    Registered,
    /// Physical memory at a reserved address, with what each GPU may do there.
    Mapped {
        access: [MemoryAccess; MOST_GPUS],
    },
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

#[derive(Clone)]
pub(crate) struct Allocation {
    pub(crate) start: usize,
    pub(crate) len: usize,
    pub(crate) kind: Kind,
    pub(crate) gpu: Ordinal,
    backing: Option<Arc<Pages>>,
}

impl Allocation {
    pub(crate) fn new(pages: Pages, kind: Kind) -> Self {
        let (start, len) = (pages.start(), pages.len());
        Self::within(Arc::new(pages), start, len, kind, topology::current())
    }

    pub(super) fn within(
        pages: Arc<Pages>,
        start: usize,
        len: usize,
        kind: Kind,
        gpu: Ordinal,
    ) -> Self {
        Self { start, len, kind, gpu, backing: Some(pages) }
    }

    pub(super) fn pages(&self) -> Option<&Pages> {
        self.backing.as_deref()
    }

    pub(super) fn is_mapping(&self) -> bool {
        matches!(self.kind, Kind::Mapped { .. })
    }

    /// # Safety
    /// The range stays valid for reads and writes for as long as the result is in a table.
    pub(crate) unsafe fn registered(start: usize, len: usize) -> Self {
        Self { start, len, kind: Kind::Registered, gpu: topology::current(), backing: None }
    }

    pub(crate) fn end(&self) -> usize {
        self.start + self.len
    }

    /// How much of the device's capacity it takes.
    pub(super) fn device_bytes(&self) -> usize {
        match self.kind {
            Kind::Device | Kind::Image { .. } => self.len,
            Kind::Pinned | Kind::Managed | Kind::Registered | Kind::Mapped { .. } => 0,
        }
    }

    /// What kernels on `gpu` may touch.
    pub(super) fn regions(&self, gpu: Ordinal) -> impl Iterator<Item = Region> {
        let is_reached = match self.kind {
            Kind::Device => topology::reaches(gpu, self.gpu),
            Kind::Image { .. } => gpu == self.gpu,
            Kind::Mapped { access } => access[gpu] != MemoryAccess::NONE,
            Kind::Pinned | Kind::Managed | Kind::Registered => true,
        };
        let writable = match self.kind {
            Kind::Mapped { access } if access[gpu] == MemoryAccess::READ => self.end(),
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
            .filter(move |region| is_reached && region.len > 0)
    }
}

impl fmt::Display for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Device => "device memory",
            Kind::Pinned => "pinned memory",
            Kind::Managed => "managed memory",
            Kind::Registered => "registered memory",
            Kind::Mapped { .. } => "mapped memory",
            Kind::Image { .. } => "a code object",
        };
        write!(f, "{} bytes of {kind} at {:#x}", self.len, self.start)?;
        if topology::count() != Ok(1) && !self.kind.is_host_visible() {
            write!(f, " on device {}", self.gpu)?;
        }
        Ok(())
    }
}
