//! How `printf` and `assert` reach the host.
//!
//! A thread reserves a record in a ring of host memory, fills it, and writes its header last. The
//! driver shows the records that have headers, in order, and zeroes them.
//!
//! A header is a `u32`: the record's bytes, a multiple of four, plus its [`Kind`]. After it, a number
//! is eight little-endian bytes, and a string is a byte that is 0 for a null pointer, then its
//! characters, then a NUL.

/// The control block is in device memory, where atomics need nothing of the bus. These are offsets
/// in it: the ring's address, the bytes that its records can take, and the bytes ever reserved.
pub const RING: usize = 0;
pub const CAPACITY: usize = 8;
pub const RESERVED: usize = 12;
pub const CONTROL_BYTES: usize = 16;

/// Offsets in the ring: the bytes ever shown, whether a record found no room, and the records. Their
/// capacity is a power of two, and the counts wrap.
pub const SHOWN: usize = 0;
pub const LOST: usize = 4;
pub const RECORDS: usize = 64;

pub const HEADER_BYTES: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The format and its NUL, with each argument after the character that asks for it.
    Print = 1,
    /// File, line, function, three numbers for the block and three for the thread, message.
    Assertion = 2,
}

/// The characters between a `%` and its conversion, other than [`LONG`].
pub const OPTIONS: &str = "-+ #0123456789.*h";
/// The sizes that give an integer 64 bits.
pub const LONG: &str = "ljztL";
/// With `c`, `p`, `s` and `*`, these are the characters that ask for an argument.
pub const INTEGERS: &str = "diouxX";
pub const FLOATS: &str = "aAeEfFgG";
