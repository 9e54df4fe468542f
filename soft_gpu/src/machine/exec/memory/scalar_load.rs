//! Loads into scalar registers.

use std::ptr::with_exposed_provenance;

use super::port::Request;
use crate::machine::exec::vector::bits::signed_field;
use crate::machine::exec::{Outcome, one_step};
use crate::machine::isa::{Action, Instruction, Operation, Place, Type};
use crate::machine::launch::Launch;
use crate::machine::wave::Wave;
use crate::machine::{Access, Class, FaultKind};

/// What a load finds beyond the end of its allocation.
const BEYOND: u32 = 0xa5a5_a5a5;

/// The parameter is the number of bytes.
pub fn operations() -> Vec<Operation> {
    let declare = |element: &str| {
        let bits: u16 = element[1..].parse().expect("a type's name ends in its width");
        let ty = if element.starts_with('i') { Type::I32 } else { Type::B32 };
        let action = Action::Steps(one_step!(|wave, it, launch| load(wave, it, launch)));
        let name = format!("s_load_{element}");
        let plain = Operation::new(name, Class::ScalarMemory, Some(ty), &[], action);
        Operation { parameter: (bits / 8) as u8, ..plain }
    };
    "u8 i8 u16 i16 b32 b64 b96 b128 b256 b512".split(' ').map(declare).collect()
}

#[inline(always)]
fn load(wave: &mut Wave, instruction: &Instruction, launch: &Launch) -> Outcome {
    let Instruction { result, sources: [offset, _, _, base], offsets, .. } = instruction;
    let address =
        wave.scalar(base).wrapping_add(wave.scalar(offset)).wrapping_add_signed(offsets[0].into());
    let (access, size) = (Access::Read, u32::from(instruction.parameter));
    if address & u64::from(instruction.alignment_mask | (size.min(4) - 1) as u8) != 0 {
        return Err(FaultKind::Misaligned { access, address, size }.into());
    }

    // LLVM widens a load to a word or to the next power of two, and uses none of what that adds.
    let surely_wanted = if size == 4 { 1 } else { size.next_power_of_two() / 2 + 1 };
    let request =
        Request { access, size: surely_wanted, alignment_mask: 0, needs_coarse_grain: false };
    let region = wave.port.region(address, request, launch.memory).map_err(|kind| match kind {
        FaultKind::OutOfBounds { below, .. } => {
            FaultKind::OutOfBounds { access, address, size, below }
        }
        other => other,
    })?;
    if wave.port.holds_store_to(&(address..address + u64::from(surely_wanted))) {
        return Err(FaultKind::StaleScalarLoad { address }.into());
    }

    if result.place == Place::Scalar {
        let registers = &mut wave.sgprs[result.index.into()..][..result.dwords.into()];
        let present = (region.start + region.len - address).min(size.into()) as usize;
        if present < 4 * registers.len() {
            registers.fill(BEYOND);
        }
        // SAFETY: those bytes lie in a region, for which the address map's maker vouches, and the
        // registers have room for `size`.
        unsafe {
            let from = with_exposed_provenance(address as usize);
            registers.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(from, present);
        }
        if size < 4 {
            registers[0] = match result.ty {
                Type::I32 => signed_field(registers[0].into(), 8 * size) as u32,
                _ => registers[0] & ((1 << (8 * size)) - 1),
            };
        }
    }
    Ok(())
}
