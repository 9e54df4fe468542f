//! `alloca`, `stacksave` and `stackrestore`.
//!
//! The hardware's stack pointer serves a whole wave, and PTX's serves one thread: lanes that restore
//! it must not take memory from lanes that do not. So each thread has its own in a register, and the
//! wave's only grows until the function returns.

use ptx_parser::instructions::stack::*;

use crate::builder::Builder;
use crate::ir::Operand;
use crate::refusal::{Result, invalid};

const LEAST_ALIGNMENT: u128 = 8;
const MOST_ALIGNMENT: u128 = 1 << 23;

pub(super) fn lower(b: &Builder, instruction: Stack<Operand>) -> Result<()> {
    let frame = b.frame();
    match instruction {
        Stack::Save(Save { ty, d }) => b.write(&d, b.fit(b.get(frame.top), ty.bits())),
        Stack::Restore(Restore { ty: _, a }) => b.set(frame.top, b.fit(b.read(&a), 32)),
        Stack::Allocate(Allocate { ty, d, size, alignment }) => {
            let alignment = match alignment {
                None => LEAST_ALIGNMENT,
                Some(Operand::Constant { bits: bits @ ..=MOST_ALIGNMENT, .. })
                    if bits == 0 || bits.is_power_of_two() =>
                {
                    bits.max(LEAST_ALIGNMENT)
                }
                _ => {
                    let rule =
                        format!("an alignment must be a power of two, up to {MOST_ALIGNMENT}");
                    return Err(invalid(b.span(), rule));
                }
            } as u32;
            let start = b.and(b.add(b.get(frame.top), alignment - 1), alignment.wrapping_neg());
            let (end, limit) = (b.add(start, b.fit(b.read(&size), 32)), b.get(frame.limit));
            b.when(b.below(limit, end), || {
                b.grow_frame(b.sub(end, limit));
                // The frame may have grown by more, which later blocks can use.
                b.set(frame.limit, b.grow_frame(b.i32(0)));
            });
            b.set(frame.top, end);
            b.write(&d, b.fit(start, ty.bits()));
        }
    }
    Ok(())
}
