// Integer arithmetic, division, bit operations and comparisons, from 8 to 64 bits.
#include "case.h"

#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define AMOUNT(T, n) ((n) & (WIDTH(T) - 1))
// Neither 0 nor -1.
#define DIVISOR(T, n) ((T)((n) + 1) == 0 || (n) == 0 ? (T)3 : (n))
#define UNLESS_OVERFLOW(operation) \
    ({ Operand result; __builtin_##operation##_overflow(a, b, &result) ? c : result; })
#define JOINED(high, low) ((unsigned __int128)(high) << 64 | (low))
#define COMPARISONS(x, y) \
    ((x < y) | (x <= y) << 1 | (x == y) << 2 | (x != y) << 3 | (x >= y) << 4 | (x > y) << 5)

#define EITHER_SIGN(T, Wide)                                             \
    BOTH_UNITS(mul_high_##T, T, T, (Wide)a * b >> WIDTH(T))              \
    BOTH_UNITS(shift_right_##T, T, T, a >> AMOUNT(T, b))                 \
    BOTH_UNITS(div_##T, T, T, OPAQUE(+a) / DIVISOR(T, b))                \
    CASE(rem_##T, T, T, OPAQUE(+a) % DIVISOR(T, b))                      \
    CASE(div_constant_##T, T, T, a / 7 + b % 10)                         \
    BOTH_UNITS(compare_##T, T, u32, COMPARISONS(a, b))                   \
    BOTH_UNITS(compare_constant_##T, T, u32, COMPARISONS(a, (T)127))     \
    BOTH_UNITS(min_max_##T, T, T, MIN(a, b) ^ MAX(b, c))                 \
    CASE(min3_max3_##T, T, T, MIN(MIN(a, b), c) - MAX(MAX(a, b), c))     \
    CASE(clamp_##T, T, T, MIN(MAX(a, (T)5), (T)100) + MAX(MIN(a, b), c)) \
    CASE(median_##T, T, T, MAX(MIN(a, b), MIN(MAX(a, b), c)))            \
    BOTH_UNITS(difference_##T, T, T, a > b ? a - b : b - a)              \
    BOTH_UNITS(widen_##T, T, i64, (i64)(T)(a + b) + c)                   \
    BOTH_UNITS(add_overflow_##T, T, T, UNLESS_OVERFLOW(add))             \
    BOTH_UNITS(sub_overflow_##T, T, T, UNLESS_OVERFLOW(sub))             \
    CASE(add_saturating_##T, T, T, __builtin_elementwise_add_sat(a, b))  \
    CASE(sub_saturating_##T, T, T, __builtin_elementwise_sub_sat(a, b))

#define OF_WIDTH(n, Wide, UnsignedWide)                                                     \
    EITHER_SIGN(i##n, Wide)                                                                 \
    EITHER_SIGN(u##n, UnsignedWide)                                                         \
    BOTH_UNITS(add_sub_##n, u##n, u##n, a + b - c)                                          \
    BOTH_UNITS(mul_add_##n, u##n, u##n, a * b + c)                                          \
    BOTH_UNITS(shift_left_##n, u##n, u##n, (a << AMOUNT(u##n, b)) + c)                      \
    BOTH_UNITS(logic_##n, u##n, u##n, (a & ~b) + (b | ~c) + ~(a ^ c) + ~(a & c) + ~(a | b)) \
    BOTH_UNITS(merge_bits_##n, u##n, u##n, (a & b) | (~a & c))                              \
    BOTH_UNITS(abs_##n, i##n, i##n, __builtin_elementwise_abs(a))                           \
    BOTH_UNITS(count_ones_##n, u##n, u32, __builtin_popcountg(a) + b)                       \
    BOTH_UNITS(leading_zeros_##n, u##n, u32, __builtin_clzg(a, n))                          \
    BOTH_UNITS(trailing_zeros_##n, u##n, u32, __builtin_ctzg(a, n))                         \
    BOTH_UNITS(reverse_##n, u##n, u##n, __builtin_bitreverse##n(a))                         \
    BOTH_UNITS(rotate_##n, u##n, u##n, __builtin_rotateleft##n(a, b))                       \
    BOTH_UNITS(field_##n, u##n, u##n, (a >> 3 & 15) + ((i##n)(b << 2) >> 4))                \
    BOTH_UNITS(one_bit_##n, u##n, u##n, a >> AMOUNT(u##n, b) & 1 ? c | 4 : c & ~2)

OF_WIDTH(8, i32, u32)
OF_WIDTH(16, i32, u32)
OF_WIDTH(32, i64, u64)
OF_WIDTH(64, __int128, unsigned __int128)

CASE(div_narrow, u8, u32, a / (b | 1) + (i8)a % (i8)(c | 1) * 256)
CASE(div_22_bits, u32, u32, (a & 0x3fffff) / (b & 0xfff | 1))
BOTH_UNITS(swap_bytes, u64, u64, __builtin_bswap64(a) + __builtin_bswap32(b) + __builtin_bswap16(c))
BOTH_UNITS(mul_24, u32, u64, (u64)(a & 0xffffff) * (b & 0xffffff))
BOTH_UNITS(mul_24_signed, i32, i64, (i64)(a << 8 >> 8) * (b << 8 >> 8))
CASE(mad_24, u32, u32, (a & 0xffffff) * (b & 0xffffff) + c)
CASE(mad_24_signed, i32, i32, (a << 8 >> 8) * (b << 8 >> 8) + c)
BOTH_UNITS(mad_wide, u64, u64, (u64)(u32)a * (u32)b + c)
BOTH_UNITS(mad_wide_signed, i64, i64, (i64)(i32)a * (i32)b + c)
BOTH_UNITS(mul_overflow, i64, i64, UNLESS_OVERFLOW(mul))
BOTH_UNITS(add_128, u64, u64, (JOINED(a, b) + JOINED(b, c)) >> 48)
BOTH_UNITS(sub_128, u64, u64, (JOINED(a, b) - JOINED(b, c)) >> 48)
BOTH_UNITS(funnel, u32, u32, ((u64)a << 32 | b) >> (c & 31))
BOTH_UNITS(mask, u32, u32, ((1u << (a & 31)) - 1) << (b & 31))
BOTH_UNITS(variable_field, u32, u32, a >> (b & 31) & ((1u << (c & 31)) - 1))
BOTH_UNITS(pack_halves, u32, u64, (u64)(a & 0xffff | b << 16) << 32 | (a >> 16 | c & 0xffff0000))
CASE(three_operands, u32, u64, (u64)((a ^ b ^ c) + (a & b | c)) << 32 | ((a ^ b) + c) * (a | b | c))
CASE(shift_and_combine, u32, u64, (u64)(a + b << 3) << 32 | (a << 5 | c) ^ (b << 2) + c)
BOTH_UNITS(large_constants, u64, u64,
           (a + 0x123456789abcdef0) * -17 ^ b & 0xffffffff80000000 ^ (c | 0x80000000))

#define PACKED(T)                                                               \
    BOTH_UNITS(arithmetic_##T, T, T, a * b + c - a)                             \
    CASE(shifts_##T, T, T, (a << (b & 7)) ^ (c >> (b & 7)))                     \
    CASE(min_max_##T, T, T, MIN(a, b) ^ MAX(b, c))                              \
    CASE(saturating_##T, T, T,                                                  \
         __builtin_elementwise_sub_sat(__builtin_elementwise_add_sat(a, b), c)) \
    CASE(constants_##T, T, T, a * 3 + 100 - (b + -2))                           \
    CASE(select_##T, T, T, (T)(a < b) & c)

PACKED(i16x2)
PACKED(u16x2)
PACKED(i16x4)
PACKED(i8x4)
PACKED(u8x4)
CASE(swizzle_halves, u16x2, u16x2, a.yx + b.xx * c.yy + (u16x2){1, 0})
BOTH_UNITS(swizzle_bytes, u8x4, u8x4, __builtin_shufflevector(a, b, 6, 0, 3, 5))
