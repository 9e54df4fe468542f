// What only some processors have, or what goes wrong only in a wave of 64 lanes. The models follow
// AMD's manuals.
#include "assembly.h"

#define BYTE(x, i) ((x) >> 8 * (i) & 255)
#define CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))
// `%0` starts as `c`.
#define ONTO(name, T, text, model) \
    MODEL(name, T, T, ({ __asm__(text : "+&v"(c) : "v"(a), "v"(b) : "vcc"); c; }), model)

MODEL(far_lane, u32, u32, __builtin_amdgcn_readlane(a, FIRST ? 9 : B(0) % WAVE),
      A(FIRST + (FIRST ? 9 : B(0) % WAVE)))
MODEL(first_of_the_last_lanes, u32, u32, LANE > WAVE - 9 ? __builtin_amdgcn_readfirstlane(a) : 5,
      LANE > WAVE - 9 ? A(FIRST + WAVE - 8) : 5)
MODEL(scatter_far, u32, u32, LANES == WAVE ? __builtin_amdgcn_ds_permute(~tid * 4, a) : 5,
      LANES == WAVE ? A(tid ^ (WAVE - 1)) : 5)
MODEL(clocks_advance, u32, u32, ({
    u64 before = __builtin_readsteadycounter();
    while (__builtin_readsteadycounter() == before) {}
    __builtin_readsteadycounter() > before;
}), 1)

#if GFX != 0x1100
MODEL(cycles_advance, u32, u32, ({
    u64 before = __builtin_readcyclecounter();
    __builtin_amdgcn_s_sleep(1);
    __builtin_readcyclecounter() > before;
}), 1)
#endif
// Denormals are kept. Before gfx12, the two bits about NaNs are set too.
SALU(s_read_mode, u32, "s_getreg_b32 %0, hwreg(HW_REG_MODE, 0, 10)", GFX < 0x1200 ? 0x3f0 : 0xf0, scc)

// Whole numbers, among which there is neither a NaN nor a second zero.
#define NATIVE_EXTREME(name, T, memory, operation, relation)                                        \
    MODEL(native_##operation##_##name##_##T, i32, T, ({                                             \
        SHARED T in_lds[BLOCK];                                                                     \
        __auto_type cell = memory;                                                                  \
        *cell = a;                                                                                  \
        synchronise();                                                                              \
        [[clang::atomic(no_remote_memory, no_fine_grained_memory)]] {                               \
            __scoped_atomic_fetch_##operation(cell, (T)b, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE); \
        }                                                                                           \
        synchronise();                                                                              \
        *cell;                                                                                      \
    }), a relation b ? a : b)
#define NATIVE_EXTREMES(T)                                \
    NATIVE_EXTREME(lds, T, &in_lds[tid], min, <)          \
    NATIVE_EXTREME(lds, T, &in_lds[tid], max, >)          \
    NATIVE_EXTREME(global, T, (T *)&results[tid], min, <) \
    NATIVE_EXTREME(global, T, (T *)&results[tid], max, >)
NATIVE_EXTREMES(f32)
NATIVE_EXTREMES(f64)

// An index that all lanes share selects a register; one that differs makes a loop over the lanes.
typedef u32 u32x32 __attribute__((ext_vector_type(32)));
#define INDEXED(name, from, to)                           \
    CASE(name, u32, u32, ({                               \
        u32x32 all;                                       \
        for (int i = 0; i < 32; i++) all[i] = a * i + b;  \
        all[to % 32] = c;                                 \
        all[from % 32] + 3 * all[(to + 1) % 32] + all[7]; \
    }))
INDEXED(shared_index, B(1), C(2))
INDEXED(own_index, b, c)

// More values than a lane has registers, so that they spill: on CDNA, to accumulation registers.
CASE(spills, u32, u32, ({
    u32 values[150], sum = 0;
    _Pragma("unroll") for (int i = 0; i < 150; i++) values[i] = OPAQUE(a = a * 5 + b);
    _Pragma("unroll") for (int i = 0; i < 150; i++) sum = OPAQUE(sum * c + values[149 - i] + a);
    sum;
}))

#define EXTREMES(T)                                                                        \
    MODEL(minimum_##T, T, T, __builtin_elementwise_minimum(a, b),                          \
          a != a || b != b ? a + b : a < b || a == b && __builtin_signbit((f64)a) ? a : b) \
    MODEL(maximum_##T, T, T, __builtin_elementwise_maximum(a, b),                          \
          a != a || b != b ? a + b : a > b || a == b && !__builtin_signbit((f64)a) ? a : b)
EXTREMES(f16)
EXTREMES(f32)
EXTREMES(f64)

#if GFX <= 0x1030
#define SDWA(result, unused, first, second) \
    " dst_sel:" #result " dst_unused:UNUSED_" #unused " src0_sel:" #first " src1_sel:" #second
ONTO(sdwa_pads, u32, "v_xor_b32_sdwa %0, %1, %2" SDWA(BYTE_2, PAD, BYTE_3, WORD_1),
     (BYTE(a, 3) ^ BYTE(b, 2)) << 16)
ONTO(sdwa_extends, u32, "v_mul_i32_i24_sdwa %0, sext(%1), %2" SDWA(BYTE_1, SEXT, BYTE_1, BYTE_0),
     (i8)((i8)BYTE(a, 1) * BYTE(b, 0)) * 256)
ONTO(sdwa_keeps, u32, "v_max_i32_sdwa %0, sext(%1), sext(%2)" SDWA(WORD_1, PRESERVE, WORD_0, BYTE_2),
     LOW(c) | ((i16)a > (i8)BYTE(b, 2) ? (i16)a : (i8)BYTE(b, 2)) << 16)
ONTO(sdwa_halves, f16x2, "v_add_f16_sdwa %0, -%1, |%2|" SDWA(WORD_0, PRESERVE, WORD_1, WORD_1),
     ((f16x2){__builtin_elementwise_abs(b.y) - a.y, c.y}))
ONTO(sdwa_compares, u32,
     "v_cmp_lt_u32_sdwa " VCC ", %1, %2 src0_sel:BYTE_1 src1_sel:BYTE_3\nv_cndmask_b32 %0, %0, 7, " VCC,
     BYTE(a, 1) < BYTE(b, 3) ? 7 : c)
MODEL(dot_signed_halves, i16x2, i32, __builtin_amdgcn_sdot2(a, b, AS(i32, c), 1),
      CLAMP((i64)a.x * b.x + (i64)a.y * b.y + AS(i32, c), -0x80000000l, 0x7fffffffl))
MODEL(dot_unsigned_halves, u16x2, u32, __builtin_amdgcn_udot2(a, b, AS(u32, c), 0),
      (u32)a.x * b.x + (u32)a.y * b.y + AS(u32, c))
SALU(s_first_zero, u32, "s_ff0_i32_b64 %0, %2", ~a ? __builtin_ctzl(~a) : -1, scc)
// Only gfx9's older 16-bit instructions clear the upper half.
ONTO(upper_half_of_a_conversion, u32, "v_cvt_f16_u16 %0, %1",
     (GFX9 ? 0 : c & ~0xffff) | AS(u16, (f16)(f64)(u16)a))
ONTO(upper_half_of_a_sum, u32, "v_mad_u16 %0, %1, %2, 3", c & ~0xffff | LOW(a * b + 3))
ONTO(chosen_halves, u32, "v_mad_u16 %0, %1, %2, 3 op_sel:[0,1,0,1]", LOW(c) | a * HIGH(b) + 3 << 16)
#endif

#if GFX9
#define DPP(name, control, valid, source)                                              \
    MODEL(dpp_##name, u32, u32, __builtin_amdgcn_update_dpp(b, a, control, 15, 15, 0), \
          valid ? A(source) : b)
DPP(wave_shift_left, 0x130, LANE + 1 < LANES, tid + 1)
DPP(wave_rotate_left, 0x134, (LANE + 1) % 64 < LANES, FIRST + (LANE + 1) % 64)
DPP(wave_shift_right, 0x138, LANE > 0, tid - 1)
DPP(wave_rotate_right, 0x13c, (LANE + 63) % 64 < LANES, FIRST + (LANE + 63) % 64)
DPP(broadcast_15, 0x142, LANE > 15, ROW - 1)
DPP(broadcast_31, 0x143, LANE > 31, FIRST + 31)

ONTO(legacy_clears_upper_half, u32, "v_mad_legacy_u16 %0, %1, %2, 3", LOW(a * b + 3))
// The upper lanes still read the scalar that the lower lanes' outcomes replace.
ONTO(mask_replaces_its_source, u32,
     "s_mov_b32 vcc_lo, 0x12345678\nv_cmp_lt_u32 vcc, vcc_lo, %1\nv_cndmask_b32 %0, %0, %2, vcc",
     0x12345678 < a ? b : c)
MODEL(comparison_writes_both_masks, u32, u32, ({
    u64 saved;
    __asm__("s_mov_b64 %1, exec\nv_cmpx_lt_u32 vcc, %2, %3\nv_not_b32 %0, %0\n"
            "s_mov_b64 exec, %1\nv_cndmask_b32 %0, %2, %0, vcc"
            : "+&v"(c), "=&s"(saved) : "v"(a), "v"(b) : "vcc");
    c;
}), a < b ? ~c : a)
MODEL(write_far_lane, u32, u32, ({ __asm__("v_writelane_b32 %0, 9, 45" : "+v"(a)); a; }),
      LANE == 45 ? 9 : a)

#define UNFUSED(a, b, c) FLUSHED(FLUSHED(FLUSHED(a) * FLUSHED(b)) + FLUSHED(c))
VALU(unfused_f16, f16, f16, "v_mad_f16 %0, %1, %2, %3", UNFUSED(a, b, c))
ONTO(unfused_onto_f16, f16, "v_mac_f16 %0, %1, %2", UNFUSED(a, b, c))
VALU(unfused_addend, f16, f16, "v_madak_f16 %0, %1, %2, 0x4280", UNFUSED(a, b, (f16)3.25))
#if GFX != 0x942
ONTO(unfused_f32, f32, "v_mac_f32 %0, %1, %2", UNFUSED(a, b, c))
VALU(unfused_literal, f32, f32, "v_madmk_f32 %0, %1, 0x40500000, %2", UNFUSED(a, 3.25f, b))
#endif
#endif

#if CDNA
VALU(packed_singles, f32x2, f32x2,
     "v_pk_fma_f32 %0, %1, %2, %3 op_sel:[1,0,0] op_sel_hi:[0,0,1] neg_lo:[0,1,0] neg_hi:[0,0,1]",
     ((f32x2){__builtin_fmaf(a.y, -b.x, c.x), __builtin_fmaf(a.x, b.x, -c.y)}))
ONTO(packed_in_place, f32x2, "v_pk_add_f32 %0, %0, 2.0 op_sel:[1,0] op_sel_hi:[0,0]", c.yx + 2)
VALU(picked_words, u32x2, u32x2, "v_pk_mov_b32 %0, %1, %2 op_sel:[1,0]", ((u32x2){a.y, b.x}))
MODEL(accumulation_registers, u32, u32, ({
    u32 first, second;
    __asm__("v_accvgpr_write_b32 %1, %0\nv_accvgpr_mov_b32 %2, %1\nv_accvgpr_write_b32 %1, 5\n"
            "v_accvgpr_read_b32 %0, %2" : "+v"(a), "=&a"(first), "=&a"(second));
    a + first;
}), a + 5)
MODEL(load_into_accumulation_registers, u64, u64, ({
    u64 loaded;
    __asm__("global_load_dwordx2 %0, %1, off" WAIT : "=a"(loaded) : "v"(&operands[tid][1]));
    loaded;
}), b)
MODEL(share_a_double, u64, u64, __builtin_amdgcn_update_dpp(b, a, 0x153, 15, 15, 0), A(ROW + 3))
MODEL(native_sum_of_doubles, f64, f64, ({
    f64 *cell = (f64 *)&results[tid];
    *cell = a;
    __asm__ volatile("global_atomic_add_f64 %0, %1, off" WAIT : : "v"(cell), "v"(b) : "memory");
    *cell;
}), a + b)
#endif

#if GFX == 0x942
VALU(shift_and_add_wide, u64, u64, "v_mov_b64 %0, %2\nv_lshl_add_u64 %0, %1, 3, %0", a * 8 + b)
#endif

// The addends are whole numbers, whose sums have no NaN to compare.
#define HALVES(x) ((f16x2){(i16)(x) >> 4, (i32)(x) >> 20})
#define BRAIN(x) (AS(u32, (f32)(x)) >> 16)
#define BRAINS(low, high) (BRAIN(low) | BRAIN(high) << 16)
#define NATIVE_SUM(name, Out, mnemonic, old, addend, sum)                                     \
    MODEL(name, u32, Out, ({                                                                  \
        __auto_type cell = (__typeof__(old) *)&results[tid];                                  \
        *cell = old;                                                                          \
        __asm__ volatile(mnemonic " %0, %1, off" WAIT : : "v"(cell), "v"(addend) : "memory"); \
        *cell;                                                                                \
    }), sum)
#if CDNA || GFX >= 0x1200
NATIVE_SUM(native_sum_of_halves, f16x2, "global_atomic_pk_add_f16", HALVES(a), HALVES(b),
           HALVES(a) + HALVES(b))
// gfx90a flushes denormals here whatever the mode.
NATIVE_SUM(native_sum_of_singles, f32, "global_atomic_add_f32", AS(f32, a), AS(f32, b),
           GFX == 0x90a ? FLUSHED(FLUSHED(AS(f32, a)) + FLUSHED(AS(f32, b))) : AS(f32, a) + AS(f32, b))
#endif
#if GFX == 0x942 || GFX >= 0x1200
MODEL(sum_of_halves_in_lds, u32, f16x2, ({
    SHARED f16x2 cells[BLOCK];
    cells[tid] = HALVES(a);
    __builtin_amdgcn_ds_atomic_fadd_v2f16(&cells[tid], HALVES(b));
    cells[tid];
}), HALVES(a) + HALVES(b))
NATIVE_SUM(native_sum_of_brains, u32, "global_atomic_pk_add_bf16", BRAINS((i8)a, BYTE(a, 1) / 2),
           BRAINS((i8)b, BYTE(b, 1) / 2), BRAINS((i8)a + (i8)b, BYTE(a, 1) / 2 + BYTE(b, 1) / 2))
#endif

#if GFX >= 0x1200
LDS(subtract_if_possible, "cond_sub_rtn_u32 %0, %1, %2", a, a >= b ? a - b : a)
LDS(subtract_down_to_zero, "sub_clamp_u32 %1, %2", c, a >= b ? a - b : 0)
SALU(s_add_wide, u64, "s_add_nc_u64 %0, %2, %3", a + b, scc)
SALU(s_product_wide, u64, "s_mul_u64 %0, %2, %3", a * b, scc)
CASE(narrow_scalar_loads, u64, i32, ((const i8 *)operands)[3] + 3 * ((const u8 *)operands)[9] +
     5 * ((const i16 *)operands)[7] + 7 * ((const u16 *)operands)[9])

// `%0` starts as `c`. The upper half of a 16-bit result is left out.
#define SCALAR(name, In, Out, text, model)                                                     \
    MODEL(scalar_##name, In, Out, UNIFORM(({                                                   \
        u32 d = TO_BITS(In, c);                                                                \
        __asm__(text : "+&s"(d) : "s"((u32)TO_BITS(In, a)), "s"((u32)TO_BITS(In, b)) : "scc"); \
        AS(Out, d);                                                                            \
    })), UNIFORM(model))
#define SCALAR_FLOATS(T)                                                                      \
    SCALAR(sum_##T, T, T, "s_mul_" #T " %0, %0, %1\ns_sub_" #T " %0, %0, %2", (T)(c * a) - b) \
    SCALAR(fused_##T, T, T, "s_fmac_" #T " %0, %1, %2", (T)((__float128)a * b + c))           \
    SCALAR(floor_##T, T, T, "s_floor_" #T " %0, %1", __builtin_elementwise_floor(a))          \
    SCALAR(nearest_##T, T, T, "s_rndne_" #T " %0, %1", __builtin_elementwise_rint(a))         \
    SCALAR(larger_##T, T, T, "s_max_num_" #T " %0, %1, %2\ns_add_" #T " %0, 0, %0",           \
           (a != a ? b : b != b || a > b ? a : b) + 0)                                        \
    SCALAR(smaller_##T, T, T, "s_minimum_" #T " %0, %1, %2\ns_add_" #T " %0, 0, %0",          \
           (a != a || a < b ? a : b) + 0)                                                     \
    SCALAR(not_less_##T, T, u32, "s_cmp_nlt_" #T " %1, %2\ns_cselect_b32 %0, 1, 0", !(a < b))
SCALAR_FLOATS(f16)
SCALAR_FLOATS(f32)
SCALAR(literal_factor, f32, f32, "s_fmamk_f32 %0, %1, 0x40500000, %2", __builtin_fmaf(a, 3.25f, b))
SCALAR(literal_addend, f32, f32, "s_fmaak_f32 %0, %1, %2, 0x40500000", __builtin_fmaf(a, b, 3.25f))
SCALAR(to_signed, f32, i32, "s_cvt_i32_f32 %0, %1", (i32)a)
SCALAR(narrow, f32, f16, "s_cvt_f16_f32 %0, %1", (f16)a)
SCALAR(upper_half, f16x2, f32, "s_cvt_hi_f32_f16 %0, %1", (f32)a.y)
SCALAR(with_no_active_lane, f32, f32,
       "s_mov_b32 %0, exec_lo\ns_mov_b32 exec_lo, 0\ns_add_f32 m0, %1, %2\n"
       "s_mov_b32 exec_lo, %0\ns_mov_b32 %0, m0", a + b)
CASE(scalar_root, f32, f32, UNIFORM(__builtin_sqrtf(a)))
CASE(three_scalar_words, u32, u32, ((const u32 *)operands)[0] * ((const u32 *)operands)[1] ^
     ((const u32 *)operands)[2])

// A signalling NaN no longer wins over a number.
VALU(minimum_number, f32, f32, "v_min_num_f32 %0, %1, %2\nv_add_f32 %0, 0, %0",
     (a != a ? b : b != b || a < b ? a : b) + 0)
VALU(maximum_of_minimum, f32, f32, "v_minimummaximum_f32 %0, %1, %2, %3\nv_add_f32 %0, 0, %0",
     a != a || b != b || c != c ? a + b + c : __builtin_fmaxf(__builtin_fminf(a, b), c) + 0)
VALU(maximum_of_three, f32, f32, "v_maximum3_f32 %0, %1, %2, %3\nv_add_f32 %0, 0, %0",
     a != a || b != b || c != c ? a + b + c : __builtin_fmaxf(__builtin_fmaxf(a, b), c) + 0)
#endif
