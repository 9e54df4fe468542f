// Instructions that plain C does not reach, against models of what AMD documents for them.
#include "case.h"

#define BYTE(x, i) ((x) >> 8 * (i) & 255)
#define EACH_BYTE(term) ({ i64 sum = 0; for (int i = 0; i < 4; i++) sum += (term); sum; })
#define CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))

static inline u32 permuted_byte(u64 bytes, u32 selector) {
    if (selector < 8) return BYTE(bytes, selector);
    if (selector < 12) return bytes >> (selector - 8) * 16 + 15 & 1 ? 255 : 0;
    return selector == 12 ? 0 : 255;
}
MODEL(permute_bytes, u32, u32, __builtin_amdgcn_perm(a, b, c & 0x0f0f0f1f),
      EACH_BYTE(permuted_byte((u64)a << 32 | b, BYTE(c & 0x0f0f0f1f, i)) << 8 * i))
MODEL(align_bytes, u32, u32, __builtin_amdgcn_alignbyte(a, b, c), ((u64)a << 32 | b) >> c % 4 * 8)
MODEL(unsigned_field, u32, u32, __builtin_amdgcn_ubfe(a, b, c), a >> b % 32 & ((1u << c % 32) - 1))
MODEL(signed_field, u32, i32, __builtin_amdgcn_sbfe(a, b, c),
      c % 32 ? (i32)a >> b % 32 << (32 - c % 32) >> (32 - c % 32) : 0)
MODEL(sum_of_differences, u32, u32, __builtin_amdgcn_sad_u8(a, b, c),
      c + EACH_BYTE(__builtin_abs((i32)BYTE(a, i) - (i32)BYTE(b, i))))
MODEL(average_bytes, u32, u32, __builtin_amdgcn_lerp(a, b, c),
      EACH_BYTE((BYTE(a, i) + BYTE(b, i) + (BYTE(c, i) & 1)) / 2 << 8 * i))
MODEL(dot_unsigned, u32, u32, __builtin_amdgcn_udot4(a, b, c, 0),
      c + EACH_BYTE(BYTE(a, i) * BYTE(b, i)))
#if GFX < 0x1100
MODEL(dot_signed, i32, i32, __builtin_amdgcn_sdot4(a, b, c, 0),
      c + EACH_BYTE((i8)BYTE(a, i) * (i8)BYTE(b, i)))
#else
MODEL(dot_signed, i32, i32, __builtin_amdgcn_sudot4(1, a, 1, b, c, 0),
      c + EACH_BYTE((i8)BYTE(a, i) * (i8)BYTE(b, i)))
MODEL(dot_mixed_saturating, i32, i32, __builtin_amdgcn_sudot4(1, a, 0, b, c, 1),
      CLAMP(c + EACH_BYTE((i8)BYTE(a, i) * BYTE(b, i)), -0x80000000l, 0x7fffffffl))
#endif
#define NIBBLE(x, i) ((i32)((x) >> 4 * (i) & 15))
#define SIGNED_NIBBLE(x, i) ((NIBBLE(x, i) ^ 8) - 8)
#define EACH_NIBBLE(term) ({ i64 sum = 0; for (int i = 0; i < 8; i++) sum += (term); sum; })
MODEL(dot_nibbles, u32, u32, __builtin_amdgcn_udot8(a, b, c, 0),
      c + EACH_NIBBLE(NIBBLE(a, i) * NIBBLE(b, i)))
#if GFX < 0x1100
MODEL(dot_signed_nibbles, i32, i32, __builtin_amdgcn_sdot8(a, b, c, 0),
      c + EACH_NIBBLE(SIGNED_NIBBLE(a, i) * SIGNED_NIBBLE(b, i)))
#else
MODEL(dot_signed_nibbles, i32, i32, __builtin_amdgcn_sudot8(1, a, 1, b, c, 0),
      c + EACH_NIBBLE(SIGNED_NIBBLE(a, i) * SIGNED_NIBBLE(b, i)))
MODEL(dot_mixed_nibbles_saturating, i32, i32, __builtin_amdgcn_sudot8(0, a, 1, b, c, 1),
      CLAMP(c + EACH_NIBBLE(NIBBLE(a, i) * SIGNED_NIBBLE(b, i)), -0x80000000l, 0x7fffffffl))
#endif
MODEL(pack_signed, i32, i16x2, __builtin_amdgcn_cvt_pk_i16(a, b),
      ((i16x2){CLAMP(a, -32768, 32767), CLAMP(b, -32768, 32767)}))
MODEL(pack_unsigned, u32, u16x2, __builtin_amdgcn_cvt_pk_u16(a, b),
      ((u16x2){CLAMP(a, 0, 65535), CLAMP(b, 0, 65535)}))

static inline f16 toward_zero(f32 x) {
    f16 nearest = x;
    bool rounded_away = __builtin_fabsf(nearest) > __builtin_fabsf(x);
    return AS(f16, (u16)(AS(u16, nearest) - rounded_away));
}
MODEL(pack_toward_zero, f32, f16x2, AS(f16x2, __builtin_amdgcn_cvt_pkrtz(a, b)),
      ((f16x2){toward_zero(a), toward_zero(b)}))
MODEL(fraction_f32, f32, f32, __builtin_amdgcn_fractf(a),
      __builtin_isfinite(a) ? __builtin_fminf(a - __builtin_floorf(a), 0x1.fffffep-1f) : a - a)
MODEL(fraction_f64, f64, f64, __builtin_amdgcn_fract(a),
      __builtin_isfinite(a) ? __builtin_fmin(a - __builtin_floor(a), 0x1.fffffffffffffp-1) : a - a)

// The approximate units are good to one ULP, and flush denormals on the way in and out.
#define APPROXIMATE(builtin, function)                                 \
    WITHIN(1, unit_##builtin, f32, f32, __builtin_amdgcn_##builtin(a), \
           FLUSHED((f32)(function((f64)FLUSHED(a)))))
APPROXIMATE(rcpf, 1 /)
APPROXIMATE(rsqf, 1 / __builtin_sqrt)
APPROXIMATE(sqrtf, __builtin_sqrt)
APPROXIMATE(exp2f, __builtin_exp2)
APPROXIMATE(logf, __builtin_log2)

// These count in turns. Away from their zeroes the relative error is small too.
#define TURNS(T, x) ((T)((x) & 127) / 1024 + (T)0.0625 + (T)((x) >> 8 & 1) / 2)
#define TAU 6.283185307179586
WITHIN(1, unit_sinf, u32, f32, __builtin_amdgcn_sinf(TURNS(f32, a)),
       __builtin_sin(TAU * TURNS(f32, a)))
WITHIN(1, unit_cosf, u32, f32, __builtin_amdgcn_cosf(TURNS(f32, a)),
       __builtin_cos(TAU * TURNS(f32, a)))
WITHIN(1, unit_sinh, u32, f16, __builtin_amdgcn_sinh(TURNS(f16, a)),
       __builtin_sin(TAU * TURNS(f16, a)))
WITHIN(1, unit_cosh, u32, f16, __builtin_amdgcn_cosh(TURNS(f16, a)),
       __builtin_cos(TAU * TURNS(f16, a)))
WITHIN(1, unit_rsqh, f16, f16, __builtin_amdgcn_rsqh(a), 1 / __builtin_sqrt(a))
WITHIN(1, unit_exp2h, f16, f16, __builtin_elementwise_exp2(a), __builtin_exp2(a))
WITHIN(1 << 29, unit_rcp, f64, f64, __builtin_amdgcn_rcp(a), 1 / a)
WITHIN(1 << 29, unit_rsq, f64, f64, __builtin_amdgcn_rsq(a), 1 / __builtin_sqrt(a))
WITHIN(1 << 29, unit_sqrt, f64, f64, __builtin_amdgcn_sqrt(a), __builtin_sqrt(a))

// With small whole numbers, the order of a dot product's roundings does not matter.
#define WHOLE(x) ((f16x2){(i8)(x), (i8)((x) >> 8)})
MODEL(dot_halves, u32, f32, __builtin_amdgcn_fdot2(WHOLE(a), WHOLE(b), (i16)c | 1, 0),
      (i8)a * (i8)b + (i8)(a >> 8) * (i8)(b >> 8) + ((i16)c | 1))
#if GFX >= 0x1100
#define BRAIN(x) (AS(u32, (f32)(i8)(x)) >> 16)
#define BRAINS(x) ((i16x2){BRAIN(x), BRAIN((x) >> 8)})
MODEL(dot_brains, u32, f32, __builtin_amdgcn_fdot2_f32_bf16(BRAINS(a), BRAINS(b), (i16)c | 1, 0),
      (i8)a * (i8)b + (i8)(a >> 8) * (i8)(b >> 8) + ((i16)c | 1))
#endif
MODEL(ldexp_f16, f16, f16, __builtin_ldexpf16(a, (i8)AS(u16, b) >> 2),
      __builtin_ldexp(a, (i8)AS(u16, b) >> 2))
