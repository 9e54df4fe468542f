//! The allocation table: every range that the driver has given out or registered.

use std::collections::BTreeMap;
use std::ffi::c_uint;
use std::sync::Arc;

use parking_lot::RwLock;

use super::attributes::PITCH_ALIGNMENT;
use super::{Context, Handle};
use crate::code::Code;
use crate::error::{Result, require};
use crate::hip::{Address, Buffer, MemoryKind};

/// By start, and by device address too where that differs.
static ALLOCATIONS: RwLock<BTreeMap<Address, Arc<Allocation>>> = RwLock::new(BTreeMap::new());

pub struct Allocation {
    pub id: Handle,
    pub buffer: Buffer,
    /// A managed variable belongs to its library alone.
    pub(super) context: Option<Arc<Context>>,
    /// The library whose variable this is.
    pub(super) library: Option<Handle>,
}

impl Allocation {
    pub(super) fn add(
        buffer: Buffer,
        context: Option<Arc<Context>>,
        library: Option<Handle>,
    ) -> Arc<Self> {
        let starts = [buffer.start, buffer.device_start];
        let allocation = Arc::new(Self { id: Handle::unique(), buffer, context, library });
        ALLOCATIONS.write().extend(starts.map(|start| (start, allocation.clone())));
        allocation
    }

    /// The allocation in which `address` lies, and how far in.
    pub fn containing(address: Address) -> Option<(Arc<Self>, usize)> {
        let allocations = ALLOCATIONS.read();
        let (start, allocation) = allocations.range(..=address).next_back()?;
        let offset = address.0 - start.0;
        (offset < allocation.buffer.size).then(|| (allocation.clone(), offset))
    }

    /// The allocation that holds a whole range, or none if the range begins outside them all.
    pub fn holding(start: Address, bytes: usize) -> Result<Option<Arc<Self>>> {
        let Some((allocation, offset)) = Self::containing(start) else { return Ok(None) };
        require(bytes <= allocation.buffer.size - offset)?;
        Ok(Some(allocation))
    }

    /// The allocation that the program made at exactly `start`.
    pub fn starting_at(start: Address) -> Option<Arc<Self>> {
        let allocation = ALLOCATIONS.read().get(&start).cloned();
        allocation.filter(|found| found.buffer.start == start && found.library.is_none())
    }

    pub fn context_handle(&self) -> Handle {
        self.context.as_ref().map_or(Handle::NULL, |context| context.handle)
    }

    /// Waits for the work that may be using the memory.
    pub fn free(&self) -> Result {
        self.context.as_deref().map_or(Ok(()), Context::synchronize)?;
        let mut allocations = ALLOCATIONS.write();
        // Another thread may have been first.
        require(allocations.remove(&self.buffer.start).is_some())?;
        allocations.remove(&self.buffer.device_start);
        Ok(())
    }

    pub(super) fn free_where(doomed: impl Fn(&Self) -> bool) {
        // HIP frees them once the lock is released.
        let _freed: Vec<_> = ALLOCATIONS.write().extract_if(.., |_, each| doomed(each)).collect();
    }
}

impl Context {
    pub fn allocate(self: Arc<Self>, kind: MemoryKind, bytes: usize) -> Result<Address> {
        require(bytes > 0)?;
        let buffer = Buffer::new(self.gpu, kind, bytes)?;
        Ok(Allocation::add(buffer, Some(self), None).buffer.start)
    }

    /// The address and the pitch.
    pub fn allocate_rows(self: Arc<Self>, width: usize, height: usize) -> Result<(Address, usize)> {
        let pitch = width.checked_next_multiple_of(PITCH_ALIGNMENT as usize);
        let pitch = pitch.ok_or(Code::OUT_OF_MEMORY)?;
        let bytes = pitch.checked_mul(height).ok_or(Code::OUT_OF_MEMORY)?;
        Ok((self.allocate(MemoryKind::Device, bytes)?, pitch))
    }

    pub fn register(self: Arc<Self>, start: Address, bytes: usize, flags: c_uint) -> Result {
        require(start != Address::NULL && bytes > 0)?;
        // HIP 6 does not notice an overlap.
        let last_before_end =
            ALLOCATIONS.read().range(..start.plus(bytes)).next_back().map(|(other, allocation)| {
                (other.plus(allocation.buffer.size), allocation.buffer.kind)
            });
        match last_before_end.filter(|(end, _)| *end > start) {
            Some((_, MemoryKind::Registered { .. })) => {
                Err(Code::HOST_MEMORY_ALREADY_REGISTERED.into())
            }
            Some(_) => Err(Code::INVALID_VALUE.into()),
            None => self.allocate(MemoryKind::Registered { start, flags }, bytes).map(drop),
        }
    }
}
