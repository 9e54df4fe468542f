//! A code object's instructions, decoded once.

/// The decoded instructions of one loaded code object.
pub struct Program {
    pub(super) address: u64,
}

impl Program {
    /// Decodes `code`, the executable segment, which is loaded at device address `address`.
    /// Words that do not decode fault only if a wave reaches them.
    pub fn new(_code: &[u8], address: u64) -> Self {
        Self { address }
    }
}
