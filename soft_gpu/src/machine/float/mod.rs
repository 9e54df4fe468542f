//! The three floating-point formats, and arithmetic on them in each rounding direction.
//!
//! Rounding to nearest uses the host's arithmetic. The other directions go through [`Exact`], and
//! never through the host's rounding mode.

mod exact;
mod half;

pub(super) use exact::{Exact, Rounding};
pub(super) use half::F16;

/// An IEEE 754 binary format. Every value of each is also an `f64`.
pub(super) trait Float: Copy + PartialOrd {
    const EXPONENT_BITS: u32;
    const FRACTION_BITS: u32;
    const SIGN: u64 = 1 << (Self::EXPONENT_BITS + Self::FRACTION_BITS);
    const INFINITY: u64 = ((1 << Self::EXPONENT_BITS) - 1) << Self::FRACTION_BITS;
    const QUIET: u64 = 1 << (Self::FRACTION_BITS - 1);
    const BIAS: i32 = (1 << (Self::EXPONENT_BITS - 1)) - 1;

    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;
    fn wide(self) -> f64;
    fn nearest(value: f64) -> Self;

    /// `self * factor + addend`, rounded once, to nearest.
    #[inline(always)]
    fn nearest_fma(self, factor: Self, addend: Self) -> Self {
        Self::nearest(self.wide().mul_add(factor.wide(), addend.wide()))
    }

    #[inline(always)]
    fn nearest_sum(self, other: Self) -> Self {
        Self::nearest(self.wide() + other.wide())
    }

    #[inline(always)]
    fn nearest_product(self, other: Self) -> Self {
        Self::nearest(self.wide() * other.wide())
    }

    /// The NaN that an invalid operation gives.
    #[inline(always)]
    fn invalid() -> Self {
        Self::with_bits(Self::SIGN | Self::INFINITY | Self::QUIET)
    }

    #[inline(always)]
    fn magnitude(self) -> u64 {
        self.bits() & !Self::SIGN
    }

    #[inline(always)]
    fn exponent_field(self) -> i32 {
        (self.magnitude() >> Self::FRACTION_BITS) as i32
    }

    #[inline(always)]
    fn has_sign(self) -> bool {
        self.bits() & Self::SIGN != 0
    }

    #[inline(always)]
    fn not_a_number(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    #[inline(always)]
    fn is_signalling(self) -> bool {
        self.not_a_number() & (self.bits() & Self::QUIET == 0)
    }

    #[inline(always)]
    fn quieted(self) -> Self {
        Self::with_bits(self.bits() | Self::QUIET)
    }

    #[inline(always)]
    fn negated(self) -> Self {
        Self::with_bits(self.bits() ^ Self::SIGN)
    }

    /// A denormal becomes the zero of its sign.
    #[inline(always)]
    fn flushed(self) -> Self {
        if self.exponent_field() == 0 { Self::with_bits(self.bits() & Self::SIGN) } else { self }
    }
}

impl Float for f32 {
    const EXPONENT_BITS: u32 = 8;
    const FRACTION_BITS: u32 = 23;

    #[inline(always)]
    fn bits(self) -> u64 {
        self.to_bits().into()
    }
    #[inline(always)]
    fn with_bits(bits: u64) -> Self {
        Self::from_bits(bits as u32)
    }
    #[inline(always)]
    fn wide(self) -> f64 {
        self.into()
    }
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as Self
    }
    #[inline(always)]
    fn nearest_fma(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }
}

impl Float for f64 {
    const EXPONENT_BITS: u32 = 11;
    const FRACTION_BITS: u32 = 52;

    #[inline(always)]
    fn bits(self) -> u64 {
        self.to_bits()
    }
    #[inline(always)]
    fn with_bits(bits: u64) -> Self {
        Self::from_bits(bits)
    }
    #[inline(always)]
    fn wide(self) -> f64 {
        self
    }
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

/// The bits of the bf16 that is nearest to `value`.
#[inline(always)]
pub(super) fn brain_nearest(value: f32) -> u32 {
    let bits = value.to_bits();
    let rounded = bits.wrapping_add(0x7fff + (bits >> 16 & 1));
    (if value.is_nan() { bits } else { rounded }) >> 16
}

impl Rounding {
    /// `value * 2^scale` in format `F`.
    pub(super) fn scale<F: Float>(self, value: f64, scale: i32) -> F {
        match Exact::of(value) {
            Some(exact) => exact.scaled(scale).round(self),
            None => F::nearest(value + value),
        }
    }

    /// `(a * b + c) * 2^scale`, rounded once.
    pub(super) fn scaled_fma<F: Float>(self, [a, b, c]: [F; 3], scale: i32) -> F {
        match [a, b, c].map(|value| Exact::of(value.wide())) {
            [Some(a), Some(b), Some(c)] => a.times(b).plus(c, self).scaled(scale).round(self),
            _ => a.nearest_fma(b, c),
        }
    }

    #[inline(always)]
    pub(super) fn narrow<F: Float>(self, value: f64) -> F {
        if self == Self::Nearest { F::nearest(value) } else { self.scale(value, 0) }
    }

    #[inline(always)]
    pub(super) fn fma<F: Float>(self, a: F, b: F, c: F) -> F {
        if self == Self::Nearest { a.nearest_fma(b, c) } else { self.scaled_fma([a, b, c], 0) }
    }

    #[inline(always)]
    pub(super) fn sum<F: Float>(self, a: F, b: F) -> F {
        if self == Self::Nearest { a.nearest_sum(b) } else { self.fma(a, F::nearest(1.0), b) }
    }

    #[inline(always)]
    pub(super) fn product<F: Float>(self, a: F, b: F) -> F {
        if self == Self::Nearest {
            return a.nearest_product(b);
        }
        // Adding the zero of the product's own sign changes nothing in any direction.
        self.fma(a, b, F::with_bits((a.bits() ^ b.bits()) & F::SIGN))
    }
}

#[cfg(test)]
mod tests;
