//! Integer arithmetic. Results are exact, and are cut to the destination by the caller.

use crate::expected::Expected;
use crate::types::{Type, low_bits};

/// Which part of a product an instruction keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Lo,
    Hi,
    Wide,
}

impl Part {
    pub fn name(self) -> &'static str {
        match self {
            Part::Lo => "lo",
            Part::Hi => "hi",
            Part::Wide => "wide",
        }
    }

    pub fn result_type(self, ty: Type) -> Type {
        if self == Part::Wide { ty.resized(2 * ty.bits()) } else { ty }
    }

    pub fn of_product(self, ty: Type, a: u64, b: u64) -> i128 {
        // Only two `.u64` can wrap, and then all 128 bits are still right.
        let product = ty.value(a).wrapping_mul(ty.value(b));
        let kept = if self == Part::Hi { product >> ty.bits() } else { product };
        self.result_type(ty).value(kept as u64)
    }

    pub fn of_product24(self, ty: Type, a: u64, b: u64) -> i128 {
        let factor = ty.resized(24);
        let product = factor.value(a) * factor.value(b);
        if self == Part::Hi { product >> 16 } else { product }
    }
}

/// `div` or `rem`, truncating as C does.
pub fn divide(ty: Type, operation: fn(i128, i128) -> i128, a: u64, b: u64) -> Expected {
    match ty.value(b) {
        0 => Expected::Unspecified,
        divisor => ty.wrap(operation(ty.value(a), divisor)).into(),
    }
}

/// The sum of the products of `count` elements of `a` with as many bytes of `b`.
pub fn dot_product([a_type, b_type]: [Type; 2], count: u32, a: u64, b: u64) -> i128 {
    let width = 32 / count;
    let (element, byte) = (a_type.resized(width), b_type.resized(8));
    (0..count).map(|i| element.value(a >> (i * width)) * byte.value(b >> (i * 8))).sum()
}

/// `a + b + carry`, and the carry out.
pub fn add_with_carry(bits: u32, a: u64, b: u64, carry: u64) -> [u64; 2] {
    let sum = u128::from(a) + u128::from(b) + u128::from(carry);
    [sum as u64 & low_bits(bits), (sum >> bits) as u64]
}

/// A subtraction in a carry chain, and the flag that it leaves.
///
/// The manual calls the flag a borrow. NVIDIA's hardware is reported to keep its complement,
/// which shows only where additions and subtractions share a chain.
pub fn subtract_with_carry(bits: u32, a: u64, b: u64, carry: u64) -> [u64; 2] {
    add_with_carry(bits, a, !b & low_bits(bits), carry)
}
