//! Hardware takes almost any address, but a program that has promised an alignment must keep it.

use crate::machine::exec::{Outcome, Violation};
use crate::machine::lanes::{LaneMask, first_lane, lanes_where};
use crate::machine::launch::Launch;
use crate::machine::wave::Wave;
use crate::machine::{Access, FaultKind};

/// Checks the addresses of the instruction that `wave` is at.
#[inline(always)]
pub fn check(
    wave: &Wave,
    launch: &Launch,
    lanes: LaneMask,
    (access, size): (Access, u32),
    address: impl Fn(usize) -> u64,
) -> Outcome {
    let low_bits = u32::from(launch.program.slots[wave.pc].alignment_mask);
    match lanes & lanes_where(|lane| address(lane) as u32 & low_bits != 0) {
        0 => Ok(()),
        odd => {
            let lane = first_lane(odd);
            let kind = FaultKind::Misaligned { access, address: address(lane), size };
            Err(Box::new(Violation { kind, lane: Some(lane) }))
        }
    }
}
