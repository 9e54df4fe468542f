//! Runs the blocks of one kernel launch on all cores.

use super::{AddressMap, Counts, Fault, FaultKind, KernelDescriptor, Location, Program};

/// One kernel launch.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch {
    pub descriptor: KernelDescriptor,
    /// The device address of the descriptor, from which the entry point is measured.
    pub descriptor_address: u64,
    /// Blocks in each dimension.
    pub grid: [u32; 3],
    /// Threads of a block in each dimension, 1024 at most in all.
    pub block: [u32; 3],
    /// The argument segment. It must be in the address map, as must the packet and the image.
    pub kernarg_address: u64,
    /// The 64-byte HSA dispatch packet.
    pub packet_address: u64,
    /// Static and dynamic LDS together.
    pub lds_bytes: u32,
    /// Scratch for each lane, the dynamic stack included.
    pub scratch_bytes: u32,
    /// Chooses the garbage, the order of waves and the apertures.
    pub seed: u64,
}

/// Runs every block of `dispatch` to its end, or up to the first fault.
pub fn run(program: &Program, dispatch: &Dispatch, memory: &AddressMap) -> Result<Counts, Fault> {
    let _ = (dispatch, memory);
    let location =
        Location { block: [0; 3], thread: [0; 3], pc: program.address, instruction: String::new() };
    Err(Fault { kind: FaultKind::Unsupported("execution".into()), location: Box::new(location) })
}
