//! The memory of `malloc` on the device: chunks that lie end to end, and then a header that is in use.

/// Offsets in the control block: a `u32` lock, the first free chunk, and the heap's extent.
pub const LOCK: usize = 0;
pub const FIRST_FREE: usize = 8;
pub const START: usize = 16;
pub const BYTES: usize = 24;
pub const CONTROL_BYTES: usize = 32;

/// Offsets in a chunk: its size with the header, plus [`IN_USE`]; the size of the chunk below, or 0.
pub const SIZE: usize = 0;
pub const SIZE_BEFORE: usize = 8;
pub const HEADER_BYTES: u64 = 16;
/// In a free chunk: the next in the list, and the address of the word that points to this one.
pub const NEXT: usize = 16;
pub const REFERRER: usize = 24;

pub const IN_USE: u64 = 1;
pub const LEAST_CHUNK: u64 = 32;
pub const ALIGNMENT: u64 = 16;
