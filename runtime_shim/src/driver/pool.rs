//! Memory pools, and allocation in the order of a stream.
//!
//! An allocation is made at once, which is in time for any stream. A free does not wait: the block
//! stays in its pool, and serves a request of the same size from the same stream, or from any
//! stream once the first has got that far.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::Arc;

use hip_api::EVENT_DISABLE_TIMING;
use parking_lot::Mutex;

use super::graph::{GraphMemory, Operation};
use super::handles::Table;
use super::{Allocation, Context, Driver, Handle, Origin, Stream, leftovers};
use crate::code::Code;
use crate::error::{Result, require};
use crate::hip::{self, Address, Buffer, Gpu, MemoryKind, PeerAccess};

/// Blocks of other sizes are no use to a request, so a pool reserves at most this many times what
/// it has ever had in use.
const MOST_SURPLUS: u64 = 4;

static POOLS: Table<Pool> = Table::new();

pub struct Pool {
    pub handle: Handle,
    pub gpu: &'static Gpu,
    /// The most bytes that it may hold, or 0 for no limit.
    pub limit: usize,
    pub state: Mutex<PoolState>,
}

#[derive(Default)]
pub struct PoolState {
    /// What it may keep after a synchronisation.
    pub release_threshold: u64,
    /// The ways of reusing memory across streams that are switched off, as the attributes number
    /// them. Only the second is ever used.
    pub reuse_is_off: [bool; 3],
    pub used: u64,
    pub most_used: u64,
    pub most_reserved: u64,
    spare_bytes: u64,
    /// By size.
    spare: BTreeMap<usize, Vec<Spare>>,
    /// By the device that has been given access.
    peers: BTreeMap<c_int, PeerAccess>,
}

struct Spare {
    buffer: Arc<Buffer>,
    stream: u64,
    freed: hip::Event,
}

impl PoolState {
    pub fn reserved(&self) -> u64 {
        self.used + self.spare_bytes
    }
}

impl Pool {
    pub fn create(gpu: &'static Gpu, limit: usize) -> Arc<Self> {
        POOLS.add(|handle| Self { handle, gpu, limit, state: Mutex::default() })
    }

    pub fn find(handle: Handle) -> Result<Arc<Self>> {
        POOLS.get(handle).map_err(|_| Code::INVALID_VALUE.into())
    }

    /// What is still allocated from it stays valid until it is freed.
    pub fn destroy(&self) -> Result {
        let device = Driver::get()?.device(self.gpu.ordinal)?;
        require(self.handle != device.default_pool.handle)?;
        POOLS.remove(self.handle)?;
        self.trim_to(0);
        let mut current = device.pool.lock();
        if current.handle == self.handle {
            *current = device.default_pool.clone();
        }
        Ok(())
    }

    pub fn allocate(self: &Arc<Self>, stream: &Stream, bytes: usize) -> Result<Address> {
        let mut start = Address::NULL;
        let as_node = || {
            let memory = GraphMemory::new(self.gpu, bytes, self.peers()?)?;
            start = memory.start();
            Ok(Operation::Allocate(memory))
        };
        if bytes == 0 || stream.captures(as_node)? {
            return Ok(start);
        }
        stream.queue()?;
        let buffer = match self.reuse(stream.id()?, bytes) {
            Some(buffer) => buffer,
            None => Arc::new(self.grow(bytes)?),
        };
        let mut state = self.state.lock();
        state.used += bytes as u64;
        state.most_used = state.most_used.max(state.used);
        state.most_reserved = state.most_reserved.max(state.reserved());
        drop(state);
        Ok(Allocation::add_from(buffer, Origin::Pool(self.clone())).buffer.start)
    }

    fn reuse(&self, stream: u64, bytes: usize) -> Option<Arc<Buffer>> {
        let PoolState { spare, spare_bytes, reuse_is_off, .. } = &mut *self.state.lock();
        let blocks = spare.get_mut(&bytes)?;
        let is_done = |block: &Spare| !reuse_is_off[1] && block.freed.query().is_ok();
        let own = blocks.iter().rposition(|block| block.stream == stream);
        let block = blocks.remove(own.or_else(|| blocks.iter().position(is_done))?);
        *spare_bytes -= bytes as u64;
        Some(block.buffer)
    }

    fn grow(&self, bytes: usize) -> Result<Buffer> {
        let limit = if self.limit == 0 { u64::MAX } else { self.limit as u64 };
        let room = limit.checked_sub(bytes as u64).ok_or(Code::OUT_OF_MEMORY)?;
        let most_used = self.state.lock().most_used;
        self.trim_to(room.min(MOST_SURPLUS * most_used));
        if self.state.lock().reserved() > room {
            return Err(Code::OUT_OF_MEMORY.into());
        }
        leftovers::reclaiming(self.gpu, || Buffer::new(self.gpu, MemoryKind::Device, bytes))
    }

    /// Takes an allocation back, for reuse behind the work that is now in `stream`.
    pub(super) fn take_back(&self, allocation: &Allocation, stream: &Stream) -> Result {
        let freed = hip::Event::new(stream.context.gpu, EVENT_DISABLE_TIMING)?;
        stream.queue()?.record(&freed)?;
        let (buffer, stream) = (allocation.buffer.clone(), stream.id()?);
        allocation.unlist()?;
        let mut state = self.state.lock();
        state.used -= buffer.size as u64;
        state.spare_bytes += buffer.size as u64;
        state.spare.entry(buffer.size).or_default().push(Spare { buffer, stream, freed });
        drop(state);
        if Self::find(self.handle).is_err() {
            self.trim_to(0);
        }
        Ok(())
    }

    /// Gives up spare blocks until it holds at most `bytes`.
    pub fn trim_to(&self, bytes: u64) {
        let mut state = self.state.lock();
        let mut released = Vec::new();
        while state.reserved() > bytes
            && let Some(mut largest) = state.spare.last_entry()
        {
            match largest.get_mut().pop() {
                Some(block) => {
                    state.spare_bytes -= block.buffer.size as u64;
                    released.push(block);
                }
                None => _ = largest.remove(),
            }
        }
        drop(state);
        if !released.is_empty() {
            leftovers::keep(released);
        }
    }

    pub(super) fn trim_all_on(gpu: &Gpu) {
        POOLS.all_where(|pool| pool.gpu.ordinal == gpu.ordinal).iter().for_each(|it| it.trim_to(0));
    }

    pub fn is_open_to(&self, gpu: &Gpu) -> bool {
        gpu.ordinal == self.gpu.ordinal || self.state.lock().peers.contains_key(&gpu.ordinal)
    }

    pub fn set_open_to(&self, gpu: &'static Gpu, open: bool) -> Result {
        if gpu.ordinal == self.gpu.ordinal {
            return if open { Ok(()) } else { Err(Code::INVALID_DEVICE.into()) };
        }
        let _replaced = match open.then(|| PeerAccess::new(gpu, self.gpu)).transpose()? {
            Some(access) => self.state.lock().peers.insert(gpu.ordinal, access),
            None => self.state.lock().peers.remove(&gpu.ordinal),
        };
        Ok(())
    }

    fn peers(&self) -> Result<Vec<PeerAccess>> {
        self.state
            .lock()
            .peers
            .values()
            .map(|access| PeerAccess::new(access.gpu, self.gpu))
            .collect()
    }
}

impl Context {
    /// After a synchronisation, pools shrink to their thresholds. HIP would wait for the whole
    /// device to free anything, so that is left until the device is idle.
    pub fn release_spare_memory(&self) {
        Stream::release_finished();
        leftovers::release_if_idle();
        let has_excess = |pool: &Pool| {
            let state = pool.state.lock();
            let is_here = pool.gpu.ordinal == self.gpu.ordinal;
            is_here && state.spare_bytes > 0 && state.reserved() > state.release_threshold
        };
        let pools = POOLS.all_where(has_excess);
        if !pools.is_empty() && Stream::all_are_idle_on(self.gpu) {
            for pool in pools {
                let threshold = pool.state.lock().release_threshold;
                pool.trim_to(threshold);
            }
        }
    }
}

impl Allocation {
    pub fn free_in(&self, stream: &Stream) -> Result {
        if stream.captures(|| GraphMemory::at(self.buffer.start).map(Operation::Free))? {
            return Ok(());
        }
        match &self.origin {
            Origin::Pool(pool) => pool.take_back(self, stream),
            Origin::Graph(_) => stream.queue().and_then(|_| self.free()),
            _ => {
                stream.queue()?;
                self.unlist().map(|()| leftovers::keep(self.buffer.clone()))
            }
        }
    }
}
