//! Tables of the objects that callers know by an opaque number.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use hip_api::Status;

use crate::error::Result;

/// No number is given out twice, even by different tables, so a handle that is stale or of another
/// kind is always refused.
pub(crate) struct Handles<T>(BTreeMap<usize, T>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Handles<T> {
    pub(crate) fn insert(&mut self, object: T) -> usize {
        // Small numbers name HIP's built-in streams.
        static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
        let handle = NEXT.fetch_add(align_of::<usize>(), Ordering::Relaxed);
        self.0.insert(handle, object);
        handle
    }

    pub(crate) fn get(&self, handle: usize) -> Result<&T> {
        self.0.get(&handle).ok_or(Status::INVALID_HANDLE)
    }

    pub(crate) fn get_mut(&mut self, handle: usize) -> Result<&mut T> {
        self.0.get_mut(&handle).ok_or(Status::INVALID_HANDLE)
    }

    pub(crate) fn remove(&mut self, handle: usize) -> Result<T> {
        self.0.remove(&handle).ok_or(Status::INVALID_HANDLE)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.0.iter().map(|(&handle, object)| (handle, object))
    }
}
