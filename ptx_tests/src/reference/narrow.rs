//! Conversions to and from floats of eight bits, and `cvt.pack`.

use itertools::iproduct;
use rustc_apfloat::ieee::{Float8E4M3FN, Float8E5M2, Quad};
use rustc_apfloat::{Float, Round};

use super::float::{Clamp, Mode};
use super::format::convert;
use super::{Format, Rounding};
use crate::expected::Expected;
use crate::types::{S32, Type, U32};

const NEAREST: Round = Round::NearestTiesToEven;
const SIGN: u64 = 0x80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Byte {
    E4M3,
    E5M2,
}

impl Byte {
    pub const PAIRS: [(&str, Byte); 2] = [("e4m3x2", Byte::E4M3), ("e5m2x2", Byte::E5M2)];

    fn widen(self, bits: u64) -> Quad {
        match self {
            Byte::E4M3 => convert(Float8E4M3FN::from_bits(bits.into()), NEAREST),
            Byte::E5M2 => convert(Float8E5M2::from_bits(bits.into()), NEAREST),
        }
    }

    /// The bytes that `value` may become under `.satfinite`.
    fn narrow(self, relu: bool, value: Quad) -> Vec<u64> {
        let (greatest, nans) = match self {
            Byte::E4M3 => (0x7e, 0x7f..SIGN),
            Byte::E5M2 => (0x7b, 0x7d..SIGN),
        };
        if value.is_nan() {
            return nans.flat_map(|nan| [nan, nan | SIGN]).collect();
        }
        let finite = value.abs().minimum(self.widen(greatest));
        let magnitude = match self {
            Byte::E4M3 => convert::<_, Float8E4M3FN>(finite, NEAREST).to_bits(),
            Byte::E5M2 => convert::<_, Float8E5M2>(finite, NEAREST).to_bits(),
        } as u64;
        match (value.is_negative(), relu, magnitude) {
            (false, ..) => vec![magnitude],
            (true, false, _) => vec![magnitude | SIGN],
            // The manual does not say whether -0 counts as negative.
            (true, true, 0) => vec![0, SIGN],
            (true, true, _) => vec![0],
        }
    }

    pub fn narrow_pair(self, from: Format, relu: bool, low: u64, high: u64) -> Expected {
        let [low, high] = [low, high].map(|bits| self.narrow(relu, from.widen(bits)));
        let pairs = iproduct!(low, high).map(|(low, high)| Expected::Bits(high << 8 | low));
        pairs.reduce(Expected::or).expect("every value converts")
    }

    pub fn widen_pair(self, clamp: Clamp, pair: u64) -> Expected {
        let mode = Mode { clamp, ..Mode::plain(Rounding::RN) };
        let half = |byte| mode.clamp(Format::F16, mode.round(Format::F16, self.widen(byte)));
        Expected::halves(half(pair & 0xff), half(pair >> 8))
    }
}

pub fn pack(to: Type, a: u64, b: u64, c: u64) -> u64 {
    let [high, low] = [a, b].map(|bits| to.wrap(to.saturate(S32.value(bits))));
    U32.wrap(((c << to.bits() | high) << to.bits() | low).into())
}
