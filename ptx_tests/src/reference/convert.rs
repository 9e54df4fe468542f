//! `cvt`.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{IeeeFloat, Quad, Semantics};

use super::float::Mode;
use super::format::convert;
use super::{Format, Rounding};
use crate::expected::Expected;
use crate::types::Type;

pub fn integer_to_integer(to: Type, from: Type, saturate: bool, a: u64) -> u64 {
    let value = from.value(a);
    to.wrap(if saturate { to.saturate(value) } else { value })
}

pub fn integer_to_float(to: Format, from: Type, mode: Mode, a: u64) -> Expected {
    mode.clamp(to, mode.round(to, Quad::from_i128(from.value(a)).value))
}

pub fn float_to_integer(to: Type, from: Format, mode: Mode, a: u64) -> u64 {
    if from.is_nan(a) {
        return if from == Format::F64 || to.bits() == 64 { 1 << (to.bits() - 1) } else { 0 };
    }
    let value = from.widen(from.flush(mode.ftz, a));
    // Beyond the range of `i128` this saturates too.
    to.wrap(to.saturate(value.to_i128_r(128, mode.rounding.direction, &mut false).value))
}

/// The converted value before any clamp.
fn rounded(to: Format, from: Format, mode: Mode, a: u64) -> u64 {
    // `.ftz` concerns the `.f32` side. Against the manual, NVIDIA's hardware is reported not to
    // flush on the way to `.f16`.
    let flush_input = mode.ftz && from == Format::F32 && to != Format::F16;
    let mut value = from.widen(from.flush(flush_input, a));
    if Rounding::TO_INTEGER.contains(&mode.rounding) {
        value = value.round_to_integral(mode.rounding.direction).value;
    }
    Mode { ftz: mode.ftz && to == Format::F32, ..mode }.round(to, value)
}

pub fn float_to_float(to: Format, from: Format, mode: Mode, a: u64) -> Expected {
    mode.clamp(to, rounded(to, from, mode, a))
}

/// From `.f32` with `.satfinite`.
pub fn to_finite_half(to: Format, mode: Mode, a: u64) -> Expected {
    mode.clamp(to, finite(to, 1, rounded(to, Format::F32, mode, a)))
}

/// Moves an infinity one `step` toward zero.
fn finite(format: Format, step: u64, bits: u64) -> u64 {
    if format.magnitude(bits) == format.infinity() { bits - step } else { bits }
}

struct Tf32;

impl Semantics for Tf32 {
    const BITS: usize = 19;
    const EXP_BITS: usize = 8;
}

/// The manual leaves the layout of `.tf32` open. Programs rely on its being an `.f32` whose last
/// bits are zero.
pub fn to_tf32(mode: Mode, satfinite: bool, a: u64) -> Expected {
    let (format, padding) = (Format::F32, 32 - Tf32::BITS);
    let narrowed: IeeeFloat<Tf32> = convert(format.widen(a), mode.rounding.direction);
    let bits = (narrowed.to_bits() as u64) << padding;
    mode.clamp(format, if satfinite { finite(format, 1 << padding, bits) } else { bits })
}
