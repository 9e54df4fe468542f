//! What the host passes to the kernel `scale`, by value.

pub const Job = extern struct {
    bias: u8,
    values: [*]f32,
    len: usize,
    factor: f32,
};
