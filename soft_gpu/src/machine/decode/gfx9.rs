//! The gfx9 family's formats and opcode numbers.

use super::cdna;
use super::gfx11::INTEGER_PREDICATES;
use super::memory::{Fields, VectorFields};
use super::table::{Run, Table};
use super::{Family, field, flat_format};
use crate::machine::Processor;
use crate::machine::isa::Form::*;
use crate::machine::isa::Format;

pub const FAMILY: Family = Family { long_format, opcodes, memory: MEMORY };

fn long_format(word: u32) -> Option<(Format, u32, u32)> {
    Some(match word >> 23 {
        0x180..=0x187 => (Format::Smem, 25, 18),
        0x1a7 => (Format::Vop3p, 22, 16),
        0x1a0..=0x1a6 => (Format::Vop3, 25, 16),
        0x1b0..=0x1b7 => (Format::Ds, 24, 17),
        0x1b8..=0x1bf => flat_format(field(word, 15, 14), 24, 18)?,
        0x1c0..=0x1c7 => (Format::Mubuf, 24, 18),
        _ => return None,
    })
}

#[rustfmt::skip]
const MEMORY: Fields = Fields {
    scalar_offset_width: 21,
    scalar_policy: &[None, Some(16)],
    gds: 16,
    flat: VectorFields { offset: (0, 13), policy: &[Some(25), Some(16), Some(17)], address: 32, data: 40, result: 56 },
    base: (48, 127),
    scratch_has_address: 13,
    buffer: VectorFields { offset: (0, 12), policy: &[Some(15), Some(14), Some(17)], address: 32, data: 40, result: 40 },
    descriptor: ((48, 5), 4),
    buffer_scalar_offset: (56, 8),
    buffer_has_address: 12,
    buffer_refused: &[13, 16],
};

pub const FLOAT_PREDICATES: &str = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru=t";

fn opcodes(processor: Processor) -> Table {
    use Format::*;
    let mut table = Table::default();
    let scalar =
        [(Sop1, SOP1), (Sop2, SOP2), (Sopk, SOPK), (Sopc, SOPC), (Sopp, SOPP), (Smem, SMEM)];
    table.add_all("s_", &scalar);
    table.add_all("v_", &[(Vop1, VOP1), (Vop2, VOP2), (Vop3, VOP3), (Vop3p, VOP3P)]);
    table.add(Ds, ["ds_", ""], DS);
    table.add_transfers(LOADS_AND_STORES, ATOMICS);
    let invalidations = "wbinvl1=counted_inv wbinvl1_vol=counted_inv";
    table.add(Mubuf, ["buffer_", "s_"], &[(Usual, 62, invalidations)]);
    for (first, ty) in [(16, "f32"), (18, "f64"), (20, "f16")] {
        table.add_comparisons(first, "class", ty, (AlsoWritesExec, 1));
    }
    for (first, ty) in [(32, "f16"), (64, "f32"), (96, "f64")] {
        table.add_comparisons(first, FLOAT_PREDICATES, ty, (AlsoWritesExec, 16));
    }
    for (first, ty) in
        [(160, "i16"), (168, "u16"), (192, "i32"), (200, "u32"), (224, "i64"), (232, "u64")]
    {
        table.add_comparisons(first, INTEGER_PREDICATES, ty, (AlsoWritesExec, 16));
    }
    if processor == Processor::Gfx900 {
        table.remove(|it| it.starts_with("v_dot") || ["v_fmac_f32", "v_xnor_b32"].contains(&it));
        table.add(Vop3p, ["v_"; 2], UNFUSED_MIXES);
    }
    if processor.is_cdna() {
        cdna::amend(&mut table, processor);
    }
    // The instructions that gfx8 already had still do what they did there.
    for ((format, _), opcode) in &mut table.0 {
        opcode.clears_upper_half =
            matches!(format, Vop1 | Vop2) || opcode.mnemonic.contains("legacy");
    }
    table.widen(Vopc, 0, &[]);
    table.widen(Vop2, 256, &["v_pk_fmac_f16"]);
    table.widen(Vop1, 320, &["v_readfirstlane_b32", "v_swap_b32", "v_accvgpr_mov_b32"]);
    table
}

#[rustfmt::skip]
const SOP1: &[Run] = &[
    (Usual, 0, "mov_b32 mov_b64 cmov_b32 cmov_b64 not_b32 not_b64 wqm_b32 wqm_b64 brev_b32 brev_b64
        bcnt0_i32_b32 bcnt0_i32_b64 bcnt1_i32_b32 bcnt1_i32_b64 ff0_i32_b32 ff0_i32_b64
        ff1_i32_b32=ctz_i32_b32 ff1_i32_b64=ctz_i32_b64 flbit_i32_b32=clz_i32_u32
        flbit_i32_b64=clz_i32_u64 flbit_i32=cls_i32 flbit_i32_i64=cls_i32_i64 sext_i32_i8 sext_i32_i16
        bitset0_b32 bitset0_b64 bitset1_b32 bitset1_b64 getpc_b64 setpc_b64 swappc_b64 -
        and_saveexec_b64 or_saveexec_b64 xor_saveexec_b64 andn2_saveexec_b64=and_not1_saveexec_b64
        orn2_saveexec_b64=or_not1_saveexec_b64 nand_saveexec_b64 nor_saveexec_b64 xnor_saveexec_b64
        quadmask_b32 quadmask_b64 movrels_b32 movrels_b64 movreld_b32 movreld_b64 - - abs_i32 - -
        andn1_saveexec_b64=and_not0_saveexec_b64 orn1_saveexec_b64=or_not0_saveexec_b64
        andn1_wrexec_b64=and_not0_wrexec_b64 andn2_wrexec_b64=and_not1_wrexec_b64
        bitreplicate_b64_b32"),
];

#[rustfmt::skip]
const SOP2: &[Run] = &[
    (Usual, 0, "add_u32 sub_u32 add_i32 sub_i32 addc_u32 subb_u32 min_i32 min_u32 max_i32 max_u32
        cselect_b32 cselect_b64 and_b32 and_b64 or_b32 or_b64 xor_b32 xor_b64 andn2_b32=and_not1_b32
        andn2_b64=and_not1_b64 orn2_b32=or_not1_b32 orn2_b64=or_not1_b64 nand_b32 nand_b64 nor_b32
        nor_b64 xnor_b32 xnor_b64 lshl_b32 lshl_b64 lshr_b32 lshr_b64 ashr_i32 ashr_i64 bfm_b32 bfm_b64
        mul_i32 bfe_u32 bfe_i32 bfe_u64 bfe_i64 - absdiff_i32 - mul_hi_u32 mul_hi_i32 lshl1_add_u32
        lshl2_add_u32 lshl3_add_u32 lshl4_add_u32 pack_ll_b32_b16 pack_lh_b32_b16 pack_hh_b32_b16"),
];

#[rustfmt::skip]
const SOPK: &[Run] = &[
    (Usual, 0, "movk_i32=mov_b32 cmovk_i32=cmov_b32 cmpk_eq_i32=cmp_eq_i32 cmpk_lg_i32=cmp_lg_i32
        cmpk_gt_i32=cmp_gt_i32 cmpk_ge_i32=cmp_ge_i32 cmpk_lt_i32=cmp_lt_i32 cmpk_le_i32=cmp_le_i32
        cmpk_eq_u32=cmp_eq_u32 cmpk_lg_u32=cmp_lg_u32 cmpk_gt_u32=cmp_gt_u32 cmpk_ge_u32=cmp_ge_u32
        cmpk_lt_u32=cmp_lt_u32 cmpk_le_u32=cmp_le_u32"),
    (Accumulate, 14, "addk_i32=add_i32 mulk_i32=mul_i32"),
    (Usual, 17, "getreg_b32"),
    (ImmediateFirst, 18, "setreg_b32"),
    (LiteralAt(1), 20, "setreg_imm32_b32=setreg_b32"),
    (Usual, 21, "call_b64"),
];

#[rustfmt::skip]
const SOPC: &[Run] = &[
    (Usual, 0, "cmp_eq_i32 cmp_lg_i32 cmp_gt_i32 cmp_ge_i32 cmp_lt_i32 cmp_le_i32 cmp_eq_u32 cmp_lg_u32
        cmp_gt_u32 cmp_ge_u32 cmp_lt_u32 cmp_le_u32 bitcmp0_b32 bitcmp1_b32 bitcmp0_b64 bitcmp1_b64 - -
        cmp_eq_u64 cmp_lg_u64"),
    (ImmediateSecond, 17, "set_gpr_idx_on"),
];

#[rustfmt::skip]
const SOPP: &[Run] = &[
    (Usual, 0, "nop endpgm branch - cbranch_scc0 cbranch_scc1 - - cbranch_execz cbranch_execnz
        barrier"),
    (ImplicitVcc, 6, "cbranch_vccz cbranch_vccnz"),
    (Counts([0xc00f, 0x0f00, 0x0f00, 0xc00f]), 12, "waitcnt"),
    (Usual, 14, "sleep setprio=nop sendmsg - trap"),
    (Usual, 28, "set_gpr_idx_off"),
];

#[rustfmt::skip]
const SMEM: &[Run] = &[
    (Usual, 0, "load_dword=load_b32 load_dwordx2=load_b64 load_dwordx4=load_b128 load_dwordx8=load_b256
        load_dwordx16=load_b512"),
    (Usual, 32, "dcache_inv=gl1_inv dcache_wb=write_back dcache_inv_vol=gl1_inv dcache_wb_vol=write_back
        memtime memrealtime"),
];

#[rustfmt::skip]
const VOP1: &[Run] = &[
    (Usual, 0, "nop mov_b32 - cvt_i32_f64 cvt_f64_i32 cvt_f32_i32 cvt_f32_u32 cvt_u32_f32 cvt_i32_f32 -
        cvt_f16_f32 cvt_f32_f16 cvt_rpi_i32_f32=cvt_nearest_i32_f32 cvt_flr_i32_f32=cvt_floor_i32_f32
        cvt_off_f32_i4 cvt_f32_f64 cvt_f64_f32 cvt_f32_ubyte0 cvt_f32_ubyte1 cvt_f32_ubyte2
        cvt_f32_ubyte3 cvt_u32_f64 cvt_f64_u32 trunc_f64 ceil_f64 rndne_f64 floor_f64 fract_f32
        trunc_f32 ceil_f32 rndne_f32 floor_f32 exp_f32 log_f32 rcp_f32 rcp_iflag_f32 rsq_f32 rcp_f64
        rsq_f64 sqrt_f32 sqrt_f64 sin_f32 cos_f32 not_b32 bfrev_b32 ffbh_u32=clz_i32_u32
        ffbl_b32=ctz_i32_b32 ffbh_i32=cls_i32 frexp_exp_i32_f64 frexp_mant_f64 fract_f64
        frexp_exp_i32_f32 frexp_mant_f32"),
    (ScalarResult, 2, "readfirstlane_b32"),
    (Usual, 57, "cvt_f16_u16 cvt_f16_i16 cvt_u16_f16 cvt_i16_f16 rcp_f16 sqrt_f16 rsq_f16 log_f16
        exp_f16 frexp_mant_f16 frexp_exp_i16_f16 floor_f16 ceil_f16 trunc_f16 rndne_f16 fract_f16
        sin_f16 cos_f16 exp_legacy_f32=exp_f32 log_legacy_f32=log_f32 - - sat_pk_u8_i16 - swap_b32"),
];

#[rustfmt::skip]
const VOP2: &[Run] = &[
    (Usual, 0, "cndmask_b32 add_f32 sub_f32 subrev_f32 mul_legacy_f32=mul_dx9_zero_f32 mul_f32
        mul_i32_i24 mul_hi_i32_i24 mul_u32_u24 mul_hi_u32_u24 min_f32 max_f32 min_i32 max_i32 min_u32
        max_u32 lshrrev_b32 ashrrev_i32 lshlrev_b32 and_b32 or_b32 xor_b32"),
    (Accumulate, 22, "mac_f32=mad_f32"),
    (LiteralAt(1), 23, "madmk_f32=mad_f32"),
    (LiteralAt(2), 24, "madak_f32=mad_f32"),
    (Usual, 25, "add_co_u32 sub_co_u32 subrev_co_u32 addc_co_u32=add_co_ci_u32 subb_co_u32=sub_co_ci_u32
        subbrev_co_u32=subrev_co_ci_u32 add_f16 sub_f16 subrev_f16 mul_f16"),
    (Accumulate, 35, "mac_f16=mad_f16"),
    (LiteralAt(1), 36, "madmk_f16=mad_f16"),
    (LiteralAt(2), 37, "madak_f16=mad_f16"),
    (Usual, 38, "add_u16=add_nc_u16 sub_u16=sub_nc_u16 subrev_u16=subrev_nc_u16 mul_lo_u16 lshlrev_b16
        lshrrev_b16 ashrrev_i16 max_f16 min_f16 max_u16 max_i16 min_u16 min_i16 ldexp_f16
        add_u32=add_nc_u32 sub_u32=sub_nc_u32 subrev_u32=subrev_nc_u32"),
    (Accumulate, 59, "fmac_f32=fma_f32"),
    (Usual, 61, "xnor_b32"),
];

#[rustfmt::skip]
const VOP3: &[Run] = &[
    (Usual, 449, "mad_f32 mad_i32_i24 mad_u32_u24"),
    (Usual, 456, "bfe_u32 bfe_i32 bfi_b32 fma_f32 fma_f64 lerp_u8 alignbit_b32 alignbyte_b32 min3_f32
        min3_i32 min3_u32 max3_f32 max3_i32 max3_u32 med3_f32 med3_i32 med3_u32 sad_u8 sad_hi_u8 sad_u16
        sad_u32 - div_fixup_f32 div_fixup_f64 div_scale_f32 div_scale_f64 - - msad_u8"),
    (ImplicitVcc, 482, "div_fmas_f32 div_fmas_f64"),
    (Usual, 488, "mad_u64_u32 mad_i64_i32 mad_legacy_f16=mad_f16 mad_legacy_u16=mad_u16
        mad_legacy_i16=mad_i16 perm_b32 fma_legacy_f16=fma_f16 div_fixup_legacy_f16=div_fixup_f16 -
        mad_u32_u16 mad_i32_i16 xad_u32 min3_f16 min3_i16 min3_u16 max3_f16 max3_i16 max3_u16 med3_f16
        med3_i16 med3_u16 lshl_add_u32 add_lshl_u32 add3_u32 lshl_or_b32 and_or_b32 or3_b32 mad_f16
        mad_u16 mad_i16 fma_f16 div_fixup_f16"),
    (Usual, 640, "add_f64 mul_f64 min_f64 max_f64 ldexp_f64 mul_lo_u32 mul_hi_u32 mul_hi_i32 ldexp_f32 -
        writelane_b32 bcnt_u32_b32 mbcnt_lo_u32_b32 mbcnt_hi_u32_b32 - lshlrev_b64 lshrrev_b64
        ashrrev_i64 trig_preop_f64 bfm_b32 - - cvt_pkrtz_f16_f32=cvt_pk_rtz_f16_f32 cvt_pk_u16_u32
        cvt_pk_i16_i32"),
    (ScalarResult, 649, "readlane_b32"),
    (Usual, 668, "add_i32=add_nc_i32 sub_i32=sub_nc_i32 add_i16=add_nc_i16 sub_i16=sub_nc_i16
        pack_b32_f16"),
];

#[rustfmt::skip]
const VOP3P: &[Run] = &[
    (Packed, 0, "pk_mad_i16=mad_i16 pk_mul_lo_u16=mul_lo_u16 pk_add_i16=add_nc_i16 pk_sub_i16=sub_nc_i16
        pk_lshlrev_b16=lshlrev_b16 pk_lshrrev_b16=lshrrev_b16 pk_ashrrev_i16=ashrrev_i16
        pk_max_i16=max_i16 pk_min_i16=min_i16 pk_mad_u16=mad_u16 pk_add_u16=add_nc_u16
        pk_sub_u16=sub_nc_u16 pk_max_u16=max_u16 pk_min_u16=min_u16 pk_fma_f16=fma_f16
        pk_add_f16=add_f16 pk_mul_f16=mul_f16 pk_min_f16=min_f16 pk_max_f16=max_f16"),
    (Mixed { high: false }, 32, "fma_mix_f32 fma_mixlo_f16=fma_mix_f16"),
    (Mixed { high: true }, 34, "fma_mixhi_f16=fma_mix_f16"),
    (Usual, 35, "dot2_f32_f16 - - dot2_i32_i16 dot2_u32_u16 dot4_i32_i8 dot4_u32_u8 dot8_i32_i4
        dot8_u32_u4"),
];

const UNFUSED_MIXES: &[Run] = &[
    (Mixed { high: false }, 32, "mad_mix_f32 mad_mixlo_f16=mad_mix_f16"),
    (Mixed { high: true }, 34, "mad_mixhi_f16=mad_mix_f16"),
];

#[rustfmt::skip]
const DS: &[Run] = &[
    (Usual, 0, "add_u32 sub_u32 rsub_u32 inc_u32 dec_u32 min_i32 max_i32 min_u32 max_u32 and_b32 or_b32
        xor_b32 mskor_b32 write_b32=store_b32 - - cmpst_b32 - min_f32 max_f32 - add_f32"),
    (TwoAddresses { stride: 1 }, 14, "write2_b32=store_b32"),
    (TwoAddresses { stride: 64 }, 15, "write2st64_b32=store_b32"),
    (Usual, 30, "write_b8=store_b8 write_b16=store_b16"),
    (Returns, 32, "add_rtn_u32=add_u32 sub_rtn_u32=sub_u32 rsub_rtn_u32=rsub_u32 inc_rtn_u32=inc_u32
        dec_rtn_u32=dec_u32 min_rtn_i32=min_i32 max_rtn_i32=max_i32 min_rtn_u32=min_u32
        max_rtn_u32=max_u32 and_rtn_b32=and_b32 or_rtn_b32=or_b32 xor_rtn_b32=xor_b32
        mskor_rtn_b32=mskor_b32 wrxchg_rtn_b32=swap_b32 - - cmpst_rtn_b32=cmpst_b32 -
        min_rtn_f32=min_f32 max_rtn_f32=max_f32 - add_rtn_f32=add_f32"),
    (Usual, 54, "read_b32=load_b32 - - read_i8=load_i8 read_u8=load_u8 read_i16=load_i16
        read_u16=load_u16 swizzle_b32 permute_b32 bpermute_b32 add_u64 sub_u64 rsub_u64 inc_u64 dec_u64
        min_i64 max_i64 min_u64 max_u64 and_b64 or_b64 xor_b64 mskor_b64 write_b64=store_b64 - -
        cmpst_b64 - min_f64 max_f64 write_b8_d16_hi=store_d16_hi_b8 write_b16_d16_hi=store_d16_hi_b16
        read_u8_d16=load_d16_u8 read_u8_d16_hi=load_d16_hi_u8 read_i8_d16=load_d16_i8
        read_i8_d16_hi=load_d16_hi_i8 read_u16_d16=load_d16_b16 read_u16_d16_hi=load_d16_hi_b16"),
    (TwoAddresses { stride: 1 }, 55, "read2_b32=load_b32"),
    (TwoAddresses { stride: 64 }, 56, "read2st64_b32=load_b32"),
    (TwoAddresses { stride: 1 }, 78, "write2_b64=store_b64"),
    (TwoAddresses { stride: 64 }, 79, "write2st64_b64=store_b64"),
    (Returns, 96, "add_rtn_u64=add_u64 sub_rtn_u64=sub_u64 rsub_rtn_u64=rsub_u64 inc_rtn_u64=inc_u64
        dec_rtn_u64=dec_u64 min_rtn_i64=min_i64 max_rtn_i64=max_i64 min_rtn_u64=min_u64
        max_rtn_u64=max_u64 and_rtn_b64=and_b64 or_rtn_b64=or_b64 xor_rtn_b64=xor_b64
        mskor_rtn_b64=mskor_b64 wrxchg_rtn_b64=swap_b64 - - cmpst_rtn_b64=cmpst_b64 -
        min_rtn_f64=min_f64 max_rtn_f64=max_f64"),
    (Usual, 118, "read_b64=load_b64"),
    (TwoAddresses { stride: 1 }, 119, "read2_b64=load_b64"),
    (TwoAddresses { stride: 64 }, 120, "read2st64_b64=load_b64"),
    (Usual, 222, "write_b96=store_b96 write_b128=store_b128"),
    (Usual, 254, "read_b96=load_b96 read_b128=load_b128"),
];

#[rustfmt::skip]
const LOADS_AND_STORES: &[Run] = &[
    (Usual, 16, "load_ubyte=load_u8 load_sbyte=load_i8 load_ushort=load_u16 load_sshort=load_i16
        load_dword=load_b32 load_dwordx2=load_b64 load_dwordx3=load_b96 load_dwordx4=load_b128
        store_byte=store_b8 store_byte_d16_hi=store_d16_hi_b8 store_short=store_b16
        store_short_d16_hi=store_d16_hi_b16 store_dword=store_b32 store_dwordx2=store_b64
        store_dwordx3=store_b96 store_dwordx4=store_b128 load_ubyte_d16=load_d16_u8
        load_ubyte_d16_hi=load_d16_hi_u8 load_sbyte_d16=load_d16_i8 load_sbyte_d16_hi=load_d16_hi_i8
        load_short_d16=load_d16_b16 load_short_d16_hi=load_d16_hi_b16"),
];

#[rustfmt::skip]
const ATOMICS: &[Run] = &[
    (Usual, 64, "swap=swap_b32 cmpswap=cmpswap_b32 add=add_u32 sub=sub_u32 smin=min_i32 umin=min_u32
        smax=max_i32 umax=max_u32 and=and_b32 or=or_b32 xor=xor_b32 inc=inc_u32 dec=dec_u32"),
    (Usual, 96, "swap_x2=swap_b64 cmpswap_x2=cmpswap_b64 add_x2=add_u64 sub_x2=sub_u64 smin_x2=min_i64
        umin_x2=min_u64 smax_x2=max_i64 umax_x2=max_u64 and_x2=and_b64 or_x2=or_b64 xor_x2=xor_b64
        inc_x2=inc_u64 dec_x2=dec_u64"),
];
