//! Branches, calls, waits, barriers, messages and hardware registers.

use std::sync::LazyLock;
use std::sync::atomic::{Ordering, fence};
use std::time::Instant;

use super::vector::bits::ones;
use super::{Flow, Handler, Lowering, Outcome, Pause, Steps, one_step};
use crate::machine::isa::Type::{B32, B64, I32, Mask};
use crate::machine::isa::{Action, Instruction, M0, Operation, Place, Trait, Type};
use crate::machine::launch::Launch;
use crate::machine::mode::Mode;
use crate::machine::pending::Queue;
use crate::machine::wave::{Barrier, HIDDEN_FLAT_SCRATCH, Wave};
use crate::machine::{Class, FaultKind, Processor};

const DEALLOCATE_VGPRS: u64 = 3;
const GET_REAL_TIME: u64 = 131;
const HW_REG_MODE: u32 = 1;
const HW_REG_FLAT_SCRATCH_LOW: u32 = 20;
const HW_REG_FLAT_SCRATCH_HIGH: u32 = 21;
const HW_REG_SHADER_CYCLES: u32 = 29;
const HW_REG_SHADER_CYCLES_HIGH: u32 = 30;
/// The number of the barrier that a whole block meets at.
const BLOCK_BARRIER: i32 = -1;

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
    let clock = |name, lowering: Lowering| {
        Operation::new(name, Class::ScalarMemory, Some(B64), &[], Action::Steps(lowering))
    };
    // There is no cache to invalidate, but the host must not move later loads above this.
    let invalidate: Lowering = |_, steps| {
        steps.push(|_, _| {
            fence(Ordering::Acquire);
            Ok(())
        })
    };
    vec![
        branch("s_branch", None, &[I32], |_, i, launch| branch_if(true, i, launch)),
        branch("s_cbranch_scc0", None, &[I32], |w, i, launch| branch_if(!w.scc, i, launch)),
        branch("s_cbranch_scc1", None, &[I32], |w, i, launch| branch_if(w.scc, i, launch)),
        branch("s_cbranch_execz", None, &[I32], |w, i, launch| {
            branch_if(w.whole_exec() == 0, i, launch)
        }),
        branch("s_cbranch_execnz", None, &[I32], |w, i, launch| {
            branch_if(w.whole_exec() != 0, i, launch)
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
        control("s_barrier_signal", None, &[I32], signal_barrier),
        control("s_barrier_wait", None, &[I32], wait_at_barrier),
        alu("s_set_gpr_idx_on", None, &[B32, B32], |wave, i, _| {
            let [index, operands] = [0, 1].map(|slot| wave.scalar(&i.sources[slot]) as u32);
            wave.set_sgpr(M0, wave.m0() & !0xf0ff | index & 0xff | (operands & 15) << 12);
            wave.mode.replace(Mode::INDEXING, Mode::INDEXING);
            Ok(Flow::Next)
        }),
        control("s_set_gpr_idx_off", None, &[], |wave, _, _| {
            wave.mode.replace(Mode::INDEXING, 0);
            Ok(Flow::Next)
        }),
        clock("s_memtime", one_step!(|wave, i, _| give(wave, i, wave.counts.total()))),
        clock("s_memrealtime", one_step!(|wave, i, _| give(wave, i, real_time(i.processor)))),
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
        in_passing("s_gl1_inv", &[], invalidate),
        Operation {
            traits: &[Trait::CountsAsLoad],
            ..in_passing("s_counted_inv", &[], invalidate)
        },
        without_handler("s_write_back", &[], Action::Nothing),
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

fn signal_barrier(wave: &mut Wave, instruction: &Instruction, _: &Launch) -> Outcome<Flow> {
    check_barrier(instruction)?;
    match std::mem::replace(&mut wave.barrier, Barrier::Signalled) {
        Barrier::Ahead => Ok(Flow::Next),
        _ => Err(FaultKind::UnpairedBarrier.into()),
    }
}

fn wait_at_barrier(wave: &mut Wave, instruction: &Instruction, _: &Launch) -> Outcome<Flow> {
    check_barrier(instruction)?;
    match std::mem::replace(&mut wave.barrier, Barrier::Ahead) {
        Barrier::Ahead => Err(FaultKind::UnpairedBarrier.into()),
        Barrier::Signalled => Ok(Flow::Pause(Pause::Barrier)),
        Barrier::Open => Ok(Flow::Next),
    }
}

fn check_barrier(instruction: &Instruction) -> Outcome {
    match instruction.sources[0].value as i32 {
        BLOCK_BARRIER => Ok(()),
        _ => unsupported("a barrier other than the block's".into()),
    }
}

/// What a wait does besides covering loads: the stores that it covers arrive.
pub fn lower_wait(instruction: &Instruction, steps: &mut Steps) {
    let ([_, lds, _, stores], since_start) = (instruction.wait_counts(), steps.lds_operations);
    if stores != u64::MAX {
        steps.push(move |wave, _| {
            wave.port.wait_for_stores(stores);
            Ok(())
        });
    }
    if steps.may_hold_lds_stores && lds != u64::MAX {
        steps.push_infallible(
            #[inline(always)]
            move |wave| {
                let issued = wave.lds_operations_before + since_start;
                wave.port.release_lds_stores(issued.saturating_sub(lds));
            },
        );
    }
    steps.may_hold_lds_stores &= lds > 0;
}

fn wait_for_stores(wave: &mut Wave, instruction: &Instruction) -> Outcome {
    let [register, left, ..] = &instruction.sources;
    if register.place != Place::Null {
        return unsupported("a count in a register".into());
    }
    wave.port.wait_for_stores(left.value);
    Ok(())
}

fn real_time(processor: Processor) -> u64 {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    (EPOCH.elapsed().as_nanos() * u128::from(processor.wall_clock_kilohertz()) / 1_000_000) as u64
}

fn give(wave: &mut Wave, instruction: &Instruction, value: u64) -> Outcome {
    wave.set_scalar(&instruction.result, value);
    Ok(())
}

/// A message with an answer. The only one modelled reads the wall clock.
fn ask(wave: &mut Wave, instruction: &Instruction, _: &Launch) -> Outcome<Flow> {
    let message = instruction.sources[0].value;
    if message != GET_REAL_TIME {
        return unsupported(format!("message {message}"));
    }
    wave.set_scalar(&instruction.result, real_time(instruction.processor));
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
    let (processor, cycles) = (instruction.processor, wave.counts.total());
    let value = match register {
        HW_REG_MODE => wave.mode.0 & !fixed_mode_bits(processor),
        HW_REG_SHADER_CYCLES if processor == Processor::Gfx1201 => cycles as u32,
        HW_REG_SHADER_CYCLES_HIGH if processor == Processor::Gfx1201 => (cycles >> 32) as u32,
        HW_REG_SHADER_CYCLES if !processor.is_gfx9() => (cycles & ones(20)) as u32,
        _ => return unsupported(format!("reading hardware register {register}")),
    };
    wave.set_scalar(&instruction.result, ((value & bits) >> offset).into());
    Ok(Flow::Next)
}

fn set_register(wave: &mut Wave, instruction: &Instruction, _: &Launch) -> Outcome<Flow> {
    let (register, offset, bits) = register_field(instruction);
    let value = (wave.scalar(&instruction.sources[1]) as u32) << offset & bits;
    let (processor, fixed) = (instruction.processor, fixed_mode_bits(instruction.processor));
    match register {
        HW_REG_MODE if value & (!Mode::MODELLED | fixed) == 0 => {
            wave.mode.replace(bits & !fixed, value);
        }
        HW_REG_FLAT_SCRATCH_LOW | HW_REG_FLAT_SCRATCH_HIGH if processor == Processor::Gfx1030 => {
            let word = HIDDEN_FLAT_SCRATCH + (register - HW_REG_FLAT_SCRATCH_LOW) as u8;
            wave.set_sgpr(word, wave.sgpr(word) & !bits | value);
        }
        _ => {
            return unsupported(format!("setting bits {value:#x} of hardware register {register}"));
        }
    }
    Ok(Flow::Next)
}

/// The bits of [`Mode`] that the processor's register does not have.
fn fixed_mode_bits(processor: Processor) -> u32 {
    if processor == Processor::Gfx1201 { Mode::NAN_HANDLING } else { 0 }
}
