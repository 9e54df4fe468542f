//! The processors whose machine code runs here, and how they differ apart from their encodings.

/// They are in order of age, so that `>=` says "from this one on".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Processor {
    /// A gfx906 whose multiply-add of mixed precision is not fused, and which has no dot products.
    Gfx900,
    Gfx906,
    Gfx90a,
    Gfx942,
    Gfx1030,
    Gfx1100,
    /// A gfx1100 that also has scalar floating-point instructions.
    Gfx1151,
    Gfx1201,
}
use Processor::*;

impl Processor {
    pub const ALL: [Self; 8] = [Gfx900, Gfx906, Gfx90a, Gfx942, Gfx1030, Gfx1100, Gfx1151, Gfx1201];

    /// As LLVM spells it.
    pub fn name(self) -> &'static str {
        ["gfx900", "gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1151", "gfx1201"]
            [self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.name() == name)
    }

    pub fn wave_size(self) -> u32 {
        32 * u32::from(self.halves())
    }

    /// How many rows of 32 lanes a vector register has, and how many words a lane mask.
    pub(super) fn halves(self) -> u8 {
        if self.is_gfx9() { 2 } else { 1 }
    }

    pub(super) fn is_gfx9(self) -> bool {
        self <= Gfx942
    }

    /// It has accumulation registers, and wants a run of registers to start at an even one.
    pub(super) fn is_cdna(self) -> bool {
        matches!(self, Gfx90a | Gfx942)
    }

    /// With error correction on, a 16-bit load clears the other half of its register.
    pub fn has_ecc_on(self) -> bool {
        self.is_cdna()
    }

    /// Otherwise the kernel builds its way to scratch from a descriptor, a base and an offset.
    pub(super) fn sets_up_scratch(self) -> bool {
        self == Gfx942 || self >= Gfx1100
    }

    /// Otherwise a thread's x, y and z each have a register.
    pub(super) fn packs_thread_ids(self) -> bool {
        self.is_cdna() || self >= Gfx1100
    }

    /// Whether its floating-point atomics work on pinned and managed memory.
    pub(super) fn has_fine_grained_float_atomics(self) -> bool {
        matches!(self, Gfx942 | Gfx1201)
    }

    /// The rate of the clock that runs whatever the shaders' speed.
    pub fn wall_clock_kilohertz(self) -> u32 {
        if self <= Gfx90a { 25_000 } else { 100_000 }
    }
}
