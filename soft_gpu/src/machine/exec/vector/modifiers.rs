//! Source and result modifiers, each as a step from one operand's rows to staging rows.

use crate::machine::FaultKind;
use crate::machine::exec::{Outcome, Steps};
use crate::machine::float::{F16, Float};
use crate::machine::isa::{Instruction, Operand, Sdwa, Select, Type, Unused};
use crate::machine::lanes::{LANES, Row};
use crate::machine::mode::Mode;

/// The sign bit and the exponent's bits, within the operand's top word.
fn top_fields(ty: Type) -> (u32, u32) {
    match ty {
        Type::F32 => (1 << 31, <f32 as Float>::INFINITY as u32),
        Type::F64 => (1 << 31, (<f64 as Float>::INFINITY >> 32) as u32),
        _ => (1 << 15, F16::INFINITY as u32),
    }
}

/// Moves the chosen halves into place, then applies `abs` and `neg`.
pub fn lower_for_source(source: &Operand, rows: [u16; 2], steps: &mut Steps) {
    let (sign, _) = top_fields(source.ty);
    let is_pair = source.ty.is_pair();
    let first_shift = 16 * u32::from(source.high);
    let second_shift = 16 * u32::from(is_pair && !source.second_high);
    let cleared = sign * u32::from(source.abs);
    let flipped = (sign * u32::from(source.neg)) | u32::from(is_pair && source.second_neg) << 31;
    rewrite(source.ty, rows, steps, move |top, low| {
        let arranged = top >> first_shift & 0xffff | top << second_shift & !0xffff;
        [arranged & !cleared ^ flipped, low]
    });
}

/// Widens the byte or half that SDWA picks of a source.
pub fn lower_select(select: Select, rows: [u16; 2], steps: &mut Steps) {
    rewrite(Type::B32, rows, steps, move |word, _| {
        [extended(word >> select.shift, select.bits, select.sign_extends), 0]
    });
}

/// Puts a staged result where SDWA says, in the lanes that the register `lanes` holds.
pub fn lower_placement(sdwa: Sdwa, rows: [u16; 2], lanes: u8, steps: &mut Steps) {
    let (Select { shift, bits, .. }, [from, to]) = (sdwa.result, rows.map(usize::from));
    let signed = sdwa.unused == Unused::SignExtended;
    let written = if sdwa.unused == Unused::Kept { u32::MAX >> (32 - bits) << shift } else { !0 };
    steps.push_infallible(
        #[inline(always)]
        move |wave| {
            let (staged, lanes) = (&wave.rows[from], wave.sgpr(lanes));
            let placed = Row::from_fn(|lane| extended(staged[lane], bits, signed) << shift);
            wave.rows[to].merge_bits(&placed, lanes, written);
        },
    );
}

/// The lowest `bits` of `word`, as a whole word.
#[inline(always)]
fn extended(word: u32, bits: u8, signed: bool) -> u32 {
    let sign = u32::from(signed) << (bits - 1);
    (word & u32::MAX >> (32 - bits) ^ sign).wrapping_sub(sign)
}

/// Replaces denormals by the zero of their sign.
pub fn lower_flush(ty: Type, rows: [u16; 2], steps: &mut Steps) {
    let (sign, exponent) = top_fields(ty);
    rewrite(ty, rows, steps, move |top, low| {
        let kept = if top & exponent == 0 { 0 } else { u32::MAX };
        [top & (kept | sign), low & kept]
    });
}

/// `new` is given each lane's top word and, if the type has one, the word below.
fn rewrite(
    ty: Type,
    rows: [u16; 2],
    steps: &mut Steps,
    new: impl Fn(u32, u32) -> [u32; 2] + Send + Sync + 'static,
) {
    let [from, to] = rows.map(usize::from);
    if ty.dwords() == 1 {
        return steps.push_infallible(
            #[inline(always)]
            move |wave| {
                let top = wave.rows[from];
                wave.rows[to] = Row::from_fn(|lane| new(top[lane], 0)[0]);
            },
        );
    }
    steps.push_infallible(
        #[inline(always)]
        move |wave| {
            let (low, top) = (wave.rows[from], wave.rows[from + 1]);
            wave.rows[to] = Row::from_fn(|lane| new(top[lane], low[lane])[1]);
            wave.rows[to + 1] = Row::from_fn(|lane| new(top[lane], low[lane])[0]);
        },
    );
}

/// Applies the output modifier and `clamp` to a floating-point result that is staged at `row`.
pub fn lower_for_result(instruction: &Instruction, row: u16, steps: &mut Steps) {
    let (instruction, mode) = (instruction.clone(), steps.mode);
    steps.push(move |wave, _| {
        let rows = &mut wave.rows[row.into()..][..instruction.result.dwords.into()];
        apply_to_result(&instruction, mode, rows)
    });
}

fn apply_to_result(instruction: &Instruction, mode: Mode, rows: &mut [Row]) -> Outcome {
    let ty = instruction.result.ty;
    let keeps_denormals = !mode.departs_in(Mode::result_denormal_bit(ty));
    if instruction.omod != 0 && (mode.is_ieee() || keeps_denormals) {
        let what = "an output modifier in a mode in which hardware may ignore it";
        return Err(FaultKind::Unsupported(what.into()).into());
    }
    let modify = match ty {
        Type::F16 => modify::<F16>,
        Type::F32 => modify::<f32>,
        _ => modify::<f64>,
    };
    for lane in 0..LANES {
        let bits = rows.iter().rev().fold(0, |high, row| high << 32 | u64::from(row[lane]));
        let bits = modify(bits, instruction, mode);
        rows.iter_mut().zip([bits, bits >> 32]).for_each(|(row, word)| row[lane] = word as u32);
    }
    Ok(())
}

fn modify<F: Float>(bits: u64, instruction: &Instruction, mode: Mode) -> u64 {
    let mut value = F::with_bits(bits);
    if instruction.omod != 0 {
        let factor = [2.0, 4.0, 0.5][usize::from(instruction.omod - 1)];
        value = mode.rounding::<F>().product(value, F::nearest(factor));
    }
    let [zero, one] = [0.0, 1.0].map(F::nearest);
    let clamped = match value {
        _ if !instruction.clamp || value.not_a_number() && !mode.clamps_nan_to_zero() => value,
        _ if value > one => one,
        _ if value > zero => value,
        _ => zero,
    };
    clamped.bits()
}
