//! The GPUs that cuprous generates code for.

mod designs;

use kernel_abi::{CompileError, MatrixPath, RESIDENT_SHARED_BYTES, Variant};
use ptx_ir::ir::{Module, Options, Storage};

use designs::*;
pub(crate) use designs::{ByteProducts, Design, Generation};

#[derive(Debug, PartialEq, Eq)]
pub struct Target {
    /// LLVM's name for the processor.
    pub name: &'static str,
    pub products: &'static str,
    pub(crate) design: &'static Design,
}

const fn target(name: &'static str, design: &'static Design, products: &'static str) -> Target {
    Target { name, products, design }
}

pub const TARGETS: &[Target] = &[
    target("gfx900", &VEGA, "Radeon RX Vega 56 and 64, Instinct MI25"),
    target("gfx902", &VEGA, "Ryzen 3 2200G, Ryzen 5 2400G"),
    target("gfx904", &VEGA, "Radeon Pro Vega 16 and 20"),
    target("gfx906", &VEGA_DOTS, "Radeon VII, Instinct MI50 and MI60"),
    target("gfx909", &VEGA, "Athlon 3000 with Radeon Vega 3"),
    target("gfx90c", &VEGA, "Ryzen 4000 and 5000 with Radeon graphics"),
    target("gfx908", &CDNA1, "Instinct MI100"),
    target("gfx90a", &CDNA2, "Instinct MI210, MI250 and MI250X"),
    target("gfx942", &CDNA3, "Instinct MI300A, MI300X and MI325X"),
    target("gfx950", &CDNA4, "Instinct MI350X and MI355X"),
    target("gfx1010", &RDNA1, "Radeon RX 5600 and 5700"),
    target("gfx1011", &RDNA1_DOTS, "Radeon Pro 5600M and V520"),
    target("gfx1012", &RDNA1_DOTS, "Radeon RX 5300 and 5500"),
    target("gfx1013", &RDNA1, "BC-250"),
    target("gfx1030", &RDNA2, "Radeon RX 6800, 6900 and 6950, Radeon PRO W6800"),
    target("gfx1031", &RDNA2, "Radeon RX 6700 and 6750"),
    target("gfx1032", &RDNA2, "Radeon RX 6600 and 6650"),
    target("gfx1033", &RDNA2, "Steam Deck"),
    target("gfx1034", &RDNA2, "Radeon RX 6400 and 6500"),
    target("gfx1035", &RDNA2, "Radeon 660M and 680M"),
    target("gfx1036", &RDNA2, "Ryzen 7000 and 9000 for desktops, with Radeon graphics"),
    target("gfx1100", &RDNA3, "Radeon RX 7900, Radeon PRO W7800 and W7900"),
    target("gfx1101", &RDNA3, "Radeon RX 7700 and 7800"),
    target("gfx1102", &RDNA3, "Radeon RX 7600, Radeon PRO W7500 and W7600"),
    target("gfx1103", &RDNA3, "Radeon 740M, 760M and 780M"),
    target("gfx1150", &RDNA3_5, "Radeon 880M and 890M"),
    target("gfx1151", &RDNA3_5, "Radeon 8050S and 8060S"),
    target("gfx1152", &RDNA3_5, "Radeon 840M and 860M"),
    target("gfx1153", &RDNA3_5, "Radeon 820M"),
    target("gfx1200", &RDNA4, "Radeon RX 9060"),
    target("gfx1201", &RDNA4, "Radeon RX 9070, Radeon AI PRO R9700"),
];

impl Target {
    pub fn family(&self) -> &'static str {
        self.design.family
    }

    pub fn options(&self, Variant { matrices, overflows }: Variant) -> Options {
        Options {
            matrix_unit: self.design.matrix_unit.filter(|_| matrices == MatrixPath::Unit),
            overflows,
            pairs_warps: self.design.wave_lanes() == 64,
            adds_f32_atomically: self.design.adds_f32_atomically,
        }
    }

    /// Says so if the kernel declares more memory than a block or a thread can have. LLVM checks
    /// again, once padding and spills are known.
    pub fn admits(&self, module: &Module) -> Result<(), String> {
        let sizes = |storage| {
            module.variables.values().filter(move |v| v.storage == storage).map(|v| v.size)
        };
        let shared = sizes(Storage::Shared).fold(0, u64::saturating_add);
        let local = sizes(Storage::Local).max().unwrap_or(0);
        for (space, size, limit) in [
            ("shared", shared, RESIDENT_SHARED_BYTES.into()),
            ("local", local, self.design.local_bytes),
        ] {
            if size > limit {
                return Err(format!(
                    "it needs {size} bytes of {space} memory, and the limit is {limit}"
                ));
            }
        }
        Ok(())
    }

    pub fn named(name: &str) -> Result<&'static Target, CompileError> {
        TARGETS.iter().find(|target| target.name == name).ok_or_else(|| {
            CompileError::UnsupportedTarget(format!(
                "error: the GPU `{name}` is not supported; cuprous supports {}",
                Self::all_by_family()
            ))
        })
    }

    /// The names of all, for a message.
    pub fn all_by_family() -> String {
        let families = TARGETS.chunk_by(|a, b| a.family() == b.family()).map(|members| {
            let names: Vec<_> = members.iter().map(|target| target.name).collect();
            format!("{} ({})", names.join(", "), members[0].family())
        });
        families.collect::<Vec<_>>().join("; ")
    }
}
