//! Loads into scalar registers.

use std::ptr::with_exposed_provenance;

use super::port::Request;
use crate::machine::exec::{Flow, Outcome};
use crate::machine::isa::{Action, Instruction, Operation, Place};
use crate::machine::launch::Launch;
use crate::machine::pending::Queue;
use crate::machine::wave::Wave;
use crate::machine::{Access, Class, FaultKind};

/// What a load finds beyond the end of its allocation.
const BEYOND: u8 = 0xa5;

/// The parameter is the number of words.
pub fn operations() -> Vec<Operation> {
    let declare = |dwords: u8| {
        let name = format!("s_load_b{}", 32 * u32::from(dwords));
        let plain = Operation::new(name, Class::ScalarMemory, None, &[], Action::Special(load));
        Operation { parameter: dwords, ..plain }
    };
    [1, 2, 4, 8, 16].map(declare).into()
}

fn load(wave: &mut Wave, instruction: &Instruction, launch: &Launch) -> Outcome<Flow> {
    let Instruction { result, sources: [offset, _, _, base], offsets, .. } = instruction;
    let address =
        wave.scalar(base).wrapping_add(wave.scalar(offset)).wrapping_add_signed(offsets[0].into());
    let (access, size) = (Access::Read, 4 * u32::from(result.dwords));
    if address & u64::from(launch.program.slots[wave.pc].alignment_mask | 3) != 0 {
        return Err(FaultKind::Misaligned { access, address, size }.into());
    }

    // LLVM widens a load to a word or to the next power of two, and uses none of what that adds.
    let surely_wanted = if size == 4 { 1 } else { size / 2 + 1 };
    let request = Request { access, size: surely_wanted, is_float_atomic: false };
    let region = wave.port.region(address, request, launch.memory).map_err(|kind| match kind {
        FaultKind::OutOfBounds { below, .. } => {
            FaultKind::OutOfBounds { access, address, size, below }
        }
        other => other,
    })?;
    if wave.port.holds_store_to(&(address..address + u64::from(surely_wanted))) {
        return Err(FaultKind::StaleScalarLoad { address }.into());
    }

    let mut bytes = [BEYOND; 64];
    let present = (region.start + region.len - address).min(size.into()) as usize;
    // SAFETY: those bytes lie in a region, for which the address map's maker vouches.
    unsafe {
        bytes
            .as_mut_ptr()
            .copy_from_nonoverlapping(with_exposed_provenance(address as usize), present)
    };
    if result.place == Place::Scalar {
        let registers = &mut wave.sgprs[result.index.into()..][..result.dwords.into()];
        for (register, word) in registers.iter_mut().zip(bytes.as_chunks().0) {
            *register = u32::from_le_bytes(*word);
        }
    }
    wave.pending.issue(Queue::Scalar, result.registers());
    Ok(Flow::Next)
}
