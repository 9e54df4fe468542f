//! The choice of the last bit that the f32 approximate units give.
//!
//! They are promised only to one unit in the last place. Results are rounded to nearest unless
//! [`APPROXIMATION_SEED_VARIABLE`] is set; then each is either neighbour of the true value, which
//! shows up code that takes an approximation to be correctly rounded.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroU32;
use std::sync::LazyLock;

use fastrand::Rng;

use super::float::Rounding;
use super::isa::{Instruction, RegisterSet};

/// Its value, which may be any text, decides which neighbour each result is.
pub const APPROXIMATION_SEED_VARIABLE: &str = "CUPROUS_SOFT_APPROXIMATION_SEED";

/// The parameter of a `v_rcp_f32` that has to round to nearest.
pub(super) const EXEMPT: u8 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Approximation(Option<NonZeroU32>);

impl Approximation {
    pub const NEAREST: Self = Self(None);

    pub fn configured() -> Self {
        static CONFIGURED: LazyLock<Approximation> = LazyLock::new(|| {
            Approximation(std::env::var_os(APPROXIMATION_SEED_VARIABLE).and_then(|text| {
                let mut hasher = DefaultHasher::new();
                text.hash(&mut hasher);
                NonZeroU32::new(hasher.finish() as u32 | 1)
            }))
        });
        *CONFIGURED
    }

    /// How to round the result for `source`. Like hardware, it gives one source one answer.
    #[inline(always)]
    pub fn rounding(self, source: f32) -> Rounding {
        let Some(seed) = self.0 else { return Rounding::Nearest };
        let mut rng = Rng::with_seed(u64::from(seed.get()) << 32 | u64::from(source.to_bits()));
        if rng.bool() { Rounding::Up } else { Rounding::Down }
    }
}

/// Exempts each reciprocal of what `v_div_scale_f32` has produced. LLVM's division is exact on
/// hardware, but would not be with a reciprocal that is rounded down.
pub(super) fn exempt_divisions<'a>(instructions: impl Iterator<Item = &'a mut Instruction>) {
    let mut is_scaled = [false; RegisterSet::CAPACITY];
    for instruction in instructions {
        let name = instruction.opcode.operation.name.as_str();
        if name == "v_rcp_f32"
            && instruction.sources[0].registers().any(|it| is_scaled[usize::from(it)])
        {
            instruction.parameter = EXEMPT;
        }
        for register in instruction.parts().flat_map(|part| part.result.registers()) {
            is_scaled[usize::from(register)] = name == "v_div_scale_f32";
        }
    }
}
