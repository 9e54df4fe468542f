//! One operation in another rounding mode.
//!
//! LLVM neither honours constrained rounding here nor keeps a separate mode switch in place, so the
//! switch and the operation are one block of assembly. LLVM does not guard such a block against the
//! pipeline's hazards, so it has the waits itself.

use ptx_ir::ir::{FloatOp, Rounding, Ty};

use crate::target::{Design, Generation};

/// Its result is `$0`, and its arguments follow.
pub(super) fn assembly(design: &Design, op: FloatOp, rounding: Rounding, ty: Ty) -> String {
    // The f32 field, and above it the one for f64.
    let mode = 0b0101
        * match rounding {
            Rounding::Nearest => 0,
            Rounding::Up => 1,
            Rounding::Down => 2,
            Rounding::Zero => 3,
        };
    let operation = match op {
        FloatOp::Add => format!("v_add_{ty} $0, $1, $2"),
        FloatOp::Sub => format!("v_add_{ty} $0, $1, -$2"),
        FloatOp::Mul => format!("v_mul_{ty} $0, $1, $2"),
        FloatOp::Fma => format!("v_fma_{ty} $0, $1, $2, $3"),
        _ => unreachable!("`ptx_ir` expands a {op:?} that does not round to nearest"),
    };
    let switched = format!("s_round_mode {mode}\n\t{operation}\n\ts_round_mode 0");
    match design.generation {
        // An argument may come from the matrix unit. Two writes of the mode must be two cycles
        // apart, and so must the result and a read of it by another lane.
        Generation::Gfx9 => {
            let set = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4),";
            format!("s_nop 5\n\t{set} {mode}\n\t{operation}\n\ts_nop 0\n\t{set} 0")
        }
        // An argument may come from the transcendental unit.
        Generation::Gfx11 => format!("s_waitcnt_depctr 0xfff\n\t{switched}"),
        Generation::Gfx10 | Generation::Gfx12 => switched,
    }
}
