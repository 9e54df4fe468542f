//! What an instruction is, whichever family's encoding it came from.

mod instruction;
mod operand;
mod operation;
mod print;
mod print_memory;

pub(super) use instruction::{
    Dpp, DppPattern, Form, Format, Instruction, Opcode, Sdwa, Second, Select, Unused,
};
pub(super) use operand::{
    AGPR_BASE, EXEC, FLAT_SCRATCH, M0, NULL, Operand, Place, RegisterRange, RegisterSet, TTMP,
    Type, VCC, VGPR_BASE,
};
pub(super) use operation::{Action, Operation, Trait};
