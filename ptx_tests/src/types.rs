//! PTX's types. A value of any of them travels as the low bits of a `u64`.

use std::fmt;

use crate::reference::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Pred,
    Bits(u32),
    Unsigned(u32),
    Signed(u32),
    Float(Format),
    /// Two 16-bit values in one register.
    Pair(&'static Type),
    /// This many bytes in one register.
    Bytes(u32),
    /// A `.u32` that counts bits or lanes, whose boundaries are small numbers.
    Count,
}

pub const PRED: Type = Type::Pred;
pub const COUNT: Type = Type::Count;
pub const B8X2: Type = Type::Bytes(2);
pub const B8X4: Type = Type::Bytes(4);
pub const B8: Type = Type::Bits(8);
pub const B16: Type = Type::Bits(16);
pub const B32: Type = Type::Bits(32);
pub const B64: Type = Type::Bits(64);
pub const U8: Type = Type::Unsigned(8);
pub const U16: Type = Type::Unsigned(16);
pub const U32: Type = Type::Unsigned(32);
pub const U64: Type = Type::Unsigned(64);
pub const S8: Type = Type::Signed(8);
pub const S16: Type = Type::Signed(16);
pub const S32: Type = Type::Signed(32);
pub const S64: Type = Type::Signed(64);
pub const F16: Type = Type::Float(Format::F16);
pub const BF16: Type = Type::Float(Format::BF16);
pub const F32: Type = Type::Float(Format::F32);
pub const F64: Type = Type::Float(Format::F64);
pub const U16X2: Type = Type::Pair(&U16);
pub const S16X2: Type = Type::Pair(&S16);
pub const F16X2: Type = Type::Pair(&F16);
pub const BF16X2: Type = Type::Pair(&BF16);

/// The types of integer arithmetic.
pub const INTEGERS: [Type; 6] = [U16, U32, U64, S16, S32, S64];
/// The types of logic instructions.
pub const UNTYPED: [Type; 3] = [B16, B32, B64];
/// The types that `mov`, `selp` and `setp` take.
pub const SCALARS: [Type; 11] = [B16, B32, B64, U16, U32, U64, S16, S32, S64, F32, F64];
pub const HALVES: [Type; 4] = [F16, F16X2, BF16, BF16X2];

/// A mask of the `count` lowest bits, for any count.
pub fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Type::Pred => 1,
            Type::Bits(bits) | Type::Unsigned(bits) | Type::Signed(bits) => bits,
            Type::Float(format) => format.bits(),
            Type::Bytes(count) => 8 * count,
            Type::Pair(_) | Type::Count => 32,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Type::Signed(_))
    }

    /// The type of one half of a pair; any other type itself.
    pub fn element(self) -> Type {
        match self {
            Type::Pair(element) => *element,
            scalar => scalar,
        }
    }

    /// The format of a floating-point type, packed or not.
    pub fn format(self) -> Option<Format> {
        match self.element() {
            Type::Float(format) => Some(format),
            _ => None,
        }
    }

    /// The integer type of `bits` bits that has this type's signedness.
    pub fn resized(self, bits: u32) -> Type {
        if self.is_signed() { Type::Signed(bits) } else { Type::Unsigned(bits) }
    }

    /// The type with which to declare a register that holds this type.
    pub fn register(self) -> Type {
        match self {
            Type::Pair(_) | Type::Bytes(_) | F16 | BF16 => Type::Bits(self.bits()),
            other => other,
        }
    }

    /// The integer that the low bits of `bits` stand for.
    pub fn value(self, bits: u64) -> i128 {
        let unused = 128 - self.bits();
        let aligned = u128::from(bits) << unused;
        if self.is_signed() { aligned as i128 >> unused } else { (aligned >> unused) as i128 }
    }

    /// `value` modulo the size of the type.
    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & low_bits(self.bits())
    }

    /// The value of the type that is nearest to `value`.
    pub fn saturate(self, value: i128) -> i128 {
        let magnitude_bits = self.bits() - u32::from(self.is_signed());
        let least = if self.is_signed() { -1 << magnitude_bits } else { 0 };
        value.clamp(least, (1 << magnitude_bits) - 1)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Pred => write!(f, "pred"),
            Type::Bits(bits) => write!(f, "b{bits}"),
            Type::Unsigned(bits) => write!(f, "u{bits}"),
            Type::Signed(bits) => write!(f, "s{bits}"),
            Type::Float(Format::BF16) => write!(f, "bf16"),
            Type::Float(format) => write!(f, "f{}", format.bits()),
            Type::Pair(element) => write!(f, "{element}x2"),
            Type::Bytes(count) => write!(f, "b8x{count}"),
            Type::Count => write!(f, "u32"),
        }
    }
}
