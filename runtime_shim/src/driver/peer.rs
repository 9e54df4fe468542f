//! Access by one context's kernels to the memory of a context on another device.

use std::collections::btree_map::Entry;

use super::{Context, Handle};
use crate::code::Code;
use crate::error::Result;
use crate::hip::PeerAccess;

impl Context {
    pub fn enable_peer(&self, peer: &Self) -> Result {
        match self.settings.lock().peers.entry(peer.handle) {
            Entry::Occupied(_) => Err(Code::PEER_ACCESS_ALREADY_ENABLED.into()),
            Entry::Vacant(place) => {
                PeerAccess::new(self.gpu, peer.gpu).map(|it| _ = place.insert(it))
            }
        }
    }

    pub fn has_peer(&self, peer: Handle) -> bool {
        self.settings.lock().peers.contains_key(&peer)
    }

    pub fn disable_peer(&self, peer: &Self) -> Result {
        let access = self.settings.lock().peers.remove(&peer.handle);
        access.map(drop).ok_or(Code::PEER_ACCESS_NOT_ENABLED.into())
    }
}
