//! Quick tests that a single-precision result is right, for sweeps of 2^32 inputs.
//!
//! A screen passes only what the model allows, and the model judges whatever it does not pass.
//! The correctly rounded ones use only products that are exact in `f64`. The approximate ones keep a
//! margin far wider than the error of the host's `f64` functions.

/// Takes the input and the result.
pub type Screen = fn(f32, f32) -> bool;

const MARGIN: f64 = 0.99;

/// The ends of the range of magnitudes that round to `value`.
fn rounding_interval(value: f32) -> [f64; 2] {
    let value = value.abs();
    [value.next_down(), value.next_up()].map(|next| (f64::from(value) + f64::from(next)) / 2.0)
}

pub fn sqrt(a: f32, got: f32) -> bool {
    if a.is_nan() || a < 0.0 {
        return got.is_nan();
    }
    let [low, high] = rounding_interval(got);
    got > 0.0 && low * low < f64::from(a) && f64::from(a) < high * high
}

pub fn rcp(a: f32, got: f32) -> bool {
    if a.is_nan() {
        return got.is_nan();
    }
    let ([low, high], divisor) = (rounding_interval(got), f64::from(a.abs()));
    let same_sign = a.is_sign_negative() == got.is_sign_negative();
    same_sign && got != 0.0 && high.is_finite() && low * divisor < 1.0 && 1.0 < high * divisor
}

/// One step from the host's result is at most two from the right one.
pub fn ex2(a: f32, got: f32) -> bool {
    match a {
        _ if a.is_nan() => got.is_nan(),
        129.0.. => got == f32::INFINITY,
        ..-160.0 => got.to_bits() == 0,
        0.0 => got == 1.0,
        _ => got >= 0.0 && got.to_bits().abs_diff((f64::from(a).exp2() as f32).to_bits()) <= 1,
    }
}

pub fn lg2(a: f32, got: f32) -> bool {
    if a.is_nan() || a < 0.0 {
        return got.is_nan();
    }
    let exact = f64::from(a).log2();
    (f64::from(got) - exact).abs() < MARGIN * 2_f64.powi(-22) * exact.abs().max(1.0)
}

pub fn tanh(a: f32, got: f32) -> bool {
    let x = f64::from(a);
    let exact = match a.abs() {
        _ if a.is_nan() => return got.is_nan(),
        ..f32::MIN_POSITIVE => return got.to_bits() == a.to_bits(),
        f32::INFINITY => return got == a.signum(),
        // At both ends, the function is within 2^-24 of these.
        ..1e-4 => x,
        10.0.. => x.signum(),
        _ => x.tanh(),
    };
    (f64::from(got) - exact).abs() < MARGIN * 2_f64.powi(-11) * exact.abs()
}
