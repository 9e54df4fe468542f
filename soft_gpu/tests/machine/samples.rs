//! Random instructions for every opcode number of every format, valid or not.

use cuprous_soft_gpu::machine::Processor;
use fastrand::Rng;

/// What to put in a bit field. Each is often left zero, as a field that is not used has to be.
#[derive(Clone, Copy)]
enum Field {
    /// Any value of this many bits.
    Number(u32),
    /// A vector register, mostly one at which a run of them may start.
    Vector,
    /// As `Number`, but seldom anything but zero.
    Modifier(u32),
    /// A scalar register, or a code that stands for none.
    Scalar,
    /// An operand code of eight bits, or of nine.
    ScalarSource,
    Source,
}
use Field::*;

/// A format's fixed bits, the position and number of its opcodes, and its fields by position.
type Layout = (u128, u32, u128, &'static [(u32, Field)]);

type Fields = &'static [(u32, Field)];

const SHORT_VECTOR: Fields = &[(0, Source), (9, Vector), (17, Vector)];
#[rustfmt::skip]
const LONG_VECTOR: Fields = &[(0, Scalar), (8, Modifier(3)), (11, Modifier(4)), (15, Modifier(1)),
    (32, Source), (41, Source), (50, Source), (59, Modifier(2)), (61, Modifier(3))];
#[rustfmt::skip]
const PACKED: Fields = &[(0, Vector), (8, Modifier(3)), (11, Modifier(3)), (14, Number(1)),
    (15, Modifier(1)), (32, Source), (41, Source), (50, Source), (59, Number(2)), (61, Modifier(3))];
/// LLVM wants the fields that an instruction does not use to be zero.
const LDS: Fields = &[(56, Vector), (0, Number(16)), (32, Vector), (40, Vector), (48, Vector)];
const LDS_LOAD: Fields = LDS.split_at(3).0;
const LDS_STORE: Fields = LDS.split_at(4).0.split_at(1).1;
#[rustfmt::skip]
const OLD_MEMORY: Fields = &[(0, Number(13)), (13, Modifier(1)), (16, Number(2)), (25, Modifier(1)),
    (32, Vector), (40, Vector), (56, Vector), (48, Scalar), (55, Modifier(1))];
#[rustfmt::skip]
const OLD_BUFFER: Fields = &[(0, Number(13)), (14, Number(2)), (17, Modifier(1)), (32, Vector),
    (40, Vector), (48, Number(5)), (54, Modifier(2)), (56, ScalarSource)];
#[rustfmt::skip]
const GFX11_MEMORY: Fields = &[(0, Number(13)), (13, Number(3)), (32, Vector), (40, Vector),
    (56, Vector), (48, Scalar), (55, Modifier(1))];
#[rustfmt::skip]
const GFX12_MEMORY: Fields = &[(0, Scalar), (32, Vector), (49, Number(1)), (50, Number(2)),
    (52, Modifier(3)), (55, Vector), (64, Vector), (72, Number(24))];

#[rustfmt::skip]
const SHORT: &[Layout] = &[
    (0xbe80_0000, 8, 128, &[(0, ScalarSource), (16, Scalar)]),
    (0x8000_0000, 23, 96, &[(0, ScalarSource), (8, ScalarSource), (16, Scalar)]),
    (0xb000_0000, 23, 29, &[(0, Number(16)), (16, Scalar)]),
    (0xbf00_0000, 16, 96, &[(0, ScalarSource), (8, ScalarSource)]),
    (0xbf80_0000, 16, 80, &[(0, Number(4)), (4, Modifier(12))]),
    (0x7e00_0000, 9, 128, &[(0, Source), (17, Vector)]),
    // `v_mov_b32` with each control of DPP.
    (0xff00_0001_7e00_02fa, 40, 0x170, &[]),
    (0x0000_0000, 25, 62, SHORT_VECTOR),
    (0x7c00_0000, 17, 256, SHORT_VECTOR.split_at(2).0),
];

#[rustfmt::skip]
const GFX9: &[Layout] = &[
    (0xc000_0000, 18, 64, &[(0, Number(6)), (6, Scalar), (14, Number(1)), (16, Number(2)),
        (32, Number(21)), (57, Scalar)]),
    (0xd000_0000, 16, 896, LONG_VECTOR),
    (0xd380_0000, 16, 128, PACKED),
    (0x1c02_0100_d380_4000, 16, 64, &[(0, Vector), (32, Vector), (41, Vector), (50, Vector)]),
    (0x0002_0100_d380_0000, 16, 128, &[(0, Vector), (8, Modifier(3)), (11, Modifier(2)),
        (15, Number(1)), (32, Vector), (41, Vector), (50, Source), (59, Number(2)), (61, Modifier(3))]),
    (0xd800_0000, 17, 512, LDS),
    (0xd800_0000, 17, 256, LDS_LOAD),
    (0xd800_0000, 17, 256, LDS_STORE),
    (0xdc00_0000, 18, 128, OLD_MEMORY),
    (0xdc00_4000, 18, 128, OLD_MEMORY),
    (0xdc00_8000, 18, 128, OLD_MEMORY),
    (0xe000_0000, 18, 128, OLD_BUFFER),
    (0xe000_0000, 18, 128, &[(14, Number(2))]),
];

/// From gfx10 on.
const RDNA: &[Layout] = &[
    (0xd400_0000, 16, 896, LONG_VECTOR),
    (0xcc00_0000, 16, 64, PACKED),
    (0xd800_0000, 18, 256, LDS),
    (0xd800_0000, 18, 256, LDS_LOAD),
    (0xd800_0000, 18, 256, LDS_STORE),
];

#[rustfmt::skip]
const GFX10: &[Layout] = &[
    (0xf400_0000, 18, 64, &[(0, Number(6)), (6, Scalar), (14, Modifier(1)), (16, Modifier(1)),
        (32, Number(21)), (57, Scalar)]),
    (0x007d_0000_dc00_0000, 18, 128, OLD_MEMORY.split_at(7).0),
    (0xdc00_4000, 18, 128, OLD_MEMORY),
    (0xdc00_8000, 18, 128, OLD_MEMORY),
    (0xe000_0000, 18, 128, OLD_BUFFER),
    (0xe000_0000, 18, 128, &[]),
];

/// From gfx11 on.
#[rustfmt::skip]
const WMMA_AND_DUAL: &[Layout] = &[
    (0x1802_0100_cc40_4000, 16, 16, &[(0, Vector), (8, Modifier(3)), (13, Modifier(1)), (15, Modifier(1)),
        (32, Vector), (41, Vector), (50, Source), (61, Modifier(3))]),
    (0xc800_0000, 17, 512, &[(0, Source), (9, Number(8)), (32, Source), (41, Number(8)), (49, Number(15))]),
];

#[rustfmt::skip]
const GFX11: &[Layout] = &[
    (0xf400_0000, 18, 64, &[(0, Number(6)), (6, Scalar), (13, Modifier(2)), (32, Number(21)), (57, Scalar)]),
    (0xdc00_0000, 18, 128, GFX11_MEMORY),
    (0xdc01_0000, 18, 128, GFX11_MEMORY),
    (0xdc02_0000, 18, 128, GFX11_MEMORY),
    (0xe000_0000, 18, 64, &[]),
    (0xe000_0000, 18, 64, &[(0, Number(15)), (32, Vector), (40, Vector), (48, Number(5)),
        (54, Number(1)), (56, ScalarSource)]),
];

#[rustfmt::skip]
const GFX12: &[Layout] = &[
    (0xf400_0000, 13, 64, &[(0, Number(6)), (6, Scalar), (21, Modifier(4)), (32, Number(24)), (57, Scalar)]),
    (0xec00_007c, 14, 128, GFX12_MEMORY.split_at(1).1),
    (0xed00_0000, 14, 128, GFX12_MEMORY),
    (0xee00_0000, 14, 128, GFX12_MEMORY),
    (0xee00_007c, 14, 128, &[(50, Number(2))]),
    (0x0080_0000_c400_0000, 14, 64, &[(0, Scalar), (32, Vector), (41, Scalar), (50, Number(5)),
        (62, Number(1)), (64, Vector), (72, Number(23))]),
];

const SAMPLES_OF_EACH: usize = 120;

impl Field {
    fn choose(self, rng: &mut Rng) -> u64 {
        match (self, rng.u8(..12)) {
            (_, 0..3) | (Modifier(_), ..9) => 0,
            (Number(bits) | Modifier(bits), _) => rng.u64(..1 << bits),
            (Vector, _) => rng.u64(..256) & !rng.u64(..2),
            (Scalar, 3..6) => [124, 124, 125, 127][rng.usize(..4)],
            (Scalar, _) => rng.u64(..128) & !rng.u64(..4),
            (Source, 3..7) => rng.u64(256..512) & !rng.u64(..2),
            (Source, 7) => [233, 234, 249, 249, 250, 250][rng.usize(..6)],
            (_, 8) => 255,
            (_, 9) => rng.u64(235..254),
            _ => rng.u64(..209),
        }
    }
}

/// The samples of each opcode, one after another. Each has room for the longest instruction. The
/// word after its fixed part serves as a literal, or as a DPP or SDWA modifier.
pub fn random_instructions(
    processor: Processor,
) -> impl Iterator<Item = impl Iterator<Item = Vec<u8>>> {
    let layouts = match processor {
        Processor::Gfx900 | Processor::Gfx906 | Processor::Gfx90a | Processor::Gfx942 => {
            [SHORT, GFX9].concat()
        }
        Processor::Gfx1030 => [SHORT, RDNA, GFX10].concat(),
        Processor::Gfx1100 | Processor::Gfx1151 => [SHORT, RDNA, WMMA_AND_DUAL, GFX11].concat(),
        Processor::Gfx1201 => [SHORT, RDNA, WMMA_AND_DUAL, GFX12].concat(),
    };
    let opcodes = layouts.into_iter().flat_map(|(fixed, at, count, fields)| {
        (0..count).map(move |opcode| (fixed | opcode << at, fields))
    });
    opcodes.zip(1..).map(|((fixed, fields), seed)| {
        let mut rng = Rng::with_seed(seed);
        (0..if fields.is_empty() { 1 } else { SAMPLES_OF_EACH })
            .map(move |_| sample(fixed, fields, &mut rng))
    })
}

fn sample(fixed: u128, fields: Fields, rng: &mut Rng) -> Vec<u8> {
    let bits = fields.iter().fold(fixed, |bits, (at, it)| bits | u128::from(it.choose(rng)) << at);
    let length = match fixed >> 26 & 63 {
        0b110001 | 0b111011 => 12,
        0b110000.. => 8,
        _ if fixed >> 32 != 0 => 8,
        _ => 4,
    };
    let masks = [!0, !0x00f0_0000, 0xffff, 0x0f0f_17ff, 0x8737_f7ff];
    let extension = rng.u32(..) & masks[rng.usize(..masks.len())];
    // LLVM 22's disassembler takes DPP8's selectors for the code of a literal if they are 255.
    let extension = if extension >> 8 == 255 { extension ^ 1 << 8 } else { extension };
    [&bits.to_le_bytes()[..length], &extension.to_le_bytes()].concat()
}
