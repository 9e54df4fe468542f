// IEEE arithmetic, comparisons and conversions in the three widths, scalar and packed.
#include "case.h"

#define ABS __builtin_elementwise_abs
#define FMA __builtin_elementwise_fma
#define MIN(x, y) __builtin_elementwise_min(TAMED(x), TAMED(y))
#define MAX(x, y) __builtin_elementwise_max(TAMED(x), TAMED(y))

#define RELATIONS(x, y)                                                       \
    ((x < y) | (x <= y) << 1 | (x == y) << 2 | (x >= y) << 3 | (x > y) << 4 | \
     __builtin_islessgreater(x, y) << 5 | __builtin_isunordered(x, y) << 6)
#define NEGATED_RELATIONS(x, y)                                                 \
    (!(x < y) + 3 * !(x <= y) + 9 * (x != y) + 27 * !(x >= y) + 81 * !(x > y) + \
     243 * !__builtin_islessgreater(x, y) + 729 * !__builtin_isunordered(x, y))
#define CLASS(x, bit) __builtin_isfpclass(x, 1 << bit) << bit

// The build makes conversions to integers saturate, so that all of them are defined.
#define TO_AND_FROM(T, I)     \
    CASE(T##_to_##I, T, I, a) \
    CASE(I##_to_##T, I, T, a)

#define OF_TYPE(T)                                                                          \
    BOTH_UNITS(add_##T, T, T, a + b)                                                        \
    BOTH_UNITS(sub_##T, T, T, a - b)                                                        \
    BOTH_UNITS(mul_##T, T, T, a * b)                                                        \
    BOTH_UNITS(div_##T, T, T, a / b)                                                        \
    CASE(reciprocal_##T, T, T, 1 / a)                                                       \
    CASE(sqrt_##T, T, T, __builtin_elementwise_sqrt(a))                                     \
    CASE(modifiers_##T, T, T, -ABS(a) * b - ABS(c))                                         \
    CASE(inline_constants_##T, T, T, (a * (T)0.5 + 4) * (b - 1) * (T)0.15915494309189532)   \
    CASE(literals_##T, T, T, a * (T)3.25 + (T)0.1)                                          \
    CASE(copysign_##T, T, T, __builtin_elementwise_copysign(a, b))                          \
    CASE(floor_##T, T, T, __builtin_elementwise_floor(a))                                   \
    CASE(ceil_##T, T, T, __builtin_elementwise_ceil(a))                                     \
    CASE(trunc_##T, T, T, __builtin_elementwise_trunc(a))                                   \
    CASE(rint_##T, T, T, __builtin_elementwise_rint(a))                                     \
    CASE(round_##T, T, T, __builtin_elementwise_round(a))                                   \
    CASE(min_##T, T, T, MIN(a, b))                                                          \
    CASE(max_##T, T, T, MAX(a, b))                                                          \
    CASE(min3_##T, T, T, MIN(MIN(a, b), c))                                                 \
    CASE(max3_##T, T, T, MAX(MAX(a, b), c))                                                 \
    CASE(min_of_max_##T, T, T, MIN(MAX(a, b), c))                                           \
    CASE(max_of_min_##T, T, T, MAX(MIN(a, b), c))                                           \
    CASE(saturate_##T, T, T, MIN(MAX(a * b, (T)0), (T)1))                                   \
    CASE(clamp_##T, T, T, MIN(MAX(a + b, (T)2), (T)4))                                      \
    BOTH_UNITS(relations_##T, T, u32, RELATIONS(a, b))                                      \
    CASE(negated_relations_##T, T, u32, NEGATED_RELATIONS(a, b))                            \
    BOTH_UNITS(select_##T, T, T, a < b ? -c : ABS(a))                                       \
    CASE(classify_##T, T, u32, CLASS(a, 0) | CLASS(a, 1) | CLASS(a, 2) | CLASS(a, 3) |      \
         CLASS(a, 4) | CLASS(a, 5) | CLASS(a, 6) | CLASS(a, 7) | CLASS(a, 8) | CLASS(a, 9)) \
    TO_AND_FROM(T, i8) TO_AND_FROM(T, u8) TO_AND_FROM(T, i16) TO_AND_FROM(T, u16)           \
    TO_AND_FROM(T, i32) TO_AND_FROM(T, u32) TO_AND_FROM(T, i64) TO_AND_FROM(T, u64)

OF_TYPE(f16)
OF_TYPE(f32)
OF_TYPE(f64)
TO_AND_FROM(f16, f32)
TO_AND_FROM(f16, f64)
TO_AND_FROM(f32, f64)
CASE(bytes_to_f32, u32, f32, (f32)(a >> 8 & 255) + (f32)(b >> 16 & 255) * (f32)(c >> 24))

#define FUSED(T)                                           \
    CASE(fma_##T, T, T, FMA(a, b, c))                      \
    CASE(fma_residue_##T, T, T, FMA(a, b, -(a * b)))       \
    CASE(fma_literal_factor_##T, T, T, FMA(a, (T)3.25, c)) \
    CASE(fma_literal_addend_##T, T, T, FMA(a, b, (T)3.25))
FUSED(f32)
FUSED(f64)

// The host's own half-precision `fma` rounds twice. In 113 bits the result is exact.
#define EXACT_FMA(x, y, z) (f16)((__float128)(x) * (y) + (z))
MODEL(fma_f16, f16, f16, FMA(a, b, c), EXACT_FMA(a, b, c))
MODEL(fma_f16x2, f16x2, f16x2, FMA(a, -b.yx, c),
      ((f16x2){EXACT_FMA(a.x, -b.y, c.x), EXACT_FMA(a.y, -b.x, c.y)}))
CASE(fma_mixed, f16x2, f32, FMA((f32)a.x, -(f32)b.y, ABS((f32)c.y)))

CASE(ldexp_f32, f32, f32, __builtin_ldexpf(a, (i16)AS(u32, b) >> 6))
CASE(ldexp_f64, f64, f64, __builtin_ldexp(a, (i16)AS(u64, b) >> 3))
#define FREXP(function) ({ int exponent; __auto_type fraction = function(a, &exponent); \
                           __builtin_isfinite(a) ? fraction + 4 * exponent : fraction; })
CASE(frexp_f32, f32, f32, FREXP(__builtin_frexpf))
CASE(frexp_f64, f64, f64, FREXP(__builtin_frexp))

#define PACKED(T)                                                   \
    BOTH_UNITS(arithmetic_##T, T, T, a * b - c)                     \
    CASE(swizzled_##T, T, T, a.yx * -b.xx + c.yy)                   \
    CASE(constants_##T, T, T, (a * 2 + (T){1, 0}) * (T){0.5, 3.25}) \
    CASE(div_##T, T, T, a / b)                                      \
    CASE(min_max_##T, T, T, MIN(MAX(a, b), c))
PACKED(f16x2)
PACKED(f32x2)
CASE(narrow_pair, f32x2, f16x2, __builtin_convertvector(a, f16x2))
CASE(widen_pair, f16x2, f32x2, __builtin_convertvector(a, f32x2))
