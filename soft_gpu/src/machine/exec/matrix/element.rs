//! The formats of a matrix's elements, and the types in which their products are summed.

use crate::machine::float::{F16, Float, brain_nearest};
use crate::machine::isa::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    F64,
    F32,
    /// An f32 of which only ten bits of fraction count.
    Xf32,
    F16,
    Bf16,
    /// An 8-bit float with this many bits of fraction, as the Open Compute Project defines them.
    Ocp(u32),
    /// The same in gfx942's format: a bias of one more, no infinity, and NaN in the place of -0.
    Fnuz(u32),
    I32,
    /// An integer of this many bits.
    Narrow(u32),
}

impl Element {
    pub fn named(name: &str, has_ocp_floats: bool) -> Self {
        let small = if has_ocp_floats { Self::Ocp } else { Self::Fnuz };
        match name {
            "f64" => Self::F64,
            "f32" => Self::F32,
            "xf32" => Self::Xf32,
            "f16" => Self::F16,
            "bf16" => Self::Bf16,
            "fp8" => small(3),
            "bf8" => small(2),
            "i32" => Self::I32,
            "i8" | "iu8" => Self::Narrow(8),
            "iu4" => Self::Narrow(4),
            _ => unreachable!("no element is named {name}"),
        }
    }

    #[inline(always)]
    pub fn bits(self) -> usize {
        match self {
            Self::F64 => 64,
            Self::F32 | Self::Xf32 | Self::I32 => 32,
            Self::F16 | Self::Bf16 => 16,
            Self::Ocp(_) | Self::Fnuz(_) => 8,
            Self::Narrow(bits) => bits as usize,
        }
    }

    /// What a constant means as such an operand.
    pub fn operand_type(self) -> Type {
        match self {
            Self::F64 => Type::F64,
            Self::F32 | Self::Xf32 => Type::F32,
            Self::F16 => Type::F16x2,
            Self::Bf16 => Type::Bf16x2,
            Self::I32 => Type::I32,
            Self::Ocp(_) | Self::Fnuz(_) | Self::Narrow(_) => Type::B32,
        }
    }
}

/// How the elements at one place in the lanes' registers are read.
#[derive(Clone, Copy)]
pub struct Reading {
    pub element: Element,
    pub shift: u32,
    /// For integers, whether they are signed. For floats, whether they are negated.
    pub sign: bool,
    pub magnitude: bool,
    pub flushes: bool,
}

pub trait Sum: Copy + Default {
    /// `words` has each element's word, and for doubles the one above.
    fn read<const N: usize>(words: [&[u32; N]; 2], reading: Reading) -> [Self; N];
    fn plus_product(self, a: Self, b: Self) -> Self;
    fn bits_as(self, element: Element, flushes: bool, saturates: bool) -> u64;
}

/// Unlike `array::map`, this is sure to be inlined and vectorised.
#[inline(always)]
fn each<T: Sum, const N: usize>(value: impl Fn(usize) -> T) -> [T; N] {
    let mut values = [T::default(); N];
    for (at, slot) in values.iter_mut().enumerate() {
        *slot = value(at);
    }
    values
}

impl Sum for f32 {
    #[inline(always)]
    fn read<const N: usize>([words, _]: [&[u32; N]; 2], reading: Reading) -> [Self; N] {
        let field = |at: usize| words[at] >> reading.shift;
        let values: [Self; N] = match reading.element {
            Element::F16 => each(|at| F16::single_of(field(at))),
            Element::Bf16 => each(|at| Self::from_bits(field(at) << 16)),
            Element::Xf32 => each(|at| Self::from_bits(words[at] & !0x1fff)),
            Element::Ocp(fraction) => each(|at| small_float(field(at), fraction, true)),
            Element::Fnuz(fraction) => each(|at| small_float(field(at), fraction, false)),
            _ => each(|at| Self::from_bits(words[at])),
        };
        let least = match reading.element {
            _ if !reading.flushes => 0.0,
            Element::F16 => 1.0 / (1 << 14) as Self,
            _ => Self::MIN_POSITIVE,
        };
        let [cleared, flipped] = [reading.magnitude, reading.sign].map(|it| u32::from(it) << 31);
        each(|at| {
            let kept = if values[at].abs() < least { 1 << 31 } else { u32::MAX };
            Self::from_bits(values[at].to_bits() & kept & !cleared ^ flipped)
        })
    }

    #[inline(always)]
    fn plus_product(self, a: Self, b: Self) -> Self {
        a.mul_add(b, self)
    }

    #[inline(always)]
    fn bits_as(self, element: Element, flushes: bool, _: bool) -> u64 {
        u64::from(match element {
            Element::F16 => F16::word_nearest(self),
            Element::Bf16 => brain_nearest(self),
            _ if flushes => self.flushed().to_bits(),
            _ => self.to_bits(),
        })
    }
}

impl Sum for f64 {
    #[inline(always)]
    fn read<const N: usize>([low, high]: [&[u32; N]; 2], _: Reading) -> [Self; N] {
        each(|at| Self::from_bits(u64::from(high[at]) << 32 | u64::from(low[at])))
    }

    #[inline(always)]
    fn plus_product(self, a: Self, b: Self) -> Self {
        a.mul_add(b, self)
    }

    #[inline(always)]
    fn bits_as(self, _: Element, _: bool, _: bool) -> u64 {
        self.to_bits()
    }
}

impl Sum for i64 {
    #[inline(always)]
    fn read<const N: usize>([words, _]: [&[u32; N]; 2], reading: Reading) -> [Self; N] {
        let bits = reading.element.bits();
        let sign = Self::from(reading.sign || bits == 32) << (bits - 1);
        each(|at| (Self::from(words[at] >> reading.shift) & ((1 << bits) - 1) ^ sign) - sign)
    }

    #[inline(always)]
    fn plus_product(self, a: Self, b: Self) -> Self {
        self + Self::from(a as i32) * Self::from(b as i32)
    }

    #[inline(always)]
    fn bits_as(self, _: Element, _: bool, saturates: bool) -> u64 {
        let fitted = if saturates { self.clamp(i32::MIN.into(), i32::MAX.into()) } else { self };
        u64::from(fitted as u32)
    }
}

/// The 8-bit float in the lowest bits of `word`.
#[inline(always)]
fn small_float(word: u32, fraction: u32, is_ocp: bool) -> f32 {
    let (magnitude, sign) = (word & 0x7f, (word & 0x80) << 24);
    let bias = (1 << (6 - fraction)) - u32::from(is_ocp);
    let exponent = (magnitude >> fraction).max(1);
    let significand = magnitude - ((exponent - 1) << fraction);
    let unit = f32::from_bits((127 + exponent - bias - fraction) << 23);
    let value = match (is_ocp, fraction, magnitude) {
        (false, _, 0) if sign != 0 => f32::NAN,
        (true, 2, 0x7c) => f32::INFINITY,
        (true, 2, 0x7d..) | (true, _, 0x7f) => f32::NAN,
        _ => significand as f32 * unit,
    };
    f32::from_bits(value.to_bits() | sign)
}
