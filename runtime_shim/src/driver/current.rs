//! Each thread's stack of current contexts.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Context, Handle};
use crate::code::Code;
use crate::error::Result;

thread_local! {
    /// It has no destructor, since calls arrive after those have run. Only a thread that ends with
    /// more contexts pushed than fit inline leaks anything.
    static STACK: RefCell<ManuallyDrop<SmallVec<[Handle; 8]>>> =
        const { RefCell::new(ManuallyDrop::new(SmallVec::new_const())) };
}

/// Differs from that of every other thread.
pub fn thread() -> Handle {
    thread_local!(static THREAD: Handle = Handle::unique());
    THREAD.with(|thread| *thread)
}

/// Null if no context is current.
pub fn handle() -> Handle {
    STACK.with_borrow(|stack| stack.last().copied()).unwrap_or(Handle::NULL)
}

/// The current context, in whatever state it is.
pub fn context() -> Result<Arc<Context>> {
    match handle() {
        Handle::NULL => Err(Code::INVALID_CONTEXT.into()),
        handle => Context::find(handle).map_err(|_| Code::CONTEXT_IS_DESTROYED.into()),
    }
}

/// The current context, if it can do work.
pub fn usable() -> Result<Arc<Context>> {
    let context = context()?;
    context.check()?;
    Ok(context)
}

/// For the calls in which a null context means the current one.
pub fn unless_given(handle: Handle) -> Result<Arc<Context>> {
    if handle == Handle::NULL { context() } else { Context::find(handle) }
}

pub fn push(context: &Context) {
    STACK.with_borrow_mut(|stack| stack.push(context.handle));
}

pub fn pop() -> Option<Handle> {
    STACK.with_borrow_mut(|stack| stack.pop())
}
