//! The floating-point formats. Every value of each is exact in `Quad`, where the model computes.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::types::low_bits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Format {
    F16,
    BF16,
    F32,
    F64,
}

/// A rounding modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rounding {
    /// With its dot, or empty.
    pub name: &'static str,
    pub direction: Round,
}

impl Rounding {
    pub const OMITTED: Rounding = Rounding { name: "", direction: Round::NearestTiesToEven };
    pub const RN: Rounding = Rounding { name: ".rn", direction: Round::NearestTiesToEven };
    pub const RNA: Rounding = Rounding { name: ".rna", direction: Round::NearestTiesToAway };
    pub const RZ: Rounding = Rounding { name: ".rz", direction: Round::TowardZero };
    pub const RM: Rounding = Rounding { name: ".rm", direction: Round::TowardNegative };
    pub const RP: Rounding = Rounding { name: ".rp", direction: Round::TowardPositive };

    pub const TO_FLOAT: [Rounding; 4] = [Self::RN, Self::RZ, Self::RM, Self::RP];
    pub const TO_INTEGER: [Rounding; 4] = [
        Rounding { name: ".rni", ..Self::RN },
        Rounding { name: ".rzi", ..Self::RZ },
        Rounding { name: ".rmi", ..Self::RM },
        Rounding { name: ".rpi", ..Self::RP },
    ];
}

pub(super) fn convert<From: FloatConvert<To>, To: Float>(value: From, direction: Round) -> To {
    value.convert_r(direction, &mut false).value
}

impl Format {
    pub fn bits(self) -> u32 {
        match self {
            Format::F16 | Format::BF16 => 16,
            Format::F32 => 32,
            Format::F64 => 64,
        }
    }

    pub fn fraction_bits(self) -> u32 {
        match self {
            Format::F16 => 10,
            Format::BF16 => 7,
            Format::F32 => 23,
            Format::F64 => 52,
        }
    }

    pub fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn least_normal(self) -> u64 {
        1 << self.fraction_bits()
    }

    pub fn infinity(self) -> u64 {
        self.sign() - self.least_normal()
    }

    pub fn one(self) -> u64 {
        self.infinity() >> 1 & self.infinity()
    }

    /// The exponent of the greatest finite value.
    pub fn bias(self) -> i32 {
        (self.one() >> self.fraction_bits()) as i32
    }

    pub fn magnitude(self, bits: u64) -> u64 {
        bits & low_bits(self.bits() - 1)
    }

    pub fn is_negative(self, bits: u64) -> bool {
        bits & self.sign() != 0
    }

    pub fn is_nan(self, bits: u64) -> bool {
        self.magnitude(bits) > self.infinity()
    }

    pub fn is_subnormal(self, bits: u64) -> bool {
        (1..self.least_normal()).contains(&self.magnitude(bits))
    }

    /// Under `.ftz`, a subnormal becomes the zero of its sign.
    pub fn flush(self, ftz: bool, bits: u64) -> u64 {
        if ftz && self.is_subnormal(bits) { bits & self.sign() } else { bits }
    }

    /// The place of a value in numerical order, with -0 just below +0 and NaNs at both ends.
    pub fn rank(self, bits: u64) -> i64 {
        let magnitude = self.magnitude(bits) as i64;
        if self.is_negative(bits) { !magnitude } else { magnitude }
    }

    pub fn widen(self, bits: u64) -> Quad {
        let (bits, exact) = (u128::from(bits), Round::TowardZero);
        match self {
            Format::F16 => convert(Half::from_bits(bits), exact),
            Format::BF16 => convert(BFloat::from_bits(bits), exact),
            Format::F32 => convert(Single::from_bits(bits), exact),
            Format::F64 => convert(Double::from_bits(bits), exact),
        }
    }

    pub fn narrow(self, value: Quad, direction: Round) -> u64 {
        let bits = match self {
            Format::F16 => convert::<_, Half>(value, direction).to_bits(),
            Format::BF16 => convert::<_, BFloat>(value, direction).to_bits(),
            Format::F32 => convert::<_, Single>(value, direction).to_bits(),
            Format::F64 => convert::<_, Double>(value, direction).to_bits(),
        };
        bits as u64
    }

    pub fn decode(self, bits: u64) -> f64 {
        f64::from_bits(Format::F64.narrow(self.widen(bits), Round::TowardZero))
    }

    pub fn encode(self, value: f64, direction: Round) -> u64 {
        self.narrow(Format::F64.widen(value.to_bits()), direction)
    }

    pub fn nearest(self, value: f64) -> u64 {
        self.encode(value, Round::NearestTiesToEven)
    }
}
