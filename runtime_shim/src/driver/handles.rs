//! Handles are numbers that are never used twice, so a stale or foreign one finds nothing.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock};

use crate::code::Code;
use crate::error::Result;

/// A `CUcontext`, `CUstream`, `CUmodule` or the like.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Handle(pub usize);

impl Handle {
    pub const NULL: Self = Self(0);

    /// Handles look like aligned pointers, for clients that keep flags in the low bits.
    pub fn unique() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0xcd00_0000_0000);
        Self(NEXT.fetch_add(16, Ordering::Relaxed))
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// Owns the live objects of one kind.
pub struct Table<T>(RwLock<BTreeMap<Handle, Arc<T>>>);

impl<T> Table<T> {
    pub const fn new() -> Self {
        Self(RwLock::new(BTreeMap::new()))
    }

    pub fn add(&self, make: impl FnOnce(Handle) -> T) -> Arc<T> {
        let handle = Handle::unique();
        let object = Arc::new(make(handle));
        self.0.write().insert(handle, object.clone());
        object
    }

    /// Puts an object back under the handle that it had.
    pub fn restore(&self, handle: Handle, object: Arc<T>) {
        self.0.write().insert(handle, object);
    }

    pub fn all_where(&self, wanted: impl Fn(&T) -> bool) -> Vec<Arc<T>> {
        self.0.read().values().filter(|object| wanted(object)).cloned().collect()
    }

    pub fn get(&self, handle: Handle) -> Result<Arc<T>> {
        Ok(self.0.read().get(&handle).cloned().ok_or(Code::INVALID_HANDLE)?)
    }

    pub fn remove(&self, handle: Handle) -> Result<Arc<T>> {
        Ok(self.0.write().remove(&handle).ok_or(Code::INVALID_HANDLE)?)
    }

    /// The objects are returned so that their destructors, which may wait, run outside the lock.
    pub fn remove_where(&self, doomed: impl Fn(&T) -> bool) -> Vec<Arc<T>> {
        let mut objects = self.0.write();
        objects.extract_if(.., |_, object| doomed(object)).map(|(_, object)| object).collect()
    }
}

/// The children of one object, which are made when they are first asked for.
pub struct Children<K, T>(Mutex<BTreeMap<K, Weak<T>>>);

impl<K: Ord, T> Children<K, T> {
    pub fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// `make` adds the child to its table.
    pub fn get_or_make<Q>(&self, key: &Q, make: impl FnOnce() -> Arc<T>) -> Arc<T>
    where
        K: Borrow<Q>,
        Q: Ord + ToOwned<Owned = K> + ?Sized,
    {
        let mut children = self.0.lock();
        children.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let child = make();
            children.insert(key.to_owned(), Arc::downgrade(&child));
            child
        })
    }
}
