//! Operations that see other lanes, their own lane's number, or registers that they do not name.

use crate::machine::exec::{Flow, Handler, Outcome};
use crate::machine::isa::Type::{B16, B32};
use crate::machine::isa::{
    Action, Dpp, DppPattern, Instruction, Operand, Operation, Place, Type, VGPR_BASE,
};
use crate::machine::lanes::{LANES, LaneMask, Row, first_lane, has_lane, lanes_in, lanes_where};
use crate::machine::pending::Queue;
use crate::machine::wave::Wave;
use crate::machine::{Class, FaultKind};

pub fn operations() -> Vec<Operation> {
    let of_class = |class| {
        move |name: &str, sources: &[Type], handler: Handler| {
            Operation::new(name, class, Some(sources[0]), sources, Action::Special(handler))
        }
    };
    let [alu, lds] = [Class::VectorAlu, Class::Lds].map(of_class);
    vec![
        Operation::new("v_nop", Class::VectorAlu, None, &[], Action::Nothing),
        alu("v_readfirstlane_b32", &[B32], |w, i, _| read_lane(w, i, first_lane(w.exec()))),
        alu("v_readlane_b32", &[B32; 2], |w, i, _| read_lane(w, i, chosen_lane(w, i)?)),
        alu("v_writelane_b32", &[B32; 2], |wave, i, _| {
            let (lane, value) = (chosen_lane(wave, i)?, uniform(wave, &i.sources[0])?);
            wave.vgpr_mut(i.result.index)[lane] = value;
            Ok(Flow::Next)
        }),
        alu("v_permlane16_b32", &[B32; 3], |w, i, _| permute_rows(w, i, 0)),
        alu("v_permlanex16_b32", &[B32; 3], |w, i, _| permute_rows(w, i, 16)),
        alu("v_mbcnt_lo_u32_b32", &[B32; 2], |w, i, _| count_lower_lanes(w, i, 0)),
        alu("v_mbcnt_hi_u32_b32", &[B32; 2], |w, i, _| count_lower_lanes(w, i, 32)),
        alu("v_swap_b16", &[B16], |w, i, _| swap(w, i)),
        alu("v_swap_b32", &[B32], |w, i, _| swap(w, i)),
        alu("v_movrels_b32", &[B32], |w, i, _| copy(w, &relative(w, &i.sources[0])?, &i.result)),
        alu("v_movreld_b32", &[B32], |w, i, _| copy(w, &i.sources[0], &relative(w, &i.result)?)),
        alu("v_movrelsd_b32", &[B32], |wave, i, _| {
            copy(wave, &relative(wave, &i.sources[0])?, &relative(wave, &i.result)?)
        }),
        lds("bpermute_b32", &[B32; 2], |wave, i, _| {
            let lanes = addressed_lanes(wave, i);
            pull(wave, i, &i.sources[1], |lane| lanes[lane] as usize)
        }),
        lds("permute_b32", &[B32; 2], |wave, i, _| {
            let (lanes, data) = (addressed_lanes(wave, i), wave.row(&i.sources[1]));
            let mut pushed = Row::default();
            lanes_in(wave.exec()).for_each(|lane| pushed[lanes[lane] as usize] = data[lane]);
            deliver_through_lds(wave, i, &pushed)
        }),
        lds("swizzle_b32", &[B32], |w, i, _| swizzle(w, i)),
    ]
}

/// Gives each lane the value of lane `source(lane)`, or zero if that is `None` or not `readable`.
/// Also gives the lanes that found a value.
#[inline(always)]
fn shuffle(
    row: &Row,
    readable: LaneMask,
    source: impl Fn(usize) -> Option<usize>,
) -> (Row, LaneMask) {
    let valid = |lane| source(lane).filter(|&from| has_lane(readable, from));
    let moved = Row::from_fn(|lane| valid(lane).map_or(0, |from| row[from % LANES]));
    (moved, lanes_where(|lane| valid(lane).is_some()))
}

/// Moves `row` between lanes, and gives the lanes that go on to write their result.
pub fn apply_dpp(dpp: &Dpp, row: &mut Row, exec: LaneMask) -> LaneMask {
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
        within_row.map(|from| row_start + from)
    };
    let (moved, found) = shuffle(row, if dpp.fetch_inactive { !0 } else { exec }, source);
    *row = moved;
    let unmasked =
        lanes_where(|lane| dpp.row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4) & 1 == 1);
    exec & unmasked & if dpp.bound_control { !0 } else { found }
}

/// Each lane picks one from its own row of 16, or with a `flip` of 16 from the other row.
fn permute_rows(wave: &mut Wave, instruction: &Instruction, flip: usize) -> Outcome<Flow> {
    let [data, low, high, _] = &instruction.sources;
    let picks = u64::from(uniform(wave, high)?) << 32 | u64::from(uniform(wave, low)?);
    let [fetch_inactive, bound_control] = [1, 2].map(|bit| instruction.parameter & bit != 0);
    let exec = wave.exec();
    let source =
        |lane: usize| Some((lane & !15 ^ flip) | (picks >> (4 * (lane & 15))) as usize & 15);
    let (moved, found) = shuffle(&wave.row(data), if fetch_inactive { !0 } else { exec }, source);
    wave.vgpr_mut(instruction.result.index)
        .merge(&moved, if bound_control { exec } else { exec & found });
    Ok(Flow::Next)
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

fn read_lane(wave: &mut Wave, instruction: &Instruction, lane: usize) -> Outcome<Flow> {
    wave.set_scalar(&instruction.result, wave.row(&instruction.sources[0])[lane].into());
    Ok(Flow::Next)
}

fn write_active(wave: &mut Wave, result: &Operand, row: &Row) -> Outcome<Flow> {
    let exec = wave.exec();
    wave.vgpr_mut(result.index).merge(row, exec);
    Ok(Flow::Next)
}

/// Adds the number of set bits that stand for lower lanes, where bit 0 stands for lane `first`.
fn count_lower_lanes(wave: &mut Wave, instruction: &Instruction, first: u32) -> Outcome<Flow> {
    let (bits, addend) = (wave.row(&instruction.sources[0]), wave.row(&instruction.sources[1]));
    let lower = |lane: usize| (((1u64 << lane) - 1) >> first) as u32;
    let counts =
        Row::from_fn(|lane| (bits[lane] & lower(lane)).count_ones().wrapping_add(addend[lane]));
    write_active(wave, &instruction.result, &counts)
}

fn swap(wave: &mut Wave, instruction: &Instruction) -> Outcome<Flow> {
    let (a, b) = (&instruction.result, vector_register(&instruction.sources[0])?);
    let (exec, bits) = (wave.exec(), if a.ty.is_half() { 0xffff } else { u32::MAX });
    let shift = |operand: &Operand| 16 * u32::from(operand.high);
    for (from, row, to) in [(a, wave.row(a), b), (b, wave.row(b), a)] {
        let moved = Row::from_fn(|lane| row[lane] >> shift(from) << shift(to));
        wave.vgpr_mut(to.index).merge_bits(&moved, exec, bits << shift(to));
    }
    Ok(Flow::Next)
}

fn copy(wave: &mut Wave, from: &Operand, to: &Operand) -> Outcome<Flow> {
    write_active(wave, to, &wave.row(from))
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

fn addressed_lanes(wave: &Wave, instruction: &Instruction) -> Row {
    let addresses = wave.row(&instruction.sources[0]);
    Row::from_fn(|lane| {
        addresses[lane].wrapping_add_signed(instruction.offsets[0]) / 4 % LANES as u32
    })
}

/// Each lane takes `data` from lane `source(lane)`, and zero if that is inactive.
fn pull(
    wave: &mut Wave,
    instruction: &Instruction,
    data: &Operand,
    source: impl Fn(usize) -> usize,
) -> Outcome<Flow> {
    let (moved, _) = shuffle(wave.vgpr(data.index), wave.exec(), |lane| Some(source(lane)));
    deliver_through_lds(wave, instruction, &moved)
}

/// These instructions use no LDS memory, but their results come back by the same queue.
fn deliver_through_lds(wave: &mut Wave, instruction: &Instruction, row: &Row) -> Outcome<Flow> {
    wave.pending.issue(Queue::Lds, instruction.result.registers());
    write_active(wave, &instruction.result, row)
}

fn swizzle(wave: &mut Wave, instruction: &Instruction) -> Outcome<Flow> {
    let (pattern, data) = (instruction.offsets[0] as usize, &instruction.sources[0]);
    let [and, or, xor] = [0, 5, 10].map(|at| pattern >> at & 31);
    match pattern {
        ..0x8000 => pull(wave, instruction, data, |lane| (lane & and | or) ^ xor),
        0x8000..0xc000 => {
            pull(wave, instruction, data, |lane| lane & !3 | pattern >> (2 * (lane & 3)) & 3)
        }
        _ => Err(FaultKind::Unsupported("a rotating or FFT swizzle".into()).into()),
    }
}
