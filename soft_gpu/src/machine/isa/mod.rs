//! What an instruction is, whichever family's encoding it came from.

mod instruction;
mod operand;
mod operation;
mod print;

pub(super) use instruction::{Dpp, DppPattern, Form, Format, Instruction, Opcode, Second};
pub(super) use operand::{
    EXEC, M0, NULL, Operand, Place, RegisterRange, RegisterSet, Type, VCC, VGPR_BASE,
};
pub(super) use operation::{Action, Operation, Trait};
