//! User objects: a program's own resources, which graphs keep alive.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{HostFunction, or_invalid};
use crate::code::Code;
use crate::driver::Handle;
use crate::driver::handles::Table;
use crate::edge::UserData;
use crate::error::{Result, require};

static OBJECTS: Table<UserObject> = Table::new();

pub struct UserObject {
    handle: Handle,
    destroy: HostFunction,
    data: UserData,
    counts: Mutex<Counts>,
}

struct Counts {
    of_program: u64,
    /// How many [`Reference`]s there are.
    of_graphs: u64,
}

/// Some references to an object that a graph, or a launch of it, owns.
pub struct Reference {
    object: Arc<UserObject>,
    count: u32,
}

fn check_count(count: u32) -> Result {
    require((1..=i32::MAX as u32).contains(&count))
}

impl UserObject {
    pub fn create(destroy: HostFunction, data: UserData, count: u32) -> Result<Handle> {
        check_count(count)?;
        let counts = Mutex::new(Counts { of_program: count.into(), of_graphs: 0 });
        Ok(OBJECTS.add(|handle| Self { handle, destroy, data, counts }).handle)
    }

    pub fn find(handle: Handle) -> Result<Arc<Self>> {
        or_invalid(OBJECTS.get(handle))
    }

    pub fn retain(&self, count: u32) -> Result {
        check_count(count)?;
        self.counts.lock().of_program += u64::from(count);
        Ok(())
    }

    pub fn release(&self, count: u32) -> Result {
        check_count(count)?;
        let mut counts = self.counts.lock();
        let left = counts.of_program.checked_sub(count.into());
        counts.of_program = left.ok_or(Code::INVALID_VALUE)?;
        drop(counts);
        self.end_if_unused();
        Ok(())
    }

    fn end_if_unused(&self) {
        let is_unused = matches!(*self.counts.lock(), Counts { of_program: 0, of_graphs: 0 });
        if is_unused && OBJECTS.remove(self.handle).is_ok() {
            (self.destroy)(self.data);
        }
    }
}

impl Reference {
    pub fn new(object: Arc<UserObject>, count: u32) -> Result<Self> {
        check_count(count)?;
        object.counts.lock().of_graphs += 1;
        Ok(Self { object, count })
    }

    pub(super) fn take_from(held: &mut Vec<Self>, object: &UserObject, mut count: u32) -> Result {
        check_count(count)?;
        let is_wanted = |reference: &Self| reference.object.handle == object.handle;
        let total: u64 = held.iter().filter(|it| is_wanted(it)).map(|it| u64::from(it.count)).sum();
        require(u64::from(count) <= total)?;
        held.retain_mut(|reference| {
            let taken = if is_wanted(reference) { count.min(reference.count) } else { 0 };
            (count, reference.count) = (count - taken, reference.count - taken);
            reference.count > 0
        });
        Ok(())
    }
}

impl Clone for Reference {
    fn clone(&self) -> Self {
        self.object.counts.lock().of_graphs += 1;
        Self { object: self.object.clone(), count: self.count }
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        self.object.counts.lock().of_graphs -= 1;
        self.object.end_if_unused();
    }
}
