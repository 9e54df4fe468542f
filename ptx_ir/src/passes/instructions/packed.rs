//! Conversions of pairs of narrow numbers, in integer code: few GPUs have instructions for floats of
//! eight bits, and those that do disagree on the format.

use ptx_parser::format::Format;
use ptx_parser::instructions::packed::*;

use super::float::relu_if;
use crate::builder::Builder;
use crate::ir::{Operand, Scalar, Signedness, Ty, Value};

/// Both formats' NaN, and the bits of a magnitude.
const NAN: u32 = 0x7f;

/// A float of eight bits.
struct Byte {
    fraction_bits: u32,
    bias: u32,
    largest: f32,
}

const E4M3: Byte = Byte { fraction_bits: 3, bias: 7, largest: 448.0 };
const E5M2: Byte = Byte { fraction_bits: 2, bias: 15, largest: 57344.0 };

pub(super) fn lower(b: &Builder, instruction: Packed<Operand>) {
    match instruction {
        Packed::ToBytes(ToBytes { relu, to, from, d, a, b: low }) => {
            let pair = match low {
                Some(low) => b.read_each(&[low, a]),
                None => {
                    let scalar = if from == Format::F16x2 { Scalar::F16 } else { Scalar::Bf16 };
                    b.lanes(b.bitcast(b.read(&a), Ty { scalar, lanes: 2 }))
                }
            };
            let format = if to == Format::E4m3x2 { E4M3 } else { E5M2 };
            let narrow = |x| format.round(b, relu_if(b, relu, b.any_mode().resize(x, Scalar::F32)));
            b.write(&d, b.fit(b.or(narrow(pair[0]), b.shl(narrow(pair[1]), 8)), 16));
        }
        Packed::FromBytes(FromBytes { relu, to: _, from, d, a }) => {
            let pair = b.read(&a);
            let halves = [b.shl(pair, 8), b.and(pair, 0xff00)].map(|top| {
                let half =
                    if from == Format::E4m3x2 { widen_e4m3(b, top) } else { as_half(b, top) };
                relu_if(b, relu, half)
            });
            b.write(&d, b.pack(&halves));
        }
        Packed::Pack(Pack { to, from: _, d, a, b: low, c }) => {
            let width = to.bits();
            let is_signed = matches!(to, Format::S2 | Format::S4 | Format::S8 | Format::S16);
            let sign = if is_signed { Signedness::Signed } else { Signedness::Unsigned };
            let field = |x| b.and(b.saturate(b.read(x), width, sign), (1_u32 << width) - 1);
            let pair = b.or(b.shl(field(&a), width), field(&low));
            b.write(&d, c.iter().fold(pair, |pair, c| b.or(pair, b.shl(b.read(c), 2 * width))));
        }
    }
}

impl Byte {
    /// The nearest finite value to an f32, or NaN, in the low byte of an i32.
    fn round(&self, b: &Builder, x: Value) -> Value {
        let dropped = Ty::F32.fraction_bits() - self.fraction_bits;
        let exponent = |biased: u32| biased << Ty::F32.fraction_bits();
        let magnitude = b.at_most(b.bits_of(b.abs(x)), self.largest.to_bits());

        let to_even = b.add(b.and(b.shr(magnitude, dropped), 1), (1_u32 << (dropped - 1)) - 1);
        let normal = b.shr(b.sub(b.add(magnitude, to_even), exponent(127 - self.bias)), dropped);
        // The last place of this float is worth one subnormal, so adding it does the rounding.
        let least_normal = 128 - self.bias;
        let grid = b.constant(Ty::F32, exponent(least_normal + dropped).into());
        let sum = b.any_mode().add(b.bitcast(magnitude, Ty::F32), grid);
        let subnormal = b.sub(b.bits_of(sum), b.bits_of(grid));

        let rounded = b.select(b.below(magnitude, exponent(least_normal)), subnormal, normal);
        b.select(b.not(b.is_nan(x)), b.or(rounded, b.and(b.shr(b.bits_of(x), 24), 0x80)), NAN)
    }
}

fn as_half(b: &Builder, bits: Value) -> Value {
    b.bitcast(bits, Ty { scalar: Scalar::F16, lanes: 1 })
}

/// `top` has the number in its high byte. Moved one bit down, it is a half 256 times too small.
fn widen_e4m3(b: &Builder, top: Value) -> Value {
    let magnitude = b.and(top, NAN << 8);
    let small = as_half(b, b.or(b.and(top, 0x8000), b.shr(magnitude, 1)));
    b.nan_if(b.eq(magnitude, NAN << 8), b.ieee().mul(small, 256.0))
}
