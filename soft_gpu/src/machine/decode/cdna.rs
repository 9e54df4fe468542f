//! What gfx90a and gfx942 change in gfx906's opcode numbers.

use super::table::{Run, Table};
use crate::machine::Processor;
use crate::machine::isa::Form::*;
use crate::machine::isa::Format::*;

pub fn amend(table: &mut Table, processor: Processor) {
    table.add_all("v_", &[(Vop1, VOP1), (Vop2, VOP2), (Vop3, VOP3), (Vop3p, VOP3P)]);
    table.add(Ds, ["ds_", ""], DS);
    table.add_atomics(&[(Usual, 79, "add_f64 min_f64 max_f64")]);
    if processor == Processor::Gfx90a {
        table.add(Vop3p, ["v_"; 2], MFMA_90A);
        let additions = "add_f32=flushing_add_f32 pk_add_f16=add_halves_b32";
        table.add(Global, ["global_atomic_", ""], &[(Usual, 77, additions)]);
        table.add(Mubuf, ["buffer_", "s_"], &[(Usual, 40, "wbl2=counted_inv invl2=counted_inv")]);
        return;
    }
    table.remove(|it| ["v_mac_f32", "v_mad_f32"].contains(&it) || it.starts_with("buffer_wbinvl1"));
    let vector = [(Vop1, VOP1_942), (Vop2, VOP2_942), (Vop3, VOP3_942), (Vop3p, MFMA_942)];
    table.add_all("v_", &vector);
    table.add(Ds, ["ds_", ""], DS_942);
    let additions = "add_f32 pk_add_f16=add_halves_b32 - - - pk_add_bf16=add_brains_b32";
    table.add_atomics(&[(Usual, 77, additions)]);
    table.add(Mubuf, ["buffer_", "s_"], &[(Usual, 40, "wbl2=counted_inv inv=counted_inv")]);
}

#[rustfmt::skip]
const VOP1: &[Run] = &[
    (Agprs { result: true, source: true }, 82, "accvgpr_mov_b32=mov_b32"),
];

#[rustfmt::skip]
const VOP2: &[Run] = &[
    (Accumulate, 4, "fmac_f64=fma_f64"),
    (Accumulate, 55, "dot2c_f32_f16=dot2_f32_f16 dot2c_i32_i16=dot2_i32_i16 dot4c_i32_i8=dot4_i32_i8
        dot8c_i32_i4=dot8_i32_i4"),
    (PackedAccumulate, 60, "pk_fmac_f16=fma_f16"),
];

#[rustfmt::skip]
const VOP3: &[Run] = &[
    (Usual, 673, "mul_legacy_f32=mul_dx9_zero_f32"),
];

#[rustfmt::skip]
const DS: &[Run] = &[
    (Usual, 92, "add_f64"),
    (Returns, 124, "add_rtn_f64=add_f64"),
];

#[rustfmt::skip]
const VOP3P: &[Run] = &[
    (PackedWords, 48, "pk_fma_f32=fma_f32 pk_mul_f32=mul_f32 pk_add_f32=add_f32"),
    (PickedWords, 51, "pk_mov_b32=mov_b32"),
    (Agprs { result: false, source: true }, 88, "accvgpr_read_b32=mov_b32"),
    (Agprs { result: true, source: false }, 89, "accvgpr_write_b32=mov_b32"),
];

#[rustfmt::skip]
const MFMA_90A: &[Run] = &[
    (Matrix, 64, "mfma_f32_32x32x1f32=mfma_f32_32x32x1_2b_f32
        mfma_f32_16x16x1f32=mfma_f32_16x16x1_4b_f32 mfma_f32_4x4x1f32=mfma_f32_4x4x1_16b_f32 -
        mfma_f32_32x32x2f32=mfma_f32_32x32x2_f32 mfma_f32_16x16x4f32=mfma_f32_16x16x4_f32 - -
        mfma_f32_32x32x4f16=mfma_f32_32x32x4_2b_f16 mfma_f32_16x16x4f16=mfma_f32_16x16x4_4b_f16
        mfma_f32_4x4x4f16=mfma_f32_4x4x4_16b_f16 - mfma_f32_32x32x8f16=mfma_f32_32x32x8_f16
        mfma_f32_16x16x16f16=mfma_f32_16x16x16_f16 - - mfma_i32_32x32x4i8=mfma_i32_32x32x4_2b_i8
        mfma_i32_16x16x4i8=mfma_i32_16x16x4_4b_i8 mfma_i32_4x4x4i8=mfma_i32_4x4x4_16b_i8 -
        mfma_i32_32x32x8i8=mfma_i32_32x32x8_i8 mfma_i32_16x16x16i8=mfma_i32_16x16x16_i8"),
    (Matrix, 99, "mfma_f32_32x32x4bf16_1k=mfma_f32_32x32x4_2b_bf16
        mfma_f32_16x16x4bf16_1k=mfma_f32_16x16x4_4b_bf16 mfma_f32_4x4x4bf16_1k=mfma_f32_4x4x4_16b_bf16
        mfma_f32_32x32x8bf16_1k=mfma_f32_32x32x8_bf16 mfma_f32_16x16x16bf16_1k=mfma_f32_16x16x16_bf16
        mfma_f32_32x32x2bf16=mfma_f32_32x32x2_2b_bf16 mfma_f32_16x16x2bf16=mfma_f32_16x16x2_4b_bf16 -
        mfma_f32_4x4x2bf16=mfma_f32_4x4x2_16b_bf16 mfma_f32_32x32x4bf16=mfma_f32_32x32x4_bf16
        mfma_f32_16x16x8bf16=mfma_f32_16x16x8_bf16 mfma_f64_16x16x4f64=mfma_f64_16x16x4_f64
        mfma_f64_4x4x4f64=mfma_f64_4x4x4_4b_f64"),
];

#[rustfmt::skip]
const VOP1_942: &[Run] = &[
    (Usual, 56, "mov_b64"),
];

#[rustfmt::skip]
const VOP2_942: &[Run] = &[
    (LiteralAt(1), 23, "fmamk_f32=fma_f32"),
    (LiteralAt(2), 24, "fmaak_f32=fma_f32"),
];

#[rustfmt::skip]
const VOP3_942: &[Run] = &[
    (Usual, 520, "lshl_add_u64"),
];

#[rustfmt::skip]
const DS_942: &[Run] = &[
    (Usual, 23, "pk_add_f16=add_halves_b32 pk_add_bf16=add_brains_b32"),
    (Returns, 183, "pk_add_rtn_f16=add_halves_b32 pk_add_rtn_bf16=add_brains_b32"),
];

#[rustfmt::skip]
const MFMA_942: &[Run] = &[
    (Matrix, 62, "mfma_f32_16x16x8_xf32 mfma_f32_32x32x4_xf32 mfma_f32_32x32x1_2b_f32
        mfma_f32_16x16x1_4b_f32 mfma_f32_4x4x1_16b_f32 - mfma_f32_32x32x2_f32 mfma_f32_16x16x4_f32 - -
        mfma_f32_32x32x4_2b_f16 mfma_f32_16x16x4_4b_f16 mfma_f32_4x4x4_16b_f16 - mfma_f32_32x32x8_f16
        mfma_f32_16x16x16_f16 - - mfma_i32_32x32x4_2b_i8 mfma_i32_16x16x4_4b_i8 mfma_i32_4x4x4_16b_i8"),
    (Matrix, 86, "mfma_i32_32x32x16_i8 mfma_i32_16x16x32_i8"),
    (Matrix, 93, "mfma_f32_32x32x4_2b_bf16 mfma_f32_16x16x4_4b_bf16 mfma_f32_4x4x4_16b_bf16
        mfma_f32_32x32x8_bf16 mfma_f32_16x16x16_bf16"),
    (Matrix, 110, "mfma_f64_16x16x4_f64 mfma_f64_4x4x4_4b_f64 mfma_f32_16x16x32_bf8_bf8
        mfma_f32_16x16x32_bf8_fp8 mfma_f32_16x16x32_fp8_bf8 mfma_f32_16x16x32_fp8_fp8
        mfma_f32_32x32x16_bf8_bf8 mfma_f32_32x32x16_bf8_fp8 mfma_f32_32x32x16_fp8_bf8
        mfma_f32_32x32x16_fp8_fp8"),
];
