//! Operations that see other lanes, their own lane's number, or registers that they do not name.

use crate::machine::exec::{Flow, Handler, Lowering, Outcome, Steps, one_step};
use crate::machine::isa::Type::{B16, B32};
use crate::machine::isa::{Action, Instruction, Operand, Operation, Place, Type, VGPR_BASE};
use crate::machine::lanes::{LANES, LaneMask, Row, lanes_in, lanes_where};
use crate::machine::launch::Launch;
use crate::machine::wave::{Wave, row_of};
use crate::machine::{Class, FaultKind};

/// As `one_step`, for each half of the wave.
macro_rules! in_each_half {
    ($($closure:tt)*) => {
        |instruction, steps| {
            let lowering: Lowering = one_step!($($closure)*);
            steps.for_each_half(|steps, _| lowering(instruction, steps))
        }
    };
}

pub fn operations() -> Vec<Operation> {
    let of_class = |class| {
        move |name: &str, sources: &[Type], lowering: Lowering| {
            Operation::new(name, class, Some(sources[0]), sources, Action::Steps(lowering))
        }
    };
    // The second kind use no LDS memory, but their results come back by the same queue.
    let [alu, lds] = [Class::VectorAlu, Class::Lds].map(of_class);
    let indexed = |name: &str, handler: Handler| {
        Operation::new(name, Class::VectorAlu, Some(B32), &[B32], Action::Special(handler))
    };
    vec![
        Operation::new("v_nop", Class::VectorAlu, None, &[], Action::Nothing),
        alu(
            "v_readfirstlane_b32",
            &[B32],
            one_step!(|w, i, _| read_lane(w, i, w.first_active_lane())),
        ),
        alu("v_readlane_b32", &[B32; 2], one_step!(|w, i, _| read_lane(w, i, chosen_lane(w, i)?))),
        alu("v_writelane_b32", &[B32; 2], one_step!(|w, i, _| write_lane(w, i))),
        alu("v_permlane16_b32", &[B32; 3], one_step!(|w, i, _| permute_rows(w, i, 0))),
        alu("v_permlanex16_b32", &[B32; 3], one_step!(|w, i, _| permute_rows(w, i, 16))),
        alu("v_mbcnt_lo_u32_b32", &[B32; 2], in_each_half!(|w, i, _| count_lower_lanes(w, i, 0))),
        alu("v_mbcnt_hi_u32_b32", &[B32; 2], in_each_half!(|w, i, _| count_lower_lanes(w, i, 32))),
        alu("v_swap_b16", &[B16], in_each_half!(|w, i, _| swap(w, i))),
        alu("v_swap_b32", &[B32], in_each_half!(|w, i, _| swap(w, i))),
        indexed("v_movrels_b32", |w, i, _| copy(w, &relative(w, &i.sources[0])?, &i.result)),
        indexed("v_movreld_b32", |w, i, _| copy(w, &i.sources[0], &relative(w, &i.result)?)),
        indexed("v_movrelsd_b32", |wave, i, _| {
            copy(wave, &relative(wave, &i.sources[0])?, &relative(wave, &i.result)?)
        }),
        lds("bpermute_b32", &[B32; 2], |instruction, steps| {
            let lowerings: [Lowering; 2] =
                [one_step!(|w, i, _| pull::<1>(w, i)), one_step!(|w, i, _| pull::<2>(w, i))];
            lowerings[usize::from(steps.halves - 1)](instruction, steps)
        }),
        lds("permute_b32", &[B32; 2], one_step!(|w, i, _| push(w, i))),
        lds("swizzle_b32", &[B32], lower_swizzle),
    ]
}

/// Gives each lane the value of the lane of `halves` that it has in `sources`, or zero if that is
/// not `readable`. Also gives the lanes that found a value.
#[inline(always)]
pub(super) fn shuffle<const HALVES: usize>(
    halves: &[Row; HALVES],
    readable: u64,
    sources: &Row,
) -> (Row, LaneMask) {
    let source = |lane: usize| sources[lane] as usize % (HALVES * LANES);
    let moved = Row::from_fn(|lane| halves[source(lane) / LANES][source(lane) % LANES]);
    if readable.trailing_ones() as usize >= HALVES * LANES {
        return (moved, LaneMask::MAX);
    }
    let is_found = |lane: usize| {
        let word = if source(lane) < LANES { readable as u32 } else { (readable >> 32) as u32 };
        word.wrapping_shr(sources[lane]) & 1 == 1
    };
    (Row::from_fn(|lane| if is_found(lane) { moved[lane] } else { 0 }), lanes_where(is_found))
}

/// Row `row` of each half.
#[inline(always)]
pub(super) fn whole_register<const HALVES: usize>(wave: &Wave, row: u16) -> [Row; HALVES] {
    let mut halves = [Row::default(); HALVES];
    for (half, copy) in halves.iter_mut().enumerate() {
        *copy = wave.rows_of(half)[usize::from(row)];
    }
    halves
}

/// Each lane picks one from its own row of 16, or with a `flip` of 16 from the other row.
#[inline(always)]
fn permute_rows(wave: &mut Wave, instruction: &Instruction, flip: u32) -> Outcome {
    let [data, low, high, _] = &instruction.sources;
    let picks = [uniform(wave, low)?, uniform(wave, high)?];
    let [fetch_inactive, bound_control] = [1, 2].map(|bit| instruction.parameter & bit != 0);
    let exec = wave.exec();
    let sources = Row::from_fn(|lane| {
        (lane as u32 & !15 ^ flip) | picks[lane / 8 % 2] >> (4 * (lane & 7)) & 15
    });
    let (moved, found) =
        shuffle(&[wave.row(data)], if fetch_inactive { !0 } else { exec.into() }, &sources);
    wave.vgpr_mut(instruction.result.vgpr())
        .merge(&moved, if bound_control { exec } else { exec & found });
    Ok(())
}

fn uniform(wave: &Wave, operand: &Operand) -> Outcome<u32> {
    match operand.place {
        Place::Vector => Err(FaultKind::Unsupported("a vector register as a scalar".into()).into()),
        _ => Ok(wave.scalar(operand) as u32),
    }
}

fn chosen_lane(wave: &Wave, instruction: &Instruction) -> Outcome<usize> {
    Ok(uniform(wave, &instruction.sources[1])? as usize
        % instruction.processor.wave_size() as usize)
}

#[inline(always)]
fn read_lane(wave: &mut Wave, instruction: &Instruction, lane: usize) -> Outcome {
    let value = match &instruction.sources[0] {
        source if source.place != Place::Vector => wave.scalar(source) as u32,
        source => wave.rows_of(lane / LANES)[usize::from(row_of(source))][lane % LANES],
    };
    wave.set_scalar(&instruction.result, value.into());
    Ok(())
}

fn write_lane(wave: &mut Wave, instruction: &Instruction) -> Outcome {
    let (lane, value) = (chosen_lane(wave, instruction)?, uniform(wave, &instruction.sources[0])?);
    wave.rows_of_mut(lane / LANES)[usize::from(row_of(&instruction.result))][lane % LANES] = value;
    Ok(())
}

#[inline(always)]
fn write_active(wave: &mut Wave, result: &Operand, row: &Row) -> Outcome {
    let exec = wave.exec();
    wave.vgpr_mut(result.vgpr()).merge(row, exec);
    Ok(())
}

/// Adds the number of set bits that stand for lower lanes, where bit 0 stands for lane `first`.
#[inline(always)]
fn count_lower_lanes(wave: &mut Wave, instruction: &Instruction, first: u32) -> Outcome {
    let (bits, addend) = (wave.row(&instruction.sources[0]), wave.row(&instruction.sources[1]));
    let first_of_half = LANES * usize::from(wave.half());
    let lower = |lane: usize| (((1u64 << (first_of_half + lane)) - 1) >> first) as u32;
    let counts =
        Row::from_fn(|lane| (bits[lane] & lower(lane)).count_ones().wrapping_add(addend[lane]));
    write_active(wave, &instruction.result, &counts)
}

fn swap(wave: &mut Wave, instruction: &Instruction) -> Outcome {
    let (a, b) = (&instruction.result, vector_register(&instruction.sources[0])?);
    let (exec, bits) = (wave.exec(), if a.ty.is_half() { 0xffff } else { u32::MAX });
    let shift = |operand: &Operand| 16 * u32::from(operand.high);
    for (from, row, to) in [(a, wave.row(a), b), (b, wave.row(b), a)] {
        let moved = Row::from_fn(|lane| row[lane] >> shift(from) << shift(to));
        wave.vgpr_mut(to.vgpr()).merge_bits(&moved, exec, bits << shift(to));
    }
    Ok(())
}

fn copy(wave: &mut Wave, from: &Operand, to: &Operand) -> Outcome<Flow> {
    write_active(wave, to, &wave.row(from)).map(|()| Flow::Next)
}

fn vector_register(operand: &Operand) -> Outcome<&Operand> {
    match operand.place {
        Place::Vector => Ok(operand),
        _ => Err(FaultKind::Unsupported("a scalar as a vector register".into()).into()),
    }
}

/// What a vector instruction does under `s_set_gpr_idx_on`, where LLVM puts only moves.
pub fn indexed_move(wave: &mut Wave, instruction: &Instruction, _: &Launch) -> Outcome<Flow> {
    let is_plain = instruction.dpp.is_none() && instruction.sdwa.is_none();
    if instruction.opcode.mnemonic != "v_mov_b32" || !is_plain {
        return Err(FaultKind::Unsupported("indexing anything but a move".into()).into());
    }
    let indexed = |operand: &Operand, enable: u32| match wave.m0() >> enable & 1 {
        1 if operand.place == Place::Vector => beyond(wave, operand, wave.m0() & 0xff),
        _ => Ok(*operand),
    };
    let (from, to) = (indexed(&instruction.sources[0], 12)?, indexed(&instruction.result, 15)?);
    for half in (0..instruction.processor.halves()).rev() {
        wave.enter_half(half);
        copy(wave, &from, &to)?;
    }
    Ok(Flow::Next)
}

fn relative(wave: &Wave, named: &Operand) -> Outcome<Operand> {
    beyond(wave, vector_register(named)?, wave.m0())
}

/// The register that lies `distance` beyond the one named.
fn beyond(wave: &Wave, named: &Operand, distance: u32) -> Outcome<Operand> {
    let (register, allocated) = (distance.saturating_add(named.index.into()), wave.allocated[0]);
    if register >= allocated {
        return Err(FaultKind::VgprOutOfRange { register, allocated }.into());
    }
    wave.check_register(register + u32::from(VGPR_BASE), None)?;
    Ok(Operand { index: register as u8, ..*named })
}

/// The lane that each lane of `half` addresses, give or take a multiple of the wave's size.
#[inline(always)]
fn addressed_lanes(wave: &Wave, instruction: &Instruction, half: usize) -> Row {
    let addresses = &wave.rows_of(half)[usize::from(row_of(&instruction.sources[0]))];
    Row::from_fn(|lane| addresses[lane].wrapping_add_signed(instruction.offsets[0]) / 4)
}

#[inline(always)]
fn write_active_of(wave: &mut Wave, half: usize, result: &Operand, row: &Row) {
    let exec = (wave.whole_exec() >> (LANES * half)) as LaneMask;
    wave.rows_of_mut(half)[usize::from(row_of(result))].merge(row, exec);
}

/// Each lane takes the value of the lane that it addresses: zero if that is inactive.
#[inline(always)]
fn pull<const HALVES: usize>(wave: &mut Wave, instruction: &Instruction) -> Outcome {
    let data = whole_register::<HALVES>(wave, row_of(&instruction.sources[1]));
    for half in 0..HALVES {
        let (moved, _) =
            shuffle(&data, wave.whole_exec(), &addressed_lanes(wave, instruction, half));
        write_active_of(wave, half, &instruction.result, &moved);
    }
    Ok(())
}

fn push(wave: &mut Wave, instruction: &Instruction) -> Outcome {
    let halves = usize::from(instruction.processor.halves());
    let mut pushed = [Row::default(); 2];
    for half in 0..halves {
        let lanes = addressed_lanes(wave, instruction, half);
        let data = &wave.rows_of(half)[usize::from(row_of(&instruction.sources[1]))];
        for lane in lanes_in((wave.whole_exec() >> (LANES * half)) as LaneMask) {
            let to = lanes[lane] as usize;
            pushed[to / LANES % halves][to % LANES] = data[lane];
        }
    }
    (0..halves).for_each(|half| write_active_of(wave, half, &instruction.result, &pushed[half]));
    Ok(())
}

/// It never reaches beyond a lane's own 32.
fn lower_swizzle(instruction: &Instruction, steps: &mut Steps) {
    let pattern = instruction.offsets[0] as u32;
    let [and, or, xor] = [0, 5, 10].map(|at| pattern >> at & 31);
    let sources = match pattern {
        ..0x8000 => Row::from_fn(|lane| (lane as u32 & and | or) ^ xor),
        0x8000..0xc000 => Row::from_fn(|lane| lane as u32 & !3 | pattern >> (2 * (lane & 3)) & 3),
        _ => return steps.refuse("a rotating or FFT swizzle"),
    };
    let (data, result) = (instruction.sources[0], instruction.result);
    steps.for_each_half(|steps, _| {
        steps.push_vectorised(
            #[inline(always)]
            move |wave, _| {
                let (moved, _) = shuffle(&[wave.row(&data)], wave.exec().into(), &sources);
                write_active(wave, &result, &moved)
            },
        );
    });
}
