//! Turns a word of a factor into words of a wider kind, which holds each element exactly.

use crate::builder::Builder;
use crate::ir::*;

/// The bits of an f32 that a tf32 has.
const TF32_BITS: u32 = 0xffff_e000;

/// The even elements and the odd ones, or one word if the kinds are the same.
pub(super) fn widen(b: &Builder, [from, to]: [Factors; 2], side: Side, word: Value) -> Vec<Value> {
    match from {
        Factors::Tf32 => vec![b.and(word, TF32_BITS)],
        Factors::Fp8(formats) if from != to => {
            let halves = fp8_as_halves(b, word, formats[side as usize]).into_iter();
            halves.map(|word| if to == Factors::Bf16 { as_bf16(b, word) } else { word }).collect()
        }
        Factors::Int(4, signs) if from != to => nibbles_as_bytes(b, word, signs[side as usize]),
        _ => vec![word],
    }
}

/// Of two f16 with few enough digits.
fn as_bf16(b: &Builder, word: Value) -> Value {
    let halves = b.lanes(b.bitcast(word, Ty { scalar: Scalar::F16, lanes: 2 }));
    let [low, high] = [0, 1].map(|n| b.flatten(b.any_mode().resize(halves[n], Scalar::F32)));
    b.int(IntOp::PickBytes, &[high, low, b.i32(0x0706_0302)])
}

fn nibbles_as_bytes(b: &Builder, word: Value, sign: Signedness) -> Vec<Value> {
    let extend = |shifted| match b.and(shifted, 0x0f0f_0f0f) {
        bytes if sign == Signedness::Signed => b.or(bytes, b.mul(b.and(bytes, 0x0808_0808), 0x1e)),
        bytes => bytes,
    };
    vec![extend(word), extend(b.shr(word, 4))]
}

fn fp8_as_halves(b: &Builder, word: Value, format: Fp8) -> Vec<Value> {
    let from_high_bytes = |word| match format {
        Fp8::E5m2 => b.and(word, 0xff00_ff00_u32),
        Fp8::E4m3 => {
            let magnitudes = b.shr(b.and(word, 0x7f00_7f00), 1);
            // Only a NaN, which is all ones, carries into the top bit of the exponent.
            let nans = b.and(b.add(magnitudes, 0x0080_0080), 0x4000_4000);
            let bits = b.or(b.or(magnitudes, nans), b.and(word, 0x8000_8000_u32));
            let halves = b.bitcast(bits, Ty { scalar: Scalar::F16, lanes: 2 });
            // The two formats' exponents are biased by 7 and by 15.
            b.flatten(b.ieee().mul(halves, 256.0))
        }
    };
    vec![from_high_bytes(b.shl(word, 8)), from_high_bytes(word)]
}
