//! Branches, calls, waits, barriers, messages and hardware registers.

use std::sync::LazyLock;
use std::sync::atomic::{Ordering, fence};
use std::time::Instant;

use super::vector::bits::ones;
use super::{Flow, Handler, Lowering, Outcome, Pause, Steps, one_step};
use crate::machine::isa::Type::{B32, B64, I32, Mask};
use crate::machine::isa::{Action, Instruction, Operation, Place, Type};
use crate::machine::launch::Launch;
use crate::machine::mode::Mode;
use crate::machine::pending::Queue;
use crate::machine::wave::Wave;
use crate::machine::{Class, FaultKind};

const DEALLOCATE_VGPRS: u64 = 3;
const GET_REAL_TIME: u64 = 131;
const HW_REG_MODE: u32 = 1;
const HW_REG_SHADER_CYCLES: u32 = 29;

pub fn operations() -> Vec<Operation> {
    let of_class = |class| {
        move |name: &str, result: Option<Type>, sources: &[Type], handler: Handler| {
            Operation::new(name, class, result, sources, Action::Special(handler))
        }
    };
    let [branch, control, alu] = [Class::Branch, Class::Control, Class::ScalarAlu].map(of_class);
    let without_handler =
        |name, sources, action| Operation::new(name, Class::Control, None, sources, action);
    let in_passing = |name, sources, lowering: Lowering| {
        Operation::new(name, Class::Control, None, sources, Action::Steps(lowering))
    };
    vec![
        branch("s_branch", None, &[I32], |_, i, launch| branch_if(true, i, launch)),
        branch("s_cbranch_scc0", None, &[I32], |w, i, launch| branch_if(!w.scc, i, launch)),
        branch("s_cbranch_scc1", None, &[I32], |w, i, launch| branch_if(w.scc, i, launch)),
        branch("s_cbranch_execz", None, &[I32], |w, i, launch| branch_if(w.exec() == 0, i, launch)),
        branch("s_cbranch_execnz", None, &[I32], |w, i, launch| {
            branch_if(w.exec() != 0, i, launch)
        }),
        branch("s_cbranch_vccz", None, &[I32, Mask], |wave, i, launch| {
            branch_if(wave.scalar(&i.sources[1]) == 0, i, launch)
        }),
        branch("s_cbranch_vccnz", None, &[I32, Mask], |wave, i, launch| {
            branch_if(wave.scalar(&i.sources[1]) != 0, i, launch)
        }),
        branch("s_call_b64", Some(B64), &[I32], |wave, i, launch| {
            wave.set_scalar(&i.result, i.end);
            branch_if(true, i, launch)
        }),
        branch("s_setpc_b64", None, &[B64], jump_and_link),
        branch("s_swappc_b64", Some(B64), &[B64], jump_and_link),
        alu("s_getpc_b64", Some(B64), &[], |wave, i, _| {
            wave.set_scalar(&i.result, i.end);
            Ok(Flow::Next)
        }),
        alu("s_getreg_b32", Some(B32), &[B32], get_register),
        alu("s_setreg_b32", None, &[B32, B32], set_register),
        control("s_round_mode", None, &[B32], |wave, i, _| {
            wave.mode.replace(Mode::ROUNDING, i.sources[0].value as u32);
            Ok(Flow::Next)
        }),
        control("s_denorm_mode", None, &[B32], |wave, i, _| {
            wave.mode.replace(Mode::DENORMALS, (i.sources[0].value as u32) << 4);
            Ok(Flow::Next)
        }),
        control("s_barrier", None, &[], |_, _, _| Ok(Flow::Pause(Pause::Barrier))),
        control("s_sleep", None, &[B32], |_, _, _| Ok(Flow::Pause(Pause::TurnOver))),
        control("s_endpgm", None, &[], |wave, _, _| {
            wave.port.release_all();
            Ok(Flow::Pause(Pause::Ended))
        }),
        control("s_trap", None, &[B32], |_, i, _| {
            Err(FaultKind::Trap { id: i.sources[0].value as u16 }.into())
        }),
        control("s_code_end", None, &[], |_, _, _| unsupported("executing padding".into())),
        control("s_sendmsg", None, &[B32], |_, i, _| match i.sources[0].value {
            DEALLOCATE_VGPRS => Ok(Flow::Next),
            other => unsupported(format!("message {other}")),
        }),
        control("s_sendmsg_rtn_b32", Some(B32), &[B32], ask),
        control("s_sendmsg_rtn_b64", Some(B64), &[B32], ask),
        in_passing("s_waitcnt_vscnt", &[B32, B32], one_step!(|w, i, _| wait_for_stores(w, i))),
        // There is no cache to invalidate, but the host must not move later loads above this.
        in_passing("s_gl1_inv", &[], |_, steps| {
            steps.push(|_, _| {
                fence(Ordering::Acquire);
                Ok(())
            })
        }),
        without_handler("s_waitcnt", &[B32], Action::Wait),
        without_handler("s_nop", &[B32], Action::Nothing),
    ]
}

fn unsupported<T>(what: String) -> Outcome<T> {
    Err(FaultKind::Unsupported(what).into())
}

fn jump(target: u64, launch: &Launch) -> Outcome<Flow> {
    let index = launch.program.index_of(target);
    index.map(Flow::Jump).ok_or_else(|| FaultKind::BadJump { target }.into())
}

fn branch_if(taken: bool, instruction: &Instruction, launch: &Launch) -> Outcome<Flow> {
    let words = i64::from(instruction.sources[0].value as i32);
    if taken {
        jump(instruction.end.wrapping_add_signed(4 * words), launch)
    } else {
        Ok(Flow::Next)
    }
}

fn jump_and_link(wave: &mut Wave, instruction: &Instruction, launch: &Launch) -> Outcome<Flow> {
    let target = wave.scalar(&instruction.sources[0]);
    wave.set_scalar(&instruction.result, instruction.end);
    jump(target, launch)
}

/// What `s_waitcnt` does besides covering loads: the stores to LDS that it covers arrive.
pub fn lower_wait(instruction: &Instruction, steps: &mut Steps) {
    let ([_, lgkmcnt], since_start) = (instruction.wait_counts(), steps.lds_operations);
    if steps.may_hold_lds_stores {
        steps.push_infallible(
            #[inline(always)]
            move |wave| {
                let issued = wave.lds_operations_before + since_start;
                wave.port.release_lds_stores(issued.saturating_sub(lgkmcnt));
            },
        );
    }
    steps.may_hold_lds_stores &= lgkmcnt > 0;
}

fn wait_for_stores(wave: &mut Wave, instruction: &Instruction) -> Outcome {
    let [register, left, ..] = &instruction.sources;
    if register.place != Place::Null {
        return unsupported("a count in a register".into());
    }
    wave.port.release_global_stores(left.value);
    // A sequentially consistent fence comes down to this wait, so later loads must not pass it.
    fence(Ordering::SeqCst);
    Ok(())
}

/// A message with an answer. The only one modelled reads the 100 MHz clock.
fn ask(wave: &mut Wave, instruction: &Instruction, _: &Launch) -> Outcome<Flow> {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    let message = instruction.sources[0].value;
    if message != GET_REAL_TIME {
        return unsupported(format!("message {message}"));
    }
    wave.set_scalar(&instruction.result, (EPOCH.elapsed().as_nanos() / 10) as u64);
    wave.pending.issue(Queue::Scalar, instruction.result.registers());
    Ok(Flow::Next)
}

/// The hardware register that an instruction names, where its field starts, and the field's bits.
fn register_field(instruction: &Instruction) -> (u32, u32, u32) {
    let code = instruction.sources[0].value as u32;
    let (register, offset, size) = (code & 63, code >> 6 & 31, (code >> 11) + 1);
    (register, offset, (ones(size) << offset) as u32)
}

fn get_register(wave: &mut Wave, instruction: &Instruction, _: &Launch) -> Outcome<Flow> {
    let (register, offset, bits) = register_field(instruction);
    let value = match register {
        HW_REG_MODE => wave.mode.0,
        HW_REG_SHADER_CYCLES => (wave.counts.total() & ones(20)) as u32,
        _ => return unsupported(format!("reading hardware register {register}")),
    };
    wave.set_scalar(&instruction.result, ((value & bits) >> offset).into());
    Ok(Flow::Next)
}

fn set_register(wave: &mut Wave, instruction: &Instruction, _: &Launch) -> Outcome<Flow> {
    let (register, offset, bits) = register_field(instruction);
    let value = (wave.scalar(&instruction.sources[1]) as u32) << offset & bits;
    if register != HW_REG_MODE || value & !Mode::MODELLED != 0 {
        return unsupported(format!("setting bits {value:#x} of hardware register {register}"));
    }
    wave.mode.replace(bits, value);
    Ok(Flow::Next)
}
