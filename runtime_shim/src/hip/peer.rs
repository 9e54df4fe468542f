//! Access by one device to the memory of another.

use std::collections::BTreeMap;
use std::ffi::c_int;

use parking_lot::Mutex;

use super::Gpu;
use crate::code::Code;
use crate::error::Result;

/// HIP has one switch for each pair of devices, so its users are counted.
static USERS: Mutex<BTreeMap<(c_int, c_int), usize>> = Mutex::new(BTreeMap::new());

/// While it lives, kernels on `gpu` reach the memory of another device.
pub struct PeerAccess {
    pub gpu: &'static Gpu,
    peer: c_int,
}

impl Gpu {
    pub fn can_access(&self, peer: &Self) -> Result<bool> {
        let mut can = 0;
        // SAFETY: the call only writes `can`.
        unsafe { hip!(self, hipDeviceCanAccessPeer(&mut can, self.ordinal, peer.ordinal))? };
        Ok(can != 0)
    }
}

impl PeerAccess {
    pub fn new(gpu: &'static Gpu, peer: &Gpu) -> Result<Self> {
        if !gpu.can_access(peer)? {
            return Err(Code::PEER_ACCESS_UNSUPPORTED.into());
        }
        let mut users = USERS.lock();
        let count = users.entry((gpu.ordinal, peer.ordinal)).or_default();
        if *count == 0 {
            // SAFETY: the call takes no pointer.
            unsafe { hip!(gpu, hipDeviceEnablePeerAccess(peer.ordinal, 0))? };
        }
        *count += 1;
        Ok(Self { gpu, peer: peer.ordinal })
    }
}

impl Drop for PeerAccess {
    fn drop(&mut self) {
        let mut users = USERS.lock();
        let count = users.entry((self.gpu.ordinal, self.peer)).or_default();
        *count -= 1;
        if *count == 0 {
            // SAFETY: the call takes no pointer.
            self.gpu.release(|| unsafe { hip!(self.gpu, hipDeviceDisablePeerAccess(self.peer)) });
        }
    }
}
