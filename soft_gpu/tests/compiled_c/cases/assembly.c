// Instructions, modifiers and flags that compilers emit only now and then, against host models.
#include "assembly.h"

SALU(s_add_signed, u32, "s_add_i32 %0, %4, %5", x + y, (i64)(i32)x + (i32)y != (i32)d)
SALU(s_sub_signed, u32, "s_sub_i32 %0, %4, %5", x - y, (i64)(i32)x - (i32)y != (i32)d)
SALU(s_add_carry, u32, "s_addc_u32 %0, %4, %5", x + y + scc, (u64)x + y + scc != d)
SALU(s_sub_borrow, u32, "s_subb_u32 %0, %4, %5", x - y - scc, (u64)y + scc > x)
SALU(s_scale_add, u32, "s_lshl3_add_u32 %0, %4, %5", x * 8 + y, x * 8ul + y != d)
SALU(s_difference, u32, "s_absdiff_i32 %0, %4, %5", (i32)(x - y) < 0 ? y - x : x - y, d != 0)
SALU(s_minimum, u32, "s_min_i32 %0, %4, %5", (i32)x < (i32)y ? x : y, (i32)x < (i32)y)
SALU(s_product, u32, "s_mul_i32 %0, %4, %5", x * y, scc)
SALU(s_shift, u64, "s_lshl_b64 %0, %2, %5", a << y % 64, d != 0)
SALU(s_nand, u64, "s_nand_b64 %0, %2, %3", ~(a & b), d != 0)
SALU(s_nor, u32, "s_nor_b32 %0, %4, %5", ~(x | y), d != 0)
SALU(s_xnor, u64, "s_xnor_b64 %0, %2, %3", ~(a ^ b), d != 0)
SALU(s_field, u64, "s_bfe_u64 %0, %2, 0x230009", a >> 9 & 0x7ffffffff, d != 0)
SALU(s_mask, u32, "s_bfm_b32 %0, %4, %5", ((1u << x % 32) - 1) << y % 32, scc)
SALU(s_mask_wide, u64, "s_bfm_b64 %0, %4, %5", ((1ul << x % 64) - 1) << y % 64, scc)
SALU(s_select, u64, "s_cselect_b64 %0, %2, %3", scc ? a : b, scc)
SALU(s_move_if, u64, "s_cmov_b64 %0, %2", scc ? a : c, scc)
SALU(s_move_constant_if, u32, "s_cmovk_i32 %0, 0x8001", scc ? -32767 : c, scc)
SALU(s_set_bit, u64, "s_bitset1_b64 %0, %4", c | 1ul << x % 64, scc)
SALU(s_clear_bit, u64, "s_bitset0_b64 %0, %4", c & ~(1ul << x % 64), scc)
SALU(s_test_bit, u32, "s_bitcmp0_b64 %2, %5", c, ~a >> y % 64 & 1)
SALU(s_count_zeros, u32, "s_bcnt0_i32_b64 %0, %2", __builtin_popcountl(~a), d != 0)
SALU(s_sign_bits, u32, RENAMED("s_flbit_i32", "s_cls_i32") " %0, %4",
     x + 1 <= 1 ? -1 : __builtin_clrsb(x) + 1, scc)
SALU(s_sign_bits_wide, u32, RENAMED("s_flbit_i32_i64", "s_cls_i32_i64") " %0, %2",
     a + 1 <= 1 ? -1 : __builtin_clrsbl(a) + 1, scc)
SALU(s_pack_low, u32, "s_pack_ll_b32_b16 %0, %4, %5", x & 0xffff | y << 16, scc)
SALU(s_pack_low_high, u32, "s_pack_lh_b32_b16 %0, %4, %5", x & 0xffff | y >> 16 << 16, scc)
SALU(s_pack_high, u32, "s_pack_hh_b32_b16 %0, %4, %5", x >> 16 | y >> 16 << 16, scc)
#if GFX >= 0x1100
SALU(s_pack_high_low, u32, "s_pack_hl_b32_b16 %0, %4, %5", x >> 16 | y << 16, scc)
#endif
#if GFX < 0x1200
SALU(s_at_most_signed, u32, "s_cmpk_le_i32 %4, 0x8000", c, (i32)x <= -32768)
SALU(s_at_least_unsigned, u32, "s_cmpk_ge_u32 %4, 0x8000", c, x >= 32768)
#endif
SALU(s_negative_literal, u64, "s_and_b64 %0, %2, -16", a & -16, d != 0)

#define DISTANCE(x, y) ((x) > (y) ? (x) - (y) : (y) - (x))
#define UNIT_RANGE(x) ((x) > 1 ? 1 : (x) > 0 ? (x) : 0)

VALU(reversed_f32, f32, f32, "v_subrev_f32 %0, %1, %2", b - a)
VALU(reversed_f16, f16, f16, "v_subrev_f16 %0, %1, %2", b - a)
VALU(reversed_borrow, u32, u32, "v_subrev_co_u32 %0, " VCC ", %1, %2\n"
     "v_cndmask_b32 %0, %0, %3, " VCC,
     a > b ? c : b - a)
VALU(clamped_f32, f32, f32, "v_add_f32 %0, %1, %2 clamp\nv_add_f32 %0, 0, %0", UNIT_RANGE(a + b))
VALU(clamped_f64, f64, f64, "v_mul_f64 %0, %1, %2 clamp\nv_add_f64 %0, 0, %0", UNIT_RANGE(a * b))
VALU(clamped_mad, u16, u16, "v_mad_u16 %0, %1, %2, %3 clamp",
     (u64)a * b + c > 65535 ? 65535 : (u32)a * b + c)
VALU(mad_narrow, u32, u32, "v_mad_u32_u16 %0, %1, %2, %3 op_sel:[1,0,0,0]", HIGH(a) * LOW(b) + c)
VALU(mad_narrow_signed, i32, i32, "v_mad_i32_i16 %0, %1, %2, %3", (i16)a * (i16)b + c)
VALU(mad_packed, i16x2, i16x2, "v_pk_mad_i16 %0, %1, %2, %3 op_sel:[1,0,0] op_sel_hi:[0,1,0]",
     a.yx * b + c.xx)
VALU(distance, u32, u32, "v_sad_u32 %0, %1, %2, %3", DISTANCE(a, b) + c)
VALU(distance_of_halves, u32, u32, "v_sad_u16 %0, %1, %2, %3",
     DISTANCE(LOW(a), LOW(b)) + DISTANCE(HIGH(a), HIGH(b)) + c)
MODEL(swap, u32, u32x2, ({ __asm__("v_swap_b32 %0, %1" : "+v"(a), "+v"(b)); (u32x2){a, b}; }),
      ((u32x2){b, a}))
#if GFX >= 0x1100
VALU(widen_signed, i16, i32, "v_cvt_i32_i16 %0, %1", a)
VALU(widen_unsigned, u16, u32, "v_cvt_u32_u16 %0, %1", a)
#endif
VALU(half_to_signed, f16, i16, "v_cvt_i16_f16 %0, %1", (i16)a)
VALU(half_to_unsigned, f16, u16, "v_cvt_u16_f16 %0, %1", (u16)a)
VALU(floor_to_signed, f32, i32,
     RENAMED("v_cvt_flr_i32_f32", "v_cvt_floor_i32_f32") " %0, %1\n"
     "v_cmp_o_f32 " VCC ", %1, %1\nv_cndmask_b32 %0, 0, %0, " VCC,
     (i32)__builtin_floorf(a))
VALU(second_byte, u32, f32, "v_cvt_f32_ubyte1 %0, %1", a >> 8 & 255)
VALU(third_byte, u32, f32, "v_cvt_f32_ubyte2 %0, %1", a >> 16 & 255)
VALU(fourth_byte, u32, f32, "v_cvt_f32_ubyte3 %0, %1", a >> 24)
VALU(mix_into_high_half, f16x2, f16x2,
     "v_mov_b32 %0, %3\nv_fma_mixhi_f16 %0, %1, %2, neg(0) op_sel:[1,0,0] op_sel_hi:[1,1,0]",
     ((f16x2){c.x, a.y * b.x}))
#if GFX >= 0x1100
// Each half of a dual-issue pair reads its sources before the other writes.
MODEL(dual_issue_swap, u32, u32x2, ({
    __asm__("v_dual_mov_b32 v10, v11 :: v_dual_mov_b32 v11, v10" : "+{v10}"(a), "+{v11}"(b));
    (u32x2){a, b};
}), ((u32x2){b, a}))
#endif

// With error correction on, a 16-bit load clears the other half of its register.
#define KEPT (CDNA ? 0 : c)

LDS(load_high_byte, RENAMED("read_i8_d16_hi", "load_i8_d16_hi") " %0, %1 offset:1",
    LOW(KEPT) | (i8)(a >> 8) << 16, a)
LDS(load_high_half, RENAMED("read_u16_d16_hi", "load_u16_d16_hi") " %0, %1",
    LOW(KEPT) | a << 16, a)
LDS(load_low_half, RENAMED("read_u16_d16", "load_u16_d16") " %0, %1 offset:2",
    HIGH(KEPT) << 16 | a >> 16, a)
LDS(load_low_byte, RENAMED("read_u8_d16", "load_u8_d16") " %0, %1 offset:3",
    HIGH(KEPT) << 16 | a >> 24, a)
LDS(store_high_byte, RENAMED("write_b8_d16_hi", "store_b8_d16_hi") " %1, %2",
    c, a & ~255 | HIGH(b) & 255)
LDS(store_high_half, RENAMED("write_b16_d16_hi", "store_b16_d16_hi") " %1, %2",
    c, HIGH(a) << 16 | HIGH(b))
LDS(increment, "inc_u32 %1, %2", c, a >= b ? 0 : a + 1)
LDS(reverse_subtract, "rsub_rtn_u32 %0, %1, %2", a, b - a)
LDS(mask_and_set, "mskor_b32 %1, %2, %0", c, a & ~b | c)
GLOBAL(load_high_byte, RENAMED("load_ubyte_d16_hi", "load_d16_hi_u8") " %0, %1, off offset:2",
       LOW(KEPT) | a & 0xff0000, a)
GLOBAL(load_low_byte, RENAMED("load_sbyte_d16", "load_d16_i8") " %0, %1, off",
       HIGH(KEPT) << 16 | (u16)(i8)a, a)
GLOBAL(store_high_byte, RENAMED("store_byte_d16_hi", "store_d16_hi_b8") " %1, %2, off",
       c, a & ~255 | HIGH(b) & 255)
GLOBAL(store_high_half, RENAMED("store_short_d16_hi", "store_d16_hi_b16") " %1, %2, off offset:2",
       c, LOW(a) | HIGH(b) << 16)
