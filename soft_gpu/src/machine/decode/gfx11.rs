//! The gfx11 family's formats and opcode numbers.

use super::memory::{Fields, VectorFields};
use super::table::{Run, Table};
use super::{Family, field, flat_format};
use crate::machine::Processor;
use crate::machine::isa::Form::*;
use crate::machine::isa::Format;

pub const FAMILY: Family = Family { long_format, opcodes, memory: MEMORY };

pub fn long_format(word: u32) -> Option<(Format, u32, u32)> {
    Some(match word >> 23 {
        0x190..=0x197 => (Format::Vopd, 25, 22),
        0x198 => (Format::Vop3p, 22, 16),
        0x1a8..=0x1af => (Format::Vop3, 25, 16),
        0x1b0..=0x1b7 => (Format::Ds, 25, 18),
        0x1b8..=0x1bb => flat_format(field(word, 17, 16), 24, 18)?,
        0x1c0..=0x1c7 => (Format::Mubuf, 25, 18),
        0x1e8..=0x1ef => (Format::Smem, 25, 18),
        _ => return None,
    })
}

#[rustfmt::skip]
const MEMORY: Fields = Fields {
    scalar_offset_width: 21,
    scalar_policy: &[Some(13), Some(14)],
    gds: 17,
    flat: VectorFields { offset: (0, 13), policy: &[Some(13), Some(14), Some(15)], address: 32, data: 40, result: 56 },
    base: (48, 124),
    scratch_has_address: 55,
    buffer: VectorFields { offset: (0, 12), policy: &[Some(13), Some(14), Some(12)], address: 32, data: 40, result: 40 },
    descriptor: ((48, 5), 4),
    buffer_scalar_offset: (56, 8),
    buffer_has_address: 54,
    buffer_refused: &[53, 55],
};

fn opcodes(processor: Processor) -> Table {
    let mut table = shared_with_gfx12();
    if processor == Processor::Gfx1151 {
        add_scalar_floats(&mut table);
    }
    add_comparisons(&mut table, FLOAT_PREDICATES, INTEGER_PREDICATES);
    widen(&mut table);
    table.add(Format::Global, ["global_atomic_", ""], &[(Usual, 55, "csub_u32")]);
    table.add(Format::Mubuf, ["buffer_", "s_"], &[(Usual, 43, "gl0_inv=gl1_inv gl1_inv")]);
    table
}

pub fn shared_with_gfx12() -> Table {
    use Format::*;
    let mut table = Table::default();
    let scalar =
        [(Sop1, SOP1), (Sop2, SOP2), (Sopk, SOPK), (Sopc, SOPC), (Sopp, SOPP), (Smem, SMEM)];
    table.add_all("s_", &scalar);
    table.add_all("v_", &[(Vop1, VOP1), (Vop2, VOP2), (Vop3, VOP3), (Vop3p, VOP3P)]);
    table.add(Vopd, ["v_dual_", "v_"], VOPD);
    table.add(Ds, ["ds_", ""], DS);
    table.add_transfers(LOADS_AND_STORES, ATOMICS);
    table
}

const FLOAT_PREDICATES: &str = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt t";
pub const INTEGER_PREDICATES: &str = "f lt eq le gt ne ge t";
/// Without the two that are always false or true.
pub const REAL_PREDICATES: &str = "- lt eq le gt ne ge";

pub fn add_comparisons(table: &mut Table, floats: &str, integers: &str) {
    let types = [
        (0, floats, "f16"),
        (16, floats, "f32"),
        (32, floats, "f64"),
        (48, REAL_PREDICATES, "i16"),
        (56, REAL_PREDICATES, "u16"),
        (64, integers, "i32"),
        (72, integers, "u32"),
        (80, integers, "i64"),
        (88, integers, "u64"),
        (125, "class", "f16"),
        (126, "class", "f32"),
        (127, "class", "f64"),
    ];
    for (first, predicates, ty) in types {
        table.add_comparisons(first, predicates, ty, (WritesExec, 128));
    }
}

pub fn widen(table: &mut Table) {
    table.widen(Format::Vopc, 0, &[]);
    table.widen(Format::Vop2, 256, &["v_dot2acc_f32_f16", "v_pk_fmac_f16"]);
    table.widen(Format::Vop1, 384, &["v_readfirstlane_b32", "v_swap_b16", "v_swap_b32"]);
}

/// They compute what the vector instructions of the same names do.
#[rustfmt::skip]
pub fn add_scalar_floats(table: &mut Table) {
    table.add(Format::Sop1, ["s_", "v_"], &[
        (Usual, 96, "ceil_f32 floor_f32 trunc_f32 rndne_f32 cvt_f32_i32 cvt_f32_u32 cvt_i32_f32
            cvt_u32_f32 cvt_f16_f32 cvt_f32_f16 cvt_hi_f32_f16 ceil_f16 floor_f16 trunc_f16 rndne_f16"),
    ]);
    table.add(Format::Sop2, ["s_", "v_"], &[
        (Usual, 64, "add_f32 sub_f32 min_f32 max_f32 mul_f32 - - - cvt_pk_rtz_f16_f32 add_f16 sub_f16
            min_f16 max_f16 mul_f16"),
        (LiteralAt(2), 69, "fmaak_f32=fma_f32"),
        (LiteralAt(1), 70, "fmamk_f32=fma_f32"),
        (Accumulate, 71, "fmac_f32=fma_f32 - - - - - - fmac_f16=fma_f16"),
    ]);
    table.add(Format::Sopc, ["s_cmp_", "v_cmp_"], &[
        (Usual, 65, "lt_f32 eq_f32 le_f32 gt_f32 lg_f32 ge_f32 o_f32 u_f32 nge_f32 nlg_f32 ngt_f32
            nle_f32 neq_f32 nlt_f32 - - lt_f16 eq_f16 le_f16 gt_f16 lg_f16 ge_f16 o_f16 u_f16 nge_f16
            nlg_f16 ngt_f16 nle_f16 neq_f16 nlt_f16"),
    ]);
}

#[rustfmt::skip]
const SOP1: &[Run] = &[
    (Usual, 0, "mov_b32 mov_b64 cmov_b32 cmov_b64 brev_b32 brev_b64 - - ctz_i32_b32 ctz_i32_b64
        clz_i32_u32 clz_i32_u64 cls_i32 cls_i32_i64 sext_i32_i8 sext_i32_i16 bitset0_b32 bitset0_b64
        bitset1_b32 bitset1_b64 bitreplicate_b64_b32 abs_i32 bcnt0_i32_b32 bcnt0_i32_b64
        bcnt1_i32_b32 bcnt1_i32_b64 quadmask_b32 quadmask_b64 wqm_b32 wqm_b64 not_b32 not_b64"),
    (Usual, 32, "and_saveexec_b32 - or_saveexec_b32 - xor_saveexec_b32 - nand_saveexec_b32 -
        nor_saveexec_b32 - xnor_saveexec_b32 - and_not0_saveexec_b32 - or_not0_saveexec_b32 -
        and_not1_saveexec_b32 - or_not1_saveexec_b32 - and_not0_wrexec_b32 - and_not1_wrexec_b32"),
    (Usual, 64, "movrels_b32 movrels_b64 movreld_b32 movreld_b64 - - - getpc_b64 setpc_b64 swappc_b64"),
    (ImmediateFirst, 76, "sendmsg_rtn_b32 sendmsg_rtn_b64"),
];

#[rustfmt::skip]
const SOP2: &[Run] = &[
    (Usual, 0, "add_u32 sub_u32 add_i32 sub_i32 addc_u32 subb_u32 absdiff_i32 - lshl_b32 lshl_b64
        lshr_b32 lshr_b64 ashr_i32 ashr_i64 lshl1_add_u32 lshl2_add_u32 lshl3_add_u32 lshl4_add_u32
        min_i32 min_u32 max_i32 max_u32"),
    (Usual, 22, "and_b32 and_b64 or_b32 or_b64 xor_b32 xor_b64 nand_b32 nand_b64 nor_b32 nor_b64
        xnor_b32 xnor_b64 and_not1_b32 and_not1_b64 or_not1_b32 or_not1_b64"),
    (Usual, 38, "bfe_u32 bfe_i32 bfe_u64 bfe_i64 bfm_b32 bfm_b64 mul_i32 mul_hi_u32 mul_hi_i32 -
        cselect_b32 cselect_b64 pack_ll_b32_b16 pack_lh_b32_b16 pack_hh_b32_b16 pack_hl_b32_b16"),
];

#[rustfmt::skip]
const SOPK: &[Run] = &[
    (Usual, 0, "movk_i32=mov_b32 - cmovk_i32=cmov_b32
        cmpk_eq_i32=cmp_eq_i32 cmpk_lg_i32=cmp_lg_i32 cmpk_gt_i32=cmp_gt_i32 cmpk_ge_i32=cmp_ge_i32
        cmpk_lt_i32=cmp_lt_i32 cmpk_le_i32=cmp_le_i32 cmpk_eq_u32=cmp_eq_u32 cmpk_lg_u32=cmp_lg_u32
        cmpk_gt_u32=cmp_gt_u32 cmpk_ge_u32=cmp_ge_u32 cmpk_lt_u32=cmp_lt_u32 cmpk_le_u32=cmp_le_u32"),
    (Accumulate, 15, "addk_i32=add_i32 mulk_i32=mul_i32"),
    (Usual, 17, "getreg_b32 - - call_b64 - - - waitcnt_vscnt"),
    (ImmediateFirst, 18, "setreg_b32"),
    (LiteralAt(1), 19, "setreg_imm32_b32=setreg_b32"),
];

#[rustfmt::skip]
const SOPC: &[Run] = &[
    (Usual, 0, "cmp_eq_i32 cmp_lg_i32 cmp_gt_i32 cmp_ge_i32 cmp_lt_i32 cmp_le_i32 cmp_eq_u32
        cmp_lg_u32 cmp_gt_u32 cmp_ge_u32 cmp_lt_u32 cmp_le_u32 bitcmp0_b32 bitcmp1_b32 bitcmp0_b64
        bitcmp1_b64 cmp_eq_u64 cmp_lg_u64"),
];

#[rustfmt::skip]
const SOPP: &[Run] = &[
    (Usual, 0, "nop - - sleep set_inst_prefetch_distance=nop clause=nop - delay_alu=nop
        waitcnt_depctr=nop"),
    (Counts([0xfc00, 0x03f0, 0x03f0, 0]), 9, "waitcnt"),
    (Usual, 16, "trap round_mode denorm_mode"),
    (Usual, 31, "code_end branch cbranch_scc0 cbranch_scc1 - - cbranch_execz cbranch_execnz"),
    (ImplicitVcc, 35, "cbranch_vccz cbranch_vccnz"),
    (Usual, 48, "endpgm - - - - setprio=nop sendmsg"),
    (Usual, 61, "barrier"),
];

const SMEM: &[Run] = &[
    (Usual, 0, "load_b32 load_b64 load_b128 load_b256 load_b512"),
    (Usual, 32, "gl1_inv dcache_inv=gl1_inv"),
];

#[rustfmt::skip]
const VOP1: &[Run] = &[
    (Usual, 0, "nop mov_b32 - cvt_i32_f64 cvt_f64_i32 cvt_f32_i32 cvt_f32_u32 cvt_u32_f32 cvt_i32_f32
        - cvt_f16_f32 cvt_f32_f16 cvt_nearest_i32_f32 cvt_floor_i32_f32 cvt_off_f32_i4 cvt_f32_f64
        cvt_f64_f32 cvt_f32_ubyte0 cvt_f32_ubyte1 cvt_f32_ubyte2 cvt_f32_ubyte3 cvt_u32_f64
        cvt_f64_u32 trunc_f64 ceil_f64 rndne_f64 floor_f64 - mov_b16"),
    (ScalarResult, 2, "readfirstlane_b32"),
    (Usual, 32, "fract_f32 trunc_f32 ceil_f32 rndne_f32 floor_f32 exp_f32 - log_f32 - - rcp_f32
        rcp_iflag_f32 - - rsq_f32 rcp_f64 - rsq_f64 - sqrt_f32 sqrt_f64 sin_f32 cos_f32 not_b32
        bfrev_b32 clz_i32_u32 ctz_i32_b32 cls_i32 frexp_exp_i32_f64 frexp_mant_f64 fract_f64
        frexp_exp_i32_f32 frexp_mant_f32 - movreld_b32 movrels_b32 movrelsd_b32"),
    (Usual, 80, "cvt_f16_u16 cvt_f16_i16 cvt_u16_f16 cvt_i16_f16 rcp_f16 sqrt_f16 rsq_f16 log_f16
        exp_f16 frexp_mant_f16 frexp_exp_i16_f16 floor_f16 ceil_f16 trunc_f16 rndne_f16 fract_f16
        sin_f16 cos_f16 sat_pk_u8_i16 - - swap_b32 swap_b16 - - not_b16 cvt_i32_i16 cvt_u32_u16"),
];

#[rustfmt::skip]
const VOP2: &[Run] = &[
    (Usual, 1, "cndmask_b32 - add_f32 sub_f32 subrev_f32 - mul_dx9_zero_f32 mul_f32 mul_i32_i24
        mul_hi_i32_i24 mul_u32_u24 mul_hi_u32_u24 - - min_f32 max_f32 min_i32 max_i32 min_u32 max_u32"),
    (Usual, 24, "lshlrev_b32 lshrrev_b32 ashrrev_i32 and_b32 or_b32 xor_b32 xnor_b32 - add_co_ci_u32
        sub_co_ci_u32 subrev_co_ci_u32 - - add_nc_u32 sub_nc_u32 subrev_nc_u32"),
    (Usual, 47, "cvt_pk_rtz_f16_f32 - - add_f16 sub_f16 subrev_f16 mul_f16 - - - max_f16 min_f16
        ldexp_f16"),
    (Accumulate, 2, "dot2acc_f32_f16=dot2_f32_f16"),
    (Accumulate, 43, "fmac_f32=fma_f32"),
    (LiteralAt(1), 44, "fmamk_f32=fma_f32"),
    (LiteralAt(2), 45, "fmaak_f32=fma_f32"),
    (Accumulate, 54, "fmac_f16=fma_f16"),
    (LiteralAt(1), 55, "fmamk_f16=fma_f16"),
    (LiteralAt(2), 56, "fmaak_f16=fma_f16"),
    (PackedAccumulate, 60, "pk_fmac_f16=fma_f16"),
];

#[rustfmt::skip]
const VOP3: &[Run] = &[
    (Usual, 521, "fma_dx9_zero_f32 mad_i32_i24 mad_u32_u24 - - - - bfe_u32 bfe_i32 bfi_b32 fma_f32 fma_f64 lerp_u8
        alignbit_b32 alignbyte_b32 - min3_f32 min3_i32 min3_u32 max3_f32 max3_i32 max3_u32 med3_f32
        med3_i32 med3_u32 sad_u8 sad_hi_u8 sad_u16 sad_u32 - div_fixup_f32 div_fixup_f64"),
    (ImplicitVcc, 567, "div_fmas_f32 div_fmas_f64"),
    (Usual, 569, "msad_u8"),
    (Usual, 576, "xor3_b32 mad_u16 - - perm_b32 xad_u32 lshl_add_u32 add_lshl_u32 fma_f16 min3_f16
        min3_i16 min3_u16 max3_f16 max3_i16 max3_u16 med3_f16 med3_i16 med3_u16 - mad_i16
        div_fixup_f16 add3_u32 lshl_or_b32 and_or_b32 or3_b32 mad_u32_u16 mad_i32_i16"),
    (Permute, 603, "permlane16_b32 permlanex16_b32"),
    (Usual, 605, "cndmask_b16 maxmin_f32 minmax_f32 maxmin_f16 minmax_f16 maxmin_u32 minmax_u32
        maxmin_i32 minmax_i32"),
    (Usual, 764, "div_scale_f32 div_scale_f64 mad_u64_u32 mad_i64_i32 add_co_u32 sub_co_u32
        subrev_co_u32 add_nc_u16 sub_nc_u16 mul_lo_u16 - - - max_u16 max_i16 min_u16 min_i16
        add_nc_i16 sub_nc_i16 - - pack_b32_f16"),
    (Usual, 796, "ldexp_f32 bfm_b32 bcnt_u32_b32 mbcnt_lo_u32_b32 mbcnt_hi_u32_b32 - - cvt_pk_u16_u32
        cvt_pk_i16_i32 sub_nc_i32 add_nc_i32 add_f64 mul_f64 min_f64 max_f64 ldexp_f64 mul_lo_u32
        mul_hi_u32 mul_hi_i32 trig_preop_f64"),
    (Usual, 824, "lshlrev_b16 lshrrev_b16 ashrrev_i16 - lshlrev_b64 lshrrev_b64 ashrrev_i64"),
    (ScalarResult, 864, "readlane_b32"),
    (Usual, 865, "writelane_b32 and_b16 or_b16 xor_b16"),
];

#[rustfmt::skip]
const VOP3P: &[Run] = &[
    (Packed, 0, "pk_mad_i16=mad_i16 pk_mul_lo_u16=mul_lo_u16 pk_add_i16=add_nc_i16
        pk_sub_i16=sub_nc_i16 pk_lshlrev_b16=lshlrev_b16 pk_lshrrev_b16=lshrrev_b16
        pk_ashrrev_i16=ashrrev_i16 pk_max_i16=max_i16 pk_min_i16=min_i16 pk_mad_u16=mad_u16
        pk_add_u16=add_nc_u16 pk_sub_u16=sub_nc_u16 pk_max_u16=max_u16 pk_min_u16=min_u16
        pk_fma_f16=fma_f16 pk_add_f16=add_f16 pk_mul_f16=mul_f16 pk_min_f16=min_f16 pk_max_f16=max_f16"),
    (Usual, 19, "dot2_f32_f16 - - - dot4_u32_u8 - dot8_u32_u4 dot2_f32_bf16"),
    (SignSelect, 22, "dot4_i32_iu8 - dot8_i32_iu4"),
    (Mixed { high: false }, 32, "fma_mix_f32 fma_mixlo_f16=fma_mix_f16"),
    (Mixed { high: true }, 34, "fma_mixhi_f16=fma_mix_f16"),
    (Matrix, 64, "wmma_f32_16x16x16_f16 wmma_f32_16x16x16_bf16 wmma_f16_16x16x16_f16
        wmma_bf16_16x16x16_bf16 wmma_i32_16x16x16_iu8 wmma_i32_16x16x16_iu4"),
];

#[rustfmt::skip]
const VOPD: &[Run] = &[
    (Accumulate, 0, "fmac_f32=fma_f32"),
    (LiteralAt(2), 1, "fmaak_f32=fma_f32"),
    (LiteralAt(1), 2, "fmamk_f32=fma_f32"),
    (Usual, 3, "mul_f32 add_f32 sub_f32 subrev_f32 mul_dx9_zero_f32 mov_b32 - max_f32 min_f32"),
    (ImplicitVcc, 9, "cndmask_b32"),
    (Accumulate, 12, "dot2acc_f32_f16=dot2_f32_f16 dot2acc_f32_bf16=dot2_f32_bf16"),
    (Usual, 16, "add_nc_u32 lshlrev_b32 and_b32"),
];

#[rustfmt::skip]
const DS: &[Run] = &[
    (Usual, 0, "add_u32 sub_u32 rsub_u32 inc_u32 dec_u32 min_i32 max_i32 min_u32 max_u32 and_b32
        or_b32 xor_b32 mskor_b32 store_b32 - - cmpstore_b32=cmpswap_b32 - min_f32 max_f32 - add_f32"),
    (Usual, 30, "store_b8 store_b16"),
    (Returns, 32, "add_rtn_u32=add_u32 sub_rtn_u32=sub_u32 rsub_rtn_u32=rsub_u32 inc_rtn_u32=inc_u32
        dec_rtn_u32=dec_u32 min_rtn_i32=min_i32 max_rtn_i32=max_i32 min_rtn_u32=min_u32
        max_rtn_u32=max_u32 and_rtn_b32=and_b32 or_rtn_b32=or_b32 xor_rtn_b32=xor_b32
        mskor_rtn_b32=mskor_b32 storexchg_rtn_b32=swap_b32 - - cmpstore_rtn_b32=cmpswap_b32 -
        min_rtn_f32=min_f32 max_rtn_f32=max_f32"),
    (Usual, 53, "swizzle_b32 load_b32 - - load_i8 load_u8 load_i16 load_u16"),
    (Usual, 64, "add_u64 sub_u64 rsub_u64 inc_u64 dec_u64 min_i64 max_i64 min_u64 max_u64 and_b64
        or_b64 xor_b64 mskor_b64 store_b64 - - cmpstore_b64=cmpswap_b64 - min_f64 max_f64"),
    (Returns, 96, "add_rtn_u64=add_u64 sub_rtn_u64=sub_u64 rsub_rtn_u64=rsub_u64 inc_rtn_u64=inc_u64
        dec_rtn_u64=dec_u64 min_rtn_i64=min_i64 max_rtn_i64=max_i64 min_rtn_u64=min_u64
        max_rtn_u64=max_u64 and_rtn_b64=and_b64 or_rtn_b64=or_b64 xor_rtn_b64=xor_b64
        mskor_rtn_b64=mskor_b64 storexchg_rtn_b64=swap_b64 - - cmpstore_rtn_b64=cmpswap_b64 -
        min_rtn_f64=min_f64 max_rtn_f64=max_f64"),
    (Usual, 118, "load_b64"),
    (Returns, 121, "add_rtn_f32=add_f32"),
    (Usual, 160, "store_b8_d16_hi=store_d16_hi_b8 store_b16_d16_hi=store_d16_hi_b16
        load_u8_d16=load_d16_u8 load_u8_d16_hi=load_d16_hi_u8 load_i8_d16=load_d16_i8
        load_i8_d16_hi=load_d16_hi_i8 load_u16_d16=load_d16_b16 load_u16_d16_hi=load_d16_hi_b16"),
    (Usual, 178, "permute_b32 bpermute_b32"),
    (Usual, 222, "store_b96 store_b128"),
    (Usual, 254, "load_b96 load_b128"),
    (TwoAddresses { stride: 1 }, 14, "store_2addr_b32=store_b32"),
    (TwoAddresses { stride: 64 }, 15, "store_2addr_stride64_b32=store_b32"),
    (TwoAddresses { stride: 1 }, 55, "load_2addr_b32=load_b32"),
    (TwoAddresses { stride: 64 }, 56, "load_2addr_stride64_b32=load_b32"),
    (TwoAddresses { stride: 1 }, 78, "store_2addr_b64=store_b64"),
    (TwoAddresses { stride: 64 }, 79, "store_2addr_stride64_b64=store_b64"),
    (TwoAddresses { stride: 1 }, 119, "load_2addr_b64=load_b64"),
    (TwoAddresses { stride: 64 }, 120, "load_2addr_stride64_b64=load_b64"),
];

#[rustfmt::skip]
const LOADS_AND_STORES: &[Run] = &[
    (Usual, 16, "load_u8 load_i8 load_u16 load_i16 load_b32 load_b64 load_b96 load_b128 store_b8
        store_b16 store_b32 store_b64 store_b96 store_b128 load_d16_u8 load_d16_i8 load_d16_b16
        load_d16_hi_u8 load_d16_hi_i8 load_d16_hi_b16 store_d16_hi_b8 store_d16_hi_b16"),
];

#[rustfmt::skip]
const ATOMICS: &[Run] = &[
    (Usual, 51, "swap_b32 cmpswap_b32 add_u32 sub_u32 - min_i32 min_u32 max_i32 max_u32 and_b32
        or_b32 xor_b32 inc_u32 dec_u32 swap_b64 cmpswap_b64 add_u64 sub_u64 min_i64 min_u64 max_i64
        max_u64 and_b64 or_b64 xor_b64 inc_u64 dec_u64"),
    (Usual, 81, "min_f32 max_f32 - - - add_f32"),
];
