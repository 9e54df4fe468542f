//! The gfx12 family's formats and opcode numbers, as far as they differ from gfx11's.

use super::gfx11::{self, REAL_PREDICATES};
use super::memory::{Fields, Policy, VectorFields};
use super::table::{Run, Table};
use super::{Family, field, flat_format};
use crate::machine::Processor;
use crate::machine::isa::Form::*;
use crate::machine::isa::Format;

pub const FAMILY: Family = Family { long_format, opcodes, memory: MEMORY };

fn long_format(word: u32) -> Option<(Format, u32, u32)> {
    match word >> 26 {
        0b110001 => Some((Format::Mubuf, 21, 14)),
        0b110111 | 0b111000 => None,
        0b111011 => flat_format(field(word, 25, 24), 21, 14),
        0b111101 => Some((Format::Smem, 18, 13)),
        _ => gfx11::long_format(word),
    }
}

const POLICY: Policy = &[Some(50), Some(51), Some(52), Some(53), Some(54)];

const MEMORY: Fields = Fields {
    scalar_offset_width: 24,
    scalar_policy: &[Some(21), Some(22), Some(23), Some(24)],
    gds: 17,
    flat: VectorFields { offset: (72, 24), policy: POLICY, address: 64, data: 55, result: 32 },
    base: (0, 124),
    scratch_has_address: 49,
    buffer: VectorFields { offset: (72, 24), policy: POLICY, address: 64, data: 32, result: 32 },
    descriptor: ((41, 9), 1),
    buffer_scalar_offset: (0, 7),
    buffer_has_address: 62,
    buffer_refused: &[22, 63],
};

fn opcodes(_: Processor) -> Table {
    use Format::*;
    let mut table = gfx11::shared_with_gfx12();
    gfx11::add_scalar_floats(&mut table);
    table.remove(|mnemonic| {
        let is_float = ["_f16", "_f32", "_f64"].iter().any(|ty| mnemonic.ends_with(ty));
        let is_old_extreme =
            is_float && ["min", "max", "med3"].iter().any(|it| mnemonic.contains(it));
        is_old_extreme
            || mnemonic.starts_with("s_cmpk")
            || GONE.split_whitespace().any(|it| it == mnemonic)
    });
    table.add_all("s_", &[(Sop1, SOP1), (Sop2, SOP2), (Sopk, SOPK), (Sopp, SOPP), (Smem, SMEM)]);
    table.add(Sop2, ["s_", "v_"], SCALAR_EXTREMES);
    table.add_all("v_", &[(Vop2, VOP2), (Vop3, VOP3), (Vop3p, VOP3P)]);
    table.add(Vop3, ["v_s_", "v_"], SCALAR_APPROXIMATIONS);
    table.add(Vop3p, ["v_", "v_spread_"], WMMA);
    table.add(Vopd, ["v_dual_", "v_"], &[(Usual, 10, "max_num_f32 min_num_f32")]);
    let floats = "- lt eq le gt lg ge o u nge nlg ngt nle neq nlt";
    gfx11::add_comparisons(&mut table, floats, REAL_PREDICATES);
    gfx11::widen(&mut table);
    table.add(Ds, ["ds_", ""], DS);
    table.add_atomics(ATOMICS);
    let caches = [(Usual, 43, "inv=counted_inv wb=write_back"), (Usual, 79, "wbinv=gl1_inv")];
    table.add(Global, ["global_", "s_"], &caches);
    table
}

/// What gfx11 has under these names is gone, or has another number.
const GONE: &str = "s_waitcnt s_waitcnt_vscnt s_barrier s_set_inst_prefetch_distance s_gl1_inv
    v_add_f64 v_mul_f64 v_lshlrev_b64";

const SOP1: &[Run] = &[(InlineOnly, 78, "barrier_signal")];

#[rustfmt::skip]
const SOP2: &[Run] = &[
    (Usual, 0, "add_co_u32=add_u32 sub_co_u32=sub_u32 add_co_i32=add_i32 sub_co_i32=sub_i32
        add_co_ci_u32=addc_u32 sub_co_ci_u32=subb_u32"),
    (Usual, 83, "add_nc_u64 sub_nc_u64 mul_u64"),
];

const SCALAR_EXTREMES: &[Run] = &[
    (Usual, 66, "min_num_f32 max_num_f32"),
    (Usual, 75, "min_num_f16 max_num_f16 - - minimum_f32 maximum_f32 minimum_f16 maximum_f16"),
];

const SOPK: &[Run] = &[(Accumulate, 15, "addk_co_i32=add_i32")];

const SOPP: &[Run] = &[
    (Usual, 8, "wait_alu=nop"),
    (Usual, 20, "barrier_wait"),
    (Counts([0x3f, 0, 0, 0]), 64, "wait_loadcnt=waitcnt"),
    (Counts([0, 0, 0, 0x3f]), 65, "wait_storecnt=waitcnt"),
    // Only instructions that are not modelled count on these.
    (Usual, 66, "wait_samplecnt=nop wait_bvhcnt=nop wait_expcnt=nop"),
    (Counts([0, 0x3f, 0, 0]), 70, "wait_dscnt=waitcnt"),
    (Counts([0, 0, 0x1f, 0]), 71, "wait_kmcnt=waitcnt"),
    (Counts([0x3f00, 0x3f, 0, 0]), 72, "wait_loadcnt_dscnt=waitcnt"),
    (Counts([0, 0x3f, 0, 0x3f00]), 73, "wait_storecnt_dscnt=waitcnt"),
];

const SMEM: &[Run] = &[(Usual, 5, "load_b96 - - load_i8 load_u8 load_i16 load_u16")];

const VOP2: &[Run] = &[
    (Usual, 2, "add_f64 - - - mul_f64"),
    (Usual, 13, "min_num_f64 max_num_f64"),
    (Usual, 21, "min_num_f32 max_num_f32"),
    (Usual, 31, "lshlrev_b64"),
    (Usual, 48, "min_num_f16 max_num_f16"),
];

#[rustfmt::skip]
const VOP3: &[Run] = &[
    (Usual, 553, "min3_num_f32 max3_num_f32 min3_num_f16 max3_num_f16 minimum3_f32 maximum3_f32
        minimum3_f16 maximum3_f16 med3_num_f32 med3_num_f16"),
    (Usual, 616, "minmax_num_f32 maxmin_num_f32 minmax_num_f16 maxmin_num_f16 minimummaximum_f32
        maximumminimum_f32 minimummaximum_f16 maximumminimum_f16"),
    (Usual, 766, "mad_co_u64_u32=mad_u64_u32 mad_co_i64_i32=mad_i64_i32"),
    (Usual, 833, "minimum_f64 maximum_f64"),
    (Usual, 869, "minimum_f32 maximum_f32 minimum_f16 maximum_f16"),
];

#[rustfmt::skip]
const SCALAR_APPROXIMATIONS: &[Run] = &[
    (ScalarResult, 640, "exp_f32 exp_f16 log_f32 log_f16 rcp_f32 rcp_f16 rsq_f32 rsq_f16 sqrt_f32 sqrt_f16"),
];

#[rustfmt::skip]
const VOP3P: &[Run] = &[
    (Packed, 27, "pk_min_num_f16=min_num_f16 pk_max_num_f16=max_num_f16 pk_minimum_f16=minimum_f16
        pk_maximum_f16=maximum_f16"),
];

#[rustfmt::skip]
const WMMA: &[Run] = &[
    (Matrix, 64, "wmma_f32_16x16x16_f16 wmma_f32_16x16x16_bf16 wmma_f16_16x16x16_f16
        wmma_bf16_16x16x16_bf16 wmma_i32_16x16x16_iu8 wmma_i32_16x16x16_iu4 wmma_f32_16x16x16_fp8_fp8
        wmma_f32_16x16x16_fp8_bf8 wmma_f32_16x16x16_bf8_fp8 wmma_f32_16x16x16_bf8_bf8
        wmma_i32_16x16x32_iu4"),
];

#[rustfmt::skip]
const DS: &[Run] = &[
    (Usual, 18, "min_num_f32=min_f32 max_num_f32=max_f32"),
    (Returns, 50, "min_num_rtn_f32=min_f32 max_num_rtn_f32=max_f32"),
    (Usual, 82, "min_num_f64=min_f64 max_num_f64=max_f64"),
    (Returns, 114, "min_num_rtn_f64=min_f64 max_num_rtn_f64=max_f64"),
    (Usual, 152, "cond_sub_u32 sub_clamp_u32=csub_u32 pk_add_f16=add_halves_b32 pk_add_bf16=add_brains_b32"),
    (Returns, 168, "cond_sub_rtn_u32=cond_sub_u32 sub_clamp_rtn_u32=csub_u32 pk_add_rtn_f16=add_halves_b32
        pk_add_rtn_bf16=add_brains_b32"),
];

const ATOMICS: &[Run] = &[
    (Usual, 55, "sub_clamp_u32=csub_u32"),
    (Usual, 80, "cond_sub_u32 min_num_f32=min_f32 max_num_f32=max_f32"),
    (Usual, 89, "pk_add_f16=add_halves_b32 pk_add_bf16=add_brains_b32"),
];
