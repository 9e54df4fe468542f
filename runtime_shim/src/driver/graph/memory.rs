//! The memory of allocation nodes. Its address must be known before any launch, so it is allocated
//! with the node, and kept while a graph refers to it or the program has yet to free it.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::{Arc, OnceLock};

use hip_api::{AccessGrant, MemoryAccess, MemoryLocation};
use parking_lot::Mutex;

use crate::code::Code;
use crate::driver::{Allocation, Handle, Origin, leftovers};
use crate::error::{Result, require};
use crate::hip::{Address, Buffer, Gpu, MemoryKind, PeerAccess};

/// By device.
static USAGE: Mutex<BTreeMap<c_int, Usage>> = Mutex::new(BTreeMap::new());

/// What graphs hold on one device. They reserve no more than they use.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub bytes: u64,
    pub most_used: u64,
    pub most_reserved: u64,
}

impl Usage {
    pub fn of<T>(gpu: &Gpu, access: impl FnOnce(&mut Self) -> T) -> T {
        access(USAGE.lock().entry(gpu.ordinal).or_default())
    }
}

pub struct GraphMemory {
    pub allocation: Arc<Allocation>,
    /// The graph that allocates it.
    owner: OnceLock<Handle>,
    /// The graphs that free it.
    freers: Mutex<Vec<Handle>>,
    /// From the launch of its allocation until its free, it keeps itself.
    life: Mutex<Option<Arc<Self>>>,
    /// The other devices that reach it.
    pub grants: Vec<AccessGrant>,
    peers: Vec<PeerAccess>,
}

impl GraphMemory {
    pub fn new(gpu: &'static Gpu, bytes: usize, peers: Vec<PeerAccess>) -> Result<Arc<Self>> {
        require(bytes > 0)?;
        let buffer =
            Arc::new(leftovers::reclaiming(gpu, || Buffer::new(gpu, MemoryKind::Device, bytes))?);
        Usage::of(gpu, |usage| {
            usage.bytes += bytes as u64;
            usage.most_used = usage.most_used.max(usage.bytes);
            usage.most_reserved = usage.most_reserved.max(usage.bytes);
        });
        let grant = |peer: &PeerAccess| AccessGrant {
            location: MemoryLocation::device(peer.gpu.ordinal),
            access: MemoryAccess::READ_WRITE,
        };
        Ok(Arc::new_cyclic(|this| Self {
            allocation: Allocation::add_from(buffer, Origin::Graph(this.clone())),
            owner: OnceLock::new(),
            freers: Mutex::default(),
            life: Mutex::default(),
            grants: peers.iter().map(grant).collect(),
            peers,
        }))
    }

    pub fn at(start: Address) -> Result<Arc<Self>> {
        let found = Allocation::starting_at(start).and_then(|it| match &it.origin {
            Origin::Graph(memory) => memory.upgrade(),
            _ => None,
        });
        Ok(found.ok_or(Code::INVALID_VALUE)?)
    }

    pub fn start(&self) -> Address {
        self.allocation.buffer.start
    }

    pub(super) fn set_owner(&self, graph: Handle) {
        self.owner.get_or_init(|| graph);
    }

    /// A graph frees it at most once, and if its own graph does, no other may.
    pub(super) fn claim_free(&self, graph: Handle) -> Result {
        let mut freers = self.freers.lock();
        let is_owner = |graph: &Handle| self.owner.get() == Some(graph);
        let involves_owner = is_owner(&graph) || freers.iter().any(is_owner);
        require(freers.is_empty() || !involves_owner && !freers.contains(&graph))?;
        freers.push(graph);
        Ok(())
    }

    pub(super) fn give_up_free(&self, graph: Handle) {
        self.freers.lock().retain(|freer| *freer != graph);
    }

    pub(super) fn is_live(&self) -> bool {
        self.life.lock().is_some()
    }

    pub(super) fn begin_life(self: &Arc<Self>) {
        *self.life.lock() = Some(self.clone());
    }

    pub fn end_life(&self) -> Result {
        let life = self.life.lock().take();
        require(life.is_some())
    }
}

impl Drop for GraphMemory {
    fn drop(&mut self) {
        let buffer = &self.allocation.buffer;
        Usage::of(buffer.gpu, |usage| usage.bytes -= buffer.size as u64);
        // Nothing else takes it off the list.
        let _ = self.allocation.unlist();
        leftovers::keep((buffer.clone(), std::mem::take(&mut self.peers)));
    }
}
