//! `alloca`, `stacksave` and `stackrestore`.
//!
//! The hardware's stack pointer serves a whole wave, and PTX's serves one thread: lanes that restore
//! it must not take memory from lanes that do not. So each thread has its own in a register, and the
//! wave's only grows until the function returns.

use ptx_parser::instructions::stack::*;

use crate::builder::Builder;
use crate::ir::{Op, Operand, Register, Space, Ty, Value};
use crate::refusal::{Result, invalid};

const LEAST_ALIGNMENT: u128 = 8;
const MOST_ALIGNMENT: u128 = 1 << 23;

/// Local addresses.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// The end of what the thread has allocated.
    top: Register,
    /// The thread may use all below this.
    limit: Register,
}

impl Frame {
    pub fn new(b: &Builder) -> Self {
        Self {
            top: b.new_register("stack_top", Ty::I32),
            limit: b.new_register("stack_limit", Ty::I32),
        }
    }

    /// What the function must do first.
    pub fn open(self, b: &Builder) {
        let start = b.address(grow(b, b.i32(0)));
        [self.top, self.limit].into_iter().for_each(|register| b.set(register, start));
    }

    pub fn lower(self, b: &Builder, instruction: Stack<Operand>) -> Result<()> {
        match instruction {
            Stack::Save(Save { ty, d }) => b.write(&d, b.fit(b.get(self.top), ty.bits())),
            Stack::Restore(Restore { ty: _, a }) => b.set(self.top, b.fit(b.read(&a), 32)),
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
                let start = b.and(b.add(b.get(self.top), alignment - 1), alignment.wrapping_neg());
                let (end, limit) = (b.add(start, b.fit(b.read(&size), 32)), b.get(self.limit));
                b.when(b.below(limit, end), || {
                    grow(b, b.sub(end, limit));
                    // The frame may have grown by more, which later blocks can use.
                    b.set(self.limit, b.address(grow(b, b.i32(0))));
                });
                b.set(self.top, end);
                b.write(&d, b.fit(start, ty.bits()));
            }
        }
        Ok(())
    }
}

fn grow(b: &Builder, bytes: Value) -> Value {
    b.emit(Op::GrowFrame, &[bytes], Ty::pointer(Space::Local))
}
