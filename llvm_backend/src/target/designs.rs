//! What the code generator may count on in each design of GPU.

use ptx_ir::ir::MatrixUnit;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Design {
    pub family: &'static str,
    pub generation: Generation,
    pub byte_products: ByteProducts,
    pub matrix_unit: Option<MatrixUnit>,
    /// Whether one instruction adds an f32 atomically to global memory, the host's included.
    pub adds_f32_atomically: bool,
    /// Whether one instruction adds or multiplies two pairs of f32.
    pub pairs_f32: bool,
    /// Whether the stack pointer counts the bytes of all the wave's lanes, not those of one.
    pub stack_counts_wave: bool,
    /// The largest stack frame.
    pub local_bytes: u64,
    /// The period of the steady counter, unless it depends on the card.
    pub nanoseconds_per_tick: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Generation {
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// Which dot products of four bytes are one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ByteProducts {
    None,
    /// Where both are signed, or neither.
    OfOneSign,
    All,
}

impl Design {
    pub fn wave_lanes(&self) -> u32 {
        if self.generation == Generation::Gfx9 { 64 } else { 32 }
    }

    pub fn features(&self) -> &'static str {
        match self.generation {
            // LLVM would merge an f16 product into the f32 sum that follows, and skip its rounding.
            Generation::Gfx9 => "+wavefrontsize64,-mad-mix-insts",
            _ => "+wavefrontsize32",
        }
    }

    const fn with_dots(self) -> Self {
        Self { byte_products: ByteProducts::OfOneSign, matrix_unit: Some(MatrixUnit::Dots), ..self }
    }
}

pub(super) const VEGA: Design = Design {
    family: "Vega",
    generation: Generation::Gfx9,
    byte_products: ByteProducts::None,
    matrix_unit: None,
    adds_f32_atomically: false,
    pairs_f32: false,
    stack_counts_wave: true,
    local_bytes: 131_056,
    nanoseconds_per_tick: None,
};
pub(super) const VEGA_DOTS: Design = VEGA.with_dots();

pub(super) const CDNA1: Design =
    Design { family: "CDNA", matrix_unit: Some(MatrixUnit::Cdna1), ..VEGA_DOTS };
pub(super) const CDNA2: Design =
    Design { family: "CDNA 2", matrix_unit: Some(MatrixUnit::Cdna2), pairs_f32: true, ..CDNA1 };
pub(super) const CDNA3: Design = Design {
    family: "CDNA 3",
    adds_f32_atomically: true,
    stack_counts_wave: false,
    nanoseconds_per_tick: Some(10),
    ..CDNA2
};
pub(super) const CDNA4: Design = Design { family: "CDNA 4", ..CDNA3 };

pub(super) const RDNA1: Design = Design {
    family: "RDNA",
    generation: Generation::Gfx10,
    local_bytes: 262_112,
    nanoseconds_per_tick: Some(10),
    ..VEGA
};
pub(super) const RDNA1_DOTS: Design = RDNA1.with_dots();
pub(super) const RDNA2: Design = Design { family: "RDNA 2", ..RDNA1_DOTS };

pub(super) const RDNA3: Design = Design {
    family: "RDNA 3",
    generation: Generation::Gfx11,
    byte_products: ByteProducts::All,
    matrix_unit: Some(MatrixUnit::Rdna3),
    adds_f32_atomically: false,
    pairs_f32: false,
    stack_counts_wave: false,
    local_bytes: 262_136,
    nanoseconds_per_tick: Some(10),
};
pub(super) const RDNA3_5: Design = Design { family: "RDNA 3.5", ..RDNA3 };
pub(super) const RDNA4: Design = Design {
    family: "RDNA 4",
    generation: Generation::Gfx12,
    matrix_unit: Some(MatrixUnit::Rdna4),
    adds_f32_atomically: true,
    local_bytes: 2_097_144,
    ..RDNA3
};
