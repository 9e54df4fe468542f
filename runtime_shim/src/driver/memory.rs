//! The allocation table: every range that the driver has given out or registered.

use std::collections::BTreeMap;
use std::ffi::c_uint;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock};

use super::advice::Advice;
use super::attributes::PITCH_ALIGNMENT;
use super::graph::{GraphMemory, capture};
use super::mapping::Mapping;
use super::{Context, Handle, Pool, leftovers};
use crate::code::Code;
use crate::error::{Result, require};
use crate::hip::{Address, Buffer, MemoryKind};

/// By start, and by device address too where that differs.
static ALLOCATIONS: RwLock<BTreeMap<Address, Arc<Allocation>>> = RwLock::new(BTreeMap::new());

pub struct Allocation {
    pub id: Handle,
    pub buffer: Arc<Buffer>,
    pub origin: Origin,
    /// Whether even a plain copy within the device makes the host wait.
    pub is_synchronous: AtomicBool,
    pub advice: Mutex<Advice>,
    /// A managed variable belongs to its library alone.
    pub(super) context: Option<Arc<Context>>,
    /// The library whose variable this is.
    pub(super) library: Option<Handle>,
}

/// What an allocation came from. Only a plain one belongs to a context.
pub enum Origin {
    Plain,
    Pool(Arc<Pool>),
    Graph(Weak<GraphMemory>),
    Mapping(Mapping),
}

impl Allocation {
    pub(super) fn add(
        buffer: Buffer,
        context: Option<Arc<Context>>,
        library: Option<Handle>,
    ) -> Arc<Self> {
        Self { context, library, ..Self::new(Arc::new(buffer), Origin::Plain) }.list()
    }

    pub(super) fn add_from(buffer: Arc<Buffer>, origin: Origin) -> Arc<Self> {
        Self::new(buffer, origin).list()
    }

    fn new(buffer: Arc<Buffer>, origin: Origin) -> Self {
        let (is_synchronous, advice, context, library) = Default::default();
        Self { id: Handle::unique(), buffer, origin, is_synchronous, advice, context, library }
    }

    fn list(self) -> Arc<Self> {
        let (starts, allocation) = ([self.buffer.start, self.buffer.device_start], Arc::new(self));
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

    /// The allocation that holds a whole range, or none if the range begins outside them all. The
    /// range may run on from one mapping into the next.
    pub fn holding(start: Address, bytes: usize) -> Result<Option<Arc<Self>>> {
        let Some((allocation, offset)) = Self::containing(start) else { return Ok(None) };
        let mut room = allocation.buffer.size - offset;
        while room < bytes {
            let next = Self::starting_at(start.plus(room)).filter(|it| it.mapping().is_some());
            room += next.ok_or(Code::INVALID_VALUE)?.buffer.size;
        }
        Ok(Some(allocation))
    }

    /// The last allocation that shares a byte with a range.
    pub(super) fn overlapping(start: Address, bytes: usize) -> Option<Arc<Self>> {
        let allocations = ALLOCATIONS.read();
        let (other, allocation) = allocations.range(..start.plus(bytes)).next_back()?;
        (other.plus(allocation.buffer.size) > start).then(|| allocation.clone())
    }

    pub fn mapping(&self) -> Option<&Mapping> {
        if let Origin::Mapping(mapping) = &self.origin { Some(mapping) } else { None }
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
        match &self.origin {
            Origin::Graph(memory) => memory.upgrade().ok_or(Code::INVALID_VALUE)?.end_life(),
            Origin::Pool(pool) => {
                self.unlist().map(|()| pool.state.lock().used -= self.buffer.size as u64)
            }
            _ => self.unlist(),
        }
    }

    /// The memory goes back to HIP when the last holder lets go.
    pub(super) fn unlist(&self) -> Result {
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
        capture::forbid_unsafe_call()?;
        let buffer = leftovers::reclaiming(self.gpu, || Buffer::new(self.gpu, kind, bytes))?;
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
        match Allocation::overlapping(start, bytes).map(|other| other.buffer.kind) {
            Some(MemoryKind::Registered { .. }) => Err(Code::HOST_MEMORY_ALREADY_REGISTERED.into()),
            Some(_) => Err(Code::INVALID_VALUE.into()),
            None => self.allocate(MemoryKind::Registered { start, flags }, bytes).map(drop),
        }
    }
}
