// MFMA and RDNA4's WMMA against a product on the host. The layouts are written shape by shape, as
// AMD's matrix instruction calculator states them.
//
// A thread's `a`, `b` and `c` give its elements of A, B and C, which are small whole numbers, so
// that every order of summing them gives the same. Its result is a hash of its elements of D.
#include "case.h"

#define ELEMENT(bits, place) ((i32)((bits) >> 2 * (place) & 7) - 3)
#define BRAIN(x) (AS(u32, (f32)(x)) >> 16)
#define PLAIN(x) (x)
// gfx942's 8-bit floats have a bias of one more than gfx12's.
#define SMALL_FLOAT(x, fraction) ({                                             \
    u32 bits = AS(u32, (f32)(x)), bias = (1 << 6 - fraction) - (GFX >= 0x1200); \
    (x) ? bits >> 24 & 128 | (bits >> 23 - fraction) - (127 - bias << fraction) & 127 : 0; })
#define FP8(x) SMALL_FLOAT(x, 3)
#define BF8(x) SMALL_FLOAT(x, 2)

#define VECTOR_OF(T, count) T __attribute__((ext_vector_type(count)))
#define FILLED(T, count, encode, bits) ({                              \
    VECTOR_OF(T, count) all;                                           \
    for (int e = 0; e < count; e++) all[e] = encode(ELEMENT(bits, e)); \
    all; })
#define PACKED(T, width, encode, bits) ({                                       \
    u64 all = 0;                                                                \
    for (int e = 0; e < WIDTH(T) / width; e++)                                  \
        all |= (u64)(encode(ELEMENT(bits, e)) & (1 << width) - 1) << width * e; \
    AS(T, all); })
#define HASH(count, element) FOLD(u64, 0, count, 0, sum * 31 + (i64)(element))

// `t` is the place of an element of D in the thread's registers, and `lane` the thread's lane.
// `where` gives its `block`, `i` and `j`. `a_lane`, `b_lane` and `place` locate a factor for `k`.
#define PRODUCT(name, count, depth, on_gpu, where, a_lane, b_lane, place)                             \
    MODEL(name, u64, u64, LANES < WAVE ? 0 : ({ __auto_type d = on_gpu; HASH(count, d[t]); }),        \
          LANES < WAVE ? 0 : HASH(count, ({                                                           \
              u32 lane = LANE, block = 0, i, j;                                                       \
              where;                                                                                  \
              i32 total = ELEMENT(c, t);                                                              \
              for (u32 k = 0; k < depth; k++)                                                         \
                  total += ELEMENT(A(FIRST + (a_lane)), place) * ELEMENT(B(FIRST + (b_lane)), place); \
              total;                                                                                  \
          })))

#define SINGLES(count, bits) FILLED(f32, count, PLAIN, bits)
#define WHOLES(count, bits) FILLED(i32, count, PLAIN, bits)

#if CDNA
#define SINGLE(bits) (f32)ELEMENT(bits, 0)
#define DOUBLE(bits) (f64)ELEMENT(bits, 0)
#define HALVES(bits) FILLED(f16, 4, PLAIN, bits)
#define BRAINS(bits) FILLED(i16, 4, BRAIN, bits)
#define BYTES(bits) PACKED(i32, 8, PLAIN, bits)
#define MFMA(name, factor, sums, count, ...) \
    __builtin_amdgcn_mfma_##name(factor(a), factor(b), sums(count, c), __VA_ARGS__)

// One block, of whose k each lane has `run`.
#define SIDE_16(name, factor, sums, run)                            \
    PRODUCT(name, 4, 4 * run, MFMA(name, factor, sums, 4, 0, 0, 0), \
            (i = lane / 16 * 4 + t, j = lane % 16), 16 * (k / run) + i, 16 * (k / run) + j, k % run)
#define SIDE_32(name, factor, sums, run)                              \
    PRODUCT(name, 16, 2 * run, MFMA(name, factor, sums, 16, 0, 0, 0), \
            (i = t / 4 * 8 + lane / 32 * 4 + t % 4, j = lane % 32),   \
            32 * (k / run) + i, 32 * (k / run) + j, k % run)
// Several blocks. `cbsz` and `abid` give groups of them one block of A, and `blgp` moves B.
#define BLOCKS(name, depth, factor, sums)                                                    \
    PRODUCT(two_##name, 32, depth, MFMA(sums##_32x32x##name, factor, sums##s, 32, 0, 0, 0),  \
            (block = t / 16, i = t % 16 / 4 * 8 + lane / 32 * 4 + t % 4, j = lane % 32),     \
            32 * block + i, 32 * block + j, k)                                               \
    PRODUCT(four_##name, 16, depth, MFMA(sums##_16x16x##name, factor, sums##s, 16, 1, 1, 3), \
            (block = t / 4, i = lane / 16 * 4 + t % 4, j = lane % 16),                       \
            16 * (block | 1) + i, (16 * block + j + 16) % 64, k)                             \
    PRODUCT(sixteen_##name, 4, depth, MFMA(sums##_4x4x##name, factor, sums##s, 4, 2, 1, 0),  \
            (block = lane / 4, i = t, j = lane % 4), 4 * (block / 4 * 4 + 1) + i, 4 * block + j, k)
#define f32s SINGLES
#define i32s WHOLES
#define DOUBLES(count, bits) FILLED(f64, count, PLAIN, bits)

SIDE_16(f32_16x16x4f32, SINGLE, SINGLES, 1)
SIDE_32(f32_32x32x2f32, SINGLE, SINGLES, 1)
SIDE_16(f32_16x16x16f16, HALVES, SINGLES, 4)
SIDE_32(f32_32x32x8f16, HALVES, SINGLES, 4)
SIDE_16(f32_16x16x16bf16_1k, BRAINS, SINGLES, 4)
SIDE_32(f32_32x32x8bf16_1k, BRAINS, SINGLES, 4)
BLOCKS(1f32, 1, SINGLE, f32)
BLOCKS(4f16, 4, HALVES, f32)
BLOCKS(4bf16_1k, 4, BRAINS, f32)
BLOCKS(4i8, 4, BYTES, i32)
PRODUCT(f64_16x16x4, 4, 4, MFMA(f64_16x16x4f64, DOUBLE, DOUBLES, 4, 0, 0, 0),
        (i = 4 * t + lane / 16, j = lane % 16), 16 * k + i, 16 * k + j, 0)
PRODUCT(f64_4x4x4, 1, 4,
        ((VECTOR_OF(f64, 1))__builtin_amdgcn_mfma_f64_4x4x4f64(DOUBLE(a), DOUBLE(b), DOUBLE(c), 0, 0, 0)),
        (block = lane / 4 % 4, i = lane / 16, j = lane % 4),
        4 * block + 16 * k + i, 4 * block + 16 * k + j, 0)
#endif

#if GFX == 0x90a
#define TWO_BRAINS(bits) FILLED(i16, 2, BRAIN, bits)
SIDE_16(i32_16x16x16i8, BYTES, WHOLES, 4)
SIDE_32(i32_32x32x8i8, BYTES, WHOLES, 4)
SIDE_16(f32_16x16x8bf16, TWO_BRAINS, SINGLES, 2)
SIDE_32(f32_32x32x4bf16, TWO_BRAINS, SINGLES, 2)
BLOCKS(2bf16, 2, TWO_BRAINS, f32)
#endif

#if GFX == 0x942
#define EIGHT_BYTES(bits) PACKED(i64, 8, PLAIN, bits)
#define FP8S(bits) PACKED(i64, 8, FP8, bits)
#define BF8S(bits) PACKED(i64, 8, BF8, bits)
#define TWO_SINGLES(bits) SINGLES(2, bits)
SIDE_16(i32_16x16x32_i8, EIGHT_BYTES, WHOLES, 8)
SIDE_32(i32_32x32x16_i8, EIGHT_BYTES, WHOLES, 8)
SIDE_16(f32_16x16x32_fp8_fp8, FP8S, SINGLES, 8)
SIDE_32(f32_32x32x16_bf8_bf8, BF8S, SINGLES, 8)
SIDE_16(f32_16x16x8_xf32, TWO_SINGLES, SINGLES, 2)
#endif

#if GFX == 0x1201
#define WMMA(name, ...) __builtin_amdgcn_wmma_##name##_w32_gfx12(__VA_ARGS__)
#define IN_D (i = lane / 16 * 8 + t, j = lane % 16)
#define HALVES(bits) FILLED(f16, 8, PLAIN, bits)
#define BRAINS(bits) FILLED(i16, 8, BRAIN, bits)
#define WORDS(width, encode, bits) PACKED(VECTOR_OF(i32, 2), width, encode, bits)
#define OF_16_BITS(name, on_gpu) \
    PRODUCT(name, 8, 16, on_gpu, IN_D, 16 * (k / 4 % 2) + i, 16 * (k / 4 % 2) + j, k / 8 * 4 + k % 4)
#define OF_FEWER_BITS(name, run, on_gpu) \
    PRODUCT(name, 8, 2 * run, on_gpu, IN_D, 16 * (k / run) + i, 16 * (k / run) + j, k % run)

OF_16_BITS(f32_f16, WMMA(f32_16x16x16_f16, HALVES(a), HALVES(b), SINGLES(8, c)))
OF_16_BITS(f32_bf16, WMMA(f32_16x16x16_bf16, BRAINS(a), BRAINS(b), SINGLES(8, c)))
OF_16_BITS(f16_f16, WMMA(f16_16x16x16_f16, HALVES(a), HALVES(b), HALVES(c)))
OF_16_BITS(negated, WMMA(f32_16x16x16_f16, -HALVES(a), -HALVES(b), SINGLES(8, c)))
OF_16_BITS(bf16_bf16, AS(VECTOR_OF(f32, 8), __builtin_convertvector(
    WMMA(bf16_16x16x16_bf16, BRAINS(a), BRAINS(b), BRAINS(c)), VECTOR_OF(u32, 8)) << 16))
OF_FEWER_BITS(bytes, 8,
    WMMA(i32_16x16x16_iu8, 1, WORDS(8, PLAIN, a), 1, WORDS(8, PLAIN, b), WHOLES(8, c), 0))
OF_FEWER_BITS(nibbles, 8,
    WMMA(i32_16x16x16_iu4, 1, PACKED(i32, 4, PLAIN, a), 1, PACKED(i32, 4, PLAIN, b), WHOLES(8, c), 0))
OF_FEWER_BITS(more_nibbles, 16,
    WMMA(i32_16x16x32_iu4, 1, WORDS(4, PLAIN, a), 1, WORDS(4, PLAIN, b), WHOLES(8, c), 1))
OF_FEWER_BITS(fp8_bf8, 8, WMMA(f32_16x16x16_fp8_bf8, WORDS(8, FP8, a), WORDS(8, BF8, b), SINGLES(8, c)))
OF_FEWER_BITS(bf8_fp8, 8, WMMA(f32_16x16x16_bf8_fp8, WORDS(8, BF8, a), WORDS(8, FP8, b), SINGLES(8, c)))
#endif
