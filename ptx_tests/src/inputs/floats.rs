//! Floating-point inputs.

use fastrand::Rng;

use super::integers;
use crate::reference::Format;
use crate::types::low_bits;

/// Exponents at which some integer type or some narrower format runs out.
const LIMITS: [i32; 28] = [
    -150, -149, -134, -133, -127, -126, -25, -24, -17, -16, -15, -14, -10, -9, 6, 7, 8, 14, 15, 16,
    30, 31, 32, 62, 63, 64, 127, 128,
];

pub fn boundaries(format: Format) -> Vec<u64> {
    let (step, one, infinity) = (format.least_normal(), format.one(), format.infinity());
    let (quiet_nan, signalling_nan) = (infinity | step >> 1, infinity | 1);
    let (half, two) = (one - step, one + step);
    let magnitudes =
        [0, 1, step - 1, step, half, one - 1, one, one + 1, two, infinity - 1, infinity];
    let signed =
        magnitudes.into_iter().flat_map(|magnitude| [magnitude, magnitude | format.sign()]);
    signed.chain([quiet_nan, signalling_nan, quiet_nan | format.sign() | 1]).collect()
}

pub fn random(rng: &mut Rng, format: Format) -> u64 {
    let (bias, fraction_bits) = (format.bias(), format.fraction_bits());
    let exponent = match rng.u8(..8) {
        0 => -bias + rng.i32(0..3),
        1 => bias - rng.i32(0..3),
        2 => rng.i32(-bias..=bias),
        3 | 4 => LIMITS[rng.usize(..LIMITS.len())].clamp(-bias, bias),
        _ => rng.i32(-8..=8),
    };
    let fraction = if rng.u8(..4) == 0 {
        // A tie on the way to an integer or to a narrower format.
        let kept = [exponent, exponent, 2, 3, 7, 10, 23][rng.usize(..7)];
        let dropped = (fraction_bits as i32 - kept).clamp(1, fraction_bits as i32);
        integers::near_tie(rng, dropped as u32)
    } else {
        integers::pattern(rng, fraction_bits)
    };
    let sign = if rng.bool() { format.sign() } else { 0 };
    sign | ((exponent + bias) as u64) << fraction_bits | fraction & low_bits(fraction_bits)
}

/// An operand that cancels its `peers`, or that takes a result close to a chosen value.
pub fn related(rng: &mut Rng, format: Format, peers: &[u64]) -> u64 {
    let product: f64 = peers.iter().map(|&peer| format.decode(peer)).product();
    let target = if rng.bool() { rng.choice(boundaries(format)) } else { None };
    let target = format.decode(target.unwrap_or_else(|| random(rng, format)));
    let choices = [product, -product, target - product, target / product, product / target];
    let chosen = choices[rng.usize(..choices.len())];
    integers::nudge(rng, format.nearest(chosen))
}
