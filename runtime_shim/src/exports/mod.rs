//! The entry points, grouped as in NVIDIA's manual, and their look-up by name and version.

mod context;
mod copy;
mod cudart;
mod device;
mod event;
mod fill;
mod function;
mod general;
mod jit;
mod launch;
mod library;
mod memory;
mod module;
mod pointer;
mod stream;
mod unsupported;

use std::ffi::c_int;
use std::sync::LazyLock;

use crate::edge::EntryPoint;

/// By name, then by version. The CUDA runtime looks up some 500 names before anything else.
static SORTED: LazyLock<Vec<(&str, &EntryPoint)>> = LazyLock::new(|| {
    let groups = [
        context::ENTRY_POINTS,
        copy::ENTRY_POINTS,
        device::ENTRY_POINTS,
        event::ENTRY_POINTS,
        fill::ENTRY_POINTS,
        function::ENTRY_POINTS,
        general::ENTRY_POINTS,
        launch::ENTRY_POINTS,
        library::ENTRY_POINTS,
        memory::ENTRY_POINTS,
        module::ENTRY_POINTS,
        pointer::ENTRY_POINTS,
        stream::ENTRY_POINTS,
        unsupported::ENTRY_POINTS,
    ];
    let mut all: Vec<_> = groups.into_iter().flatten().map(|entry| (entry.name(), entry)).collect();
    all.sort_by_key(|(name, entry)| (*name, entry.since));
    all
});

/// `CUdriverProcAddressQueryResult`, but for success.
#[derive(Clone, Copy)]
enum Missing {
    UnknownName = 1,
    VersionTooLow = 2,
}

/// The newest form of the function `name` that CUDA `version` has.
fn look_up(name: &[u8], version: c_int) -> Result<&'static EntryPoint, Missing> {
    let first = SORTED.partition_point(|(other, _)| other.as_bytes() < name);
    let named = SORTED[first..].iter().take_while(|(other, _)| other.as_bytes() == name);
    let mut forms = named.map(|(_, entry)| *entry).peekable();
    forms.peek().ok_or(Missing::UnknownName)?;
    forms.take_while(|entry| entry.since <= version).last().ok_or(Missing::VersionTooLow)
}
