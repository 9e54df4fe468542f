//! Source and result modifiers, applied to the staged rows of one operand.

use crate::machine::FaultKind;
use crate::machine::exec::Outcome;
use crate::machine::float::{F16, Float};
use crate::machine::isa::{Instruction, Operand, Type};
use crate::machine::lanes::{LANES, Row};
use crate::machine::mode::Mode;

/// The sign bit and the exponent's bits, within the operand's top word.
#[inline(always)]
fn top_fields(ty: Type) -> (u32, u32) {
    match ty {
        Type::F32 => (1 << 31, <f32 as Float>::INFINITY as u32),
        Type::F64 => (1 << 31, (<f64 as Float>::INFINITY >> 32) as u32),
        _ => (1 << 15, F16::INFINITY as u32),
    }
}

/// Moves the chosen halves into place, then applies `abs` and `neg`.
#[inline(always)]
pub fn apply_to_source(source: &Operand, rows: &mut [Row]) {
    let Some(top) = rows.last_mut() else { return };
    let (sign, _) = top_fields(source.ty);
    let is_pair = source.ty.is_pair();
    let first_shift = 16 * u32::from(source.high);
    let second_shift = 16 * u32::from(is_pair && !source.second_high);
    let cleared = sign * u32::from(source.abs);
    let flipped = (sign * u32::from(source.neg)) | u32::from(is_pair && source.second_neg) << 31;
    for value in top.iter_mut() {
        let arranged = *value >> first_shift & 0xffff | *value << second_shift & !0xffff;
        *value = arranged & !cleared ^ flipped;
    }
}

/// Replaces denormals by the zero of their sign.
#[inline(always)]
pub fn flush(ty: Type, rows: &mut [Row]) {
    let Some((top, low)) = rows.split_last_mut() else { return };
    let (sign, exponent) = top_fields(ty);
    let kept = Row::from_fn(|lane| if top[lane] & exponent == 0 { 0 } else { u32::MAX });
    *top = Row::from_fn(|lane| top[lane] & (kept[lane] | sign));
    for row in low {
        *row = Row::from_fn(|lane| row[lane] & kept[lane]);
    }
}

/// Applies the output modifier and `clamp` to a floating-point result.
pub fn apply_to_result(instruction: &Instruction, mode: Mode, rows: &mut [Row]) -> Outcome {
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
