//! Operations that see other lanes, their own lane's number, or registers that they do not name.

use crate::machine::exec::{Flow, Handler, Lowering, Outcome, Steps, one_step};
use crate::machine::isa::Type::{B16, B32};
use crate::machine::isa::{
    Action, Dpp, DppPattern, Instruction, Operand, Operation, Place, Type, VGPR_BASE,
};
use crate::machine::lanes::{ALL_LANES, LANES, LaneMask, Row, first_lane, lanes_in, lanes_where};
use crate::machine::wave::{WRITTEN_LANES, Wave};
use crate::machine::{Class, FaultKind};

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
            one_step!(|w, i, _| read_lane(w, i, first_lane(w.exec()))),
        ),
        alu("v_readlane_b32", &[B32; 2], one_step!(|w, i, _| read_lane(w, i, chosen_lane(w, i)?))),
        alu("v_writelane_b32", &[B32; 2], one_step!(|w, i, _| write_lane(w, i))),
        alu("v_permlane16_b32", &[B32; 3], one_step!(|w, i, _| permute_rows(w, i, 0))),
        alu("v_permlanex16_b32", &[B32; 3], one_step!(|w, i, _| permute_rows(w, i, 16))),
        alu("v_mbcnt_lo_u32_b32", &[B32; 2], one_step!(|w, i, _| count_lower_lanes(w, i, 0))),
        alu("v_mbcnt_hi_u32_b32", &[B32; 2], one_step!(|w, i, _| count_lower_lanes(w, i, 32))),
        alu("v_swap_b16", &[B16], one_step!(|w, i, _| swap(w, i))),
        alu("v_swap_b32", &[B32], one_step!(|w, i, _| swap(w, i))),
        indexed("v_movrels_b32", |w, i, _| copy(w, &relative(w, &i.sources[0])?, &i.result)),
        indexed("v_movreld_b32", |w, i, _| copy(w, &i.sources[0], &relative(w, &i.result)?)),
        indexed("v_movrelsd_b32", |wave, i, _| {
            copy(wave, &relative(wave, &i.sources[0])?, &relative(wave, &i.result)?)
        }),
        lds("bpermute_b32", &[B32; 2], one_step!(|w, i, _| pull(w, i, 1, &addressed_lanes(w, i)))),
        lds("permute_b32", &[B32; 2], one_step!(|w, i, _| push(w, i))),
        lds("swizzle_b32", &[B32], lower_swizzle),
    ]
}

/// Gives each lane the value of the lane that it has in `sources`, or zero if that is not
/// `readable`. Also gives the lanes that found a value.
#[inline(always)]
fn shuffle(row: &Row, readable: LaneMask, sources: &Row) -> (Row, LaneMask) {
    let moved = Row::from_fn(|lane| row[sources[lane] as usize % LANES]);
    if readable == ALL_LANES {
        return (moved, ALL_LANES);
    }
    let is_found = |lane: usize| readable.wrapping_shr(sources[lane]) & 1 == 1;
    (Row::from_fn(|lane| if is_found(lane) { moved[lane] } else { 0 }), lanes_where(is_found))
}

/// Moves the first of `rows` between lanes into the second, and leaves the lanes that go on to
/// write their result in [`WRITTEN_LANES`].
pub fn lower_dpp(dpp: &Dpp, rows: [u16; 2], steps: &mut Steps) {
    let source = |lane: usize| {
        let (row_start, at) = (lane & !15, lane & 15);
        let within_row = match dpp.pattern {
            DppPattern::Quad(picks) => Some(at & !3 | usize::from(picks) >> (2 * (at & 3)) & 3),
            DppPattern::Octet(picks) => Some(at & !7 | picks as usize >> (3 * (at & 7)) & 7),
            DppPattern::ShiftLeft(by) => Some(at + usize::from(by)).filter(|&from| from < 16),
            DppPattern::ShiftRight(by) => at.checked_sub(by.into()),
            DppPattern::RotateRight(by) => Some((at + 16 - usize::from(by)) & 15),
            DppPattern::Mirror => Some(at ^ 15),
            DppPattern::HalfMirror => Some(at ^ 7),
            DppPattern::Share(from) => Some(from.into()),
            DppPattern::Xor(mask) => Some(at ^ usize::from(mask)),
        };
        within_row.map(|from| (row_start + from) as u32)
    };
    let sources = Row::from_fn(|lane| source(lane).unwrap_or(0));
    let in_row = lanes_where(|lane| source(lane).is_some());
    let unmasked =
        lanes_where(|lane| dpp.row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4) & 1 == 1);
    let [always_read, always_written] =
        [dpp.fetch_inactive, dpp.bound_control].map(|all| if all { ALL_LANES } else { 0 });
    let [from, to] = rows.map(usize::from);
    steps.push_infallible(
        #[inline(always)]
        move |wave| {
            let exec = wave.exec();
            let (mut moved, found) = shuffle(&wave.rows[from], exec | always_read, &sources);
            moved.merge_bits(&Row::default(), !in_row, u32::MAX);
            wave.rows[to] = moved;
            wave.set_sgpr(WRITTEN_LANES, exec & unmasked & (found & in_row | always_written));
        },
    );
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
    let (moved, found) = shuffle(&wave.row(data), if fetch_inactive { !0 } else { exec }, &sources);
    wave.vgpr_mut(instruction.result.index)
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
    Ok(uniform(wave, &instruction.sources[1])? as usize % LANES)
}

#[inline(always)]
fn read_lane(wave: &mut Wave, instruction: &Instruction, lane: usize) -> Outcome {
    wave.set_scalar(&instruction.result, wave.row(&instruction.sources[0])[lane].into());
    Ok(())
}

fn write_lane(wave: &mut Wave, instruction: &Instruction) -> Outcome {
    let (lane, value) = (chosen_lane(wave, instruction)?, uniform(wave, &instruction.sources[0])?);
    wave.vgpr_mut(instruction.result.index)[lane] = value;
    Ok(())
}

#[inline(always)]
fn write_active(wave: &mut Wave, result: &Operand, row: &Row) -> Outcome {
    let exec = wave.exec();
    wave.vgpr_mut(result.index).merge(row, exec);
    Ok(())
}

/// Adds the number of set bits that stand for lower lanes, where bit 0 stands for lane `first`.
#[inline(always)]
fn count_lower_lanes(wave: &mut Wave, instruction: &Instruction, first: u32) -> Outcome {
    let (bits, addend) = (wave.row(&instruction.sources[0]), wave.row(&instruction.sources[1]));
    let lower = |lane: usize| (((1u64 << lane) - 1) >> first) as u32;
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
        wave.vgpr_mut(to.index).merge_bits(&moved, exec, bits << shift(to));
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

/// The register that lies M0 beyond the one named.
fn relative(wave: &Wave, named: &Operand) -> Outcome<Operand> {
    let index = wave.m0().saturating_add(vector_register(named)?.index.into());
    wave.check_register(index.saturating_add(VGPR_BASE.into()), None)?;
    Ok(Operand { index: index as u8, ..*named })
}

#[inline(always)]
fn addressed_lanes(wave: &Wave, instruction: &Instruction) -> Row {
    let addresses = wave.row(&instruction.sources[0]);
    Row::from_fn(|lane| {
        addresses[lane].wrapping_add_signed(instruction.offsets[0]) / 4 % LANES as u32
    })
}

/// Each lane takes source `slot` from the lane that it has in `sources`: zero if that is inactive.
#[inline(always)]
fn pull(wave: &mut Wave, instruction: &Instruction, slot: usize, sources: &Row) -> Outcome {
    let (moved, _) = shuffle(wave.vgpr(instruction.sources[slot].index), wave.exec(), sources);
    write_active(wave, &instruction.result, &moved)
}

fn push(wave: &mut Wave, instruction: &Instruction) -> Outcome {
    let (lanes, data) = (addressed_lanes(wave, instruction), wave.row(&instruction.sources[1]));
    let mut pushed = Row::default();
    lanes_in(wave.exec()).for_each(|lane| pushed[lanes[lane] as usize] = data[lane]);
    write_active(wave, &instruction.result, &pushed)
}

fn lower_swizzle(instruction: &Instruction, steps: &mut Steps) {
    let pattern = instruction.offsets[0] as u32;
    let [and, or, xor] = [0, 5, 10].map(|at| pattern >> at & 31);
    let sources = match pattern {
        ..0x8000 => Row::from_fn(|lane| (lane as u32 & and | or) ^ xor),
        0x8000..0xc000 => Row::from_fn(|lane| lane as u32 & !3 | pattern >> (2 * (lane & 3)) & 3),
        _ => {
            let refusal = || FaultKind::Unsupported("a rotating or FFT swizzle".into());
            return steps.push(move |_, _| Err(refusal().into()));
        }
    };
    let instruction = instruction.clone();
    steps.push_vectorised(
        #[inline(always)]
        move |wave, _| pull(wave, &instruction, 0, &sources),
    );
}
