//! The GPUs that the library presents, each thread's current one, and which reach which.

use std::cell::Cell;
use std::env;
use std::ffi::c_int;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use hip_api::Status;

use crate::error::{Result, report, require};

const COUNT_VARIABLE: &str = "CUPROUS_SOFT_DEVICES";
pub(crate) const MOST_GPUS: usize = 8;

/// The position of a visible GPU.
pub(crate) type Ordinal = usize;

/// The slot in the machine of each visible GPU.
static VISIBLE: LazyLock<Vec<u8>> = LazyLock::new(visible);
/// By the GPU that accesses, then by the one that owns the memory.
static PEER_ACCESS: [[AtomicBool; MOST_GPUS]; MOST_GPUS] =
    [const { [const { AtomicBool::new(false) }; _] }; _];

thread_local!(static CURRENT: Cell<Ordinal> = const { Cell::new(0) });

pub(crate) fn count() -> Result<usize> {
    require(!VISIBLE.is_empty(), Status::NO_DEVICE).map(|()| VISIBLE.len())
}

pub(crate) fn check(ordinal: c_int) -> Result<Ordinal> {
    usize::try_from(ordinal).ok().filter(|it| *it < VISIBLE.len()).ok_or(Status::INVALID_DEVICE)
}

pub(crate) fn slot(ordinal: Ordinal) -> u8 {
    VISIBLE[ordinal]
}

pub(crate) fn current() -> Ordinal {
    CURRENT.get()
}

pub(crate) fn make_current(ordinal: Ordinal) {
    CURRENT.set(ordinal);
}

/// Whether kernels on `gpu` can use ordinary memory of `owner`.
pub(crate) fn reaches(gpu: Ordinal, owner: Ordinal) -> bool {
    gpu == owner || PEER_ACCESS[gpu][owner].load(Ordering::Relaxed)
}

/// Opens or closes the memory of `peer` to the current GPU.
pub(crate) fn set_peer_access(peer: Ordinal, open: bool) -> Result {
    require(peer != current(), Status::INVALID_DEVICE)?;
    match (PEER_ACCESS[current()][peer].swap(open, Ordering::Relaxed), open) {
        (true, true) => Err(Status::PEER_ACCESS_ALREADY_ENABLED),
        (false, false) => Err(Status::PEER_ACCESS_NOT_ENABLED),
        _ => Ok(()),
    }
}

/// A list of visible devices ends at the first entry that names none, or one for the second time.
fn visible() -> Vec<u8> {
    let set = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let setting = set(COUNT_VARIABLE).unwrap_or("1".into());
    let Some(count) = setting.parse().ok().filter(|count| (1..=MOST_GPUS as u8).contains(count))
    else {
        report(format_args!(
            "`{setting}` is not a value of {COUNT_VARIABLE}; the valid values are 1 to {MOST_GPUS}"
        ));
        return Vec::new();
    };
    let Some(list) = set("HIP_VISIBLE_DEVICES").or(env::var("CUDA_VISIBLE_DEVICES").ok()) else {
        return (0..count).collect();
    };
    let mut slots = Vec::new();
    for entry in list.split(',') {
        match entry.parse() {
            Ok(slot) if slot < count && !slots.contains(&slot) => slots.push(slot),
            _ => break,
        }
    }
    slots
}
