//! The GPUs that the library presents, each thread's current one, and which reach which.

use std::cell::Cell;
use std::env;
use std::ffi::c_int;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use hip_api::{DeviceChoice, Status};

use crate::error::{Result, report, require};
use crate::machine::Processor;
use crate::target::{OVERRIDE_VARIABLE, Target};

const COUNT_VARIABLE: &str = "CUPROUS_SOFT_DEVICES";
pub(crate) const MOST_GPUS: usize = 8;

/// The position of a visible GPU.
pub(crate) type Ordinal = usize;

/// What is in each slot of the machine.
static MACHINE: LazyLock<Vec<Target>> =
    LazyLock::new(|| machine().map_err(report).unwrap_or_default());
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

pub(crate) fn target(ordinal: Ordinal) -> Result<&'static Target> {
    Ok(&MACHINE[usize::from(*VISIBLE.get(ordinal).ok_or(Status::NO_DEVICE)?)])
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

fn set(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// A count that differs from the length of the list of processors cuts or repeats that.
fn machine() -> Result<Vec<Target>, String> {
    let names = DeviceChoice::soft_processors_from_env().map_err(|error| error.to_string())?;
    let count = match set(COUNT_VARIABLE) {
        Some(setting) => (setting.parse().ok().filter(|count| (1..=MOST_GPUS).contains(count)))
            .ok_or(format!(
                "`{setting}` is not a value of {COUNT_VARIABLE}; the valid values are 1 to {MOST_GPUS}"
            ))?,
        None if names.len() > MOST_GPUS => {
            return Err(format!("{} names more than {MOST_GPUS} GPUs", DeviceChoice::VARIABLE));
        }
        None => names.len(),
    };
    let version = set(OVERRIDE_VARIABLE);
    let target = |name| {
        let hardware = Processor::named(name).expect("the choice knows only these");
        Target::new(hardware, version.as_deref()).ok_or_else(|| {
            let version = version.as_deref().unwrap_or_default();
            format!("`{version}` is not a value of {OVERRIDE_VARIABLE}, which has the form 11.0.0")
        })
    };
    names.into_iter().cycle().take(count).map(target).collect()
}

/// A list of visible devices ends at the first entry that names none, or one for the second time.
fn visible() -> Vec<u8> {
    let count = MACHINE.len() as u8;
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
