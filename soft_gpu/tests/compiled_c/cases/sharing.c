// What threads share: LDS, global memory, atomics and each other's lanes. The host has models.
#include "case.h"

#define EXCHANGE(name, T, memory)                                  \
    MODEL(exchange_##name##_##T, T, i64, ({                        \
        memory(T);                                                 \
        cells[tid] = a;                                            \
        synchronise();                                             \
        i64 seen = (i64)cells[(u8)b % BLOCK] * 3 + cells[tid ^ 1]; \
        synchronise();                                             \
        seen;                                                      \
    }), (i64)A((u8)b % BLOCK) * 3 + A(tid ^ 1))

#define IN_LDS(T) SHARED T cells[BLOCK]
#define IN_GLOBAL(T) T *cells = (T *)results
// Which of the two it is, the compiler cannot tell.
#define IN_FLAT(T) \
    SHARED T in_lds[BLOCK]; T *cells = OPAQUE(operands[0][0] & 1 ? (T *)in_lds : (T *)results)

#define ORDER __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE

// Each thread has a cell, and gives its old and new contents.
#define ALONE(name, T, memory, update, new) \
    MODEL(name##_alone, T, T, ({            \
        memory(T);                          \
        __auto_type cell = &cells[tid];     \
        *cell = a;                          \
        synchronise();                      \
        T old = update;                     \
        synchronise();                      \
        T seen = *cell;                     \
        synchronise();                      \
        seen + seen + old;                  \
    }), ({ T seen = new; seen + seen + a; }))

// The threads whose `c` is odd update one cell, in any order.
#define TOGETHER(name, T, memory, update, new) \
    MODEL(name##_together, T, T, ({            \
        memory(T);                             \
        __auto_type cell = &cells[1];          \
        if (tid == 0) *cell = a;               \
        synchronise();                         \
        if (c & 1) update;                     \
        synchronise();                         \
        T seen = *cell;                        \
        synchronise();                         \
        seen;                                  \
    }), FOLD(T, 0, BLOCK, A(0), ({ T a = sum, b = B(t); C(t) & 1 ? new : a; })))

#define UPDATE(operation) __scoped_atomic_fetch_##operation(cell, b, ORDER)
#define FETCH(operation, name, T, memory, new)                         \
    ALONE(operation##_##name##_##T, T, memory, UPDATE(operation), new) \
    TOGETHER(operation##_##name##_##T, T, memory, UPDATE(operation), new)

#define ATOMICS(name, memory, U, I, bits)                                                \
    FETCH(add, name, U, memory, a + b)                                                   \
    FETCH(sub, name, U, memory, a - b)                                                   \
    FETCH(and, name, U, memory, a & b)                                                   \
    FETCH(or, name, U, memory, a | b)                                                    \
    FETCH(xor, name, U, memory, a ^ b)                                                   \
    FETCH(min, name, U, memory, (a < b ? a : b))                                         \
    FETCH(max, name, U, memory, (a > b ? a : b))                                         \
    FETCH(min, name, I, memory, (a < b ? a : b))                                         \
    FETCH(max, name, I, memory, (a > b ? a : b))                                         \
    ALONE(swap_##name##_##U, U, memory, __scoped_atomic_exchange_n(cell, b, ORDER), b)   \
    ALONE(compare_swap_##name##_##U, U, memory, __sync_val_compare_and_swap(cell, b, c), \
          a == b ? c : a)                                                                \
    ALONE(increment_##name##_##U, U, memory,                                             \
          __builtin_amdgcn_atomic_inc##bits((void *)cell, b, __ATOMIC_RELAXED, "agent"), \
          a >= b ? 0 : a + 1)                                                            \
    ALONE(decrement_##name##_##U, U, memory,                                             \
          __builtin_amdgcn_atomic_dec##bits((void *)cell, b, __ATOMIC_RELAXED, "agent"), \
          a == 0 || a > b ? b : a - 1)

#define IN(name, memory)                                                                \
    EXCHANGE(name, i8, memory) EXCHANGE(name, u8, memory) EXCHANGE(name, i16, memory)   \
    EXCHANGE(name, u16, memory) EXCHANGE(name, u32, memory) EXCHANGE(name, u64, memory) \
    ATOMICS(name, memory, u32, i32, 32)                                                 \
    ATOMICS(name, memory, u64, i64, 64)                                                 \
    FETCH(add, name, u8, memory, a + b)                                                 \
    ALONE(add_##name##_f32, f32, memory, UPDATE(add), a + b)                            \
    ALONE(add_##name##_f64, f64, memory, UPDATE(add), a + b)

IN(lds, IN_LDS)
IN(global, IN_GLOBAL)
IN(flat, IN_FLAT)

// Neighbouring and strided accesses become the wide and the paired LDS instructions.
#define SPREAD(T, stride, width)                                                    \
    MODEL(spread_##T##_##stride##_##width, T, T, ({                                 \
        SHARED T cells[(BLOCK + stride) * width] __attribute__((aligned(16)));      \
        u32 step = stride == 1 ? width : 1, other = b % BLOCK;                      \
        for (u32 i = 0; i < width; i++) cells[tid * step + i * stride] = a + i * c; \
        synchronise();                                                              \
        FOLD(T, 0, width, 0, sum * 7 + cells[other * step + t * stride]);           \
    }), FOLD(T, 0, width, 0, sum * 7 + A(b % BLOCK) + t * C(b % BLOCK)))
SPREAD(u32, 1, 3)
SPREAD(u32, 1, 4)
SPREAD(u32, 81, 2)
SPREAD(u32, 320, 2)
SPREAD(u64, 1, 3)
SPREAD(u64, 320, 2)

#define BALLOT(condition) FOLD(u64, FIRST, LANES, 0, sum | (u64)(condition) << t % WAVE)
#if GFX9
#define VOTE __builtin_amdgcn_ballot_w64
#else
#define VOTE __builtin_amdgcn_ballot_w32
#endif

MODEL(lane_id, u32, u32, __builtin_amdgcn_mbcnt_hi(c, __builtin_amdgcn_mbcnt_lo(a, b)),
      __builtin_popcountl(((u64)c << 32 | a) & ((1ul << LANE) - 1)) + b)
MODEL(ballot, u32, u64, VOTE(a < b), BALLOT(A(t) < B(t)))
MODEL(ballot_in_branch, u32, u64, c & 1 ? VOTE(a < b) : 5,
      c & 1 ? BALLOT(C(t) & 1 && A(t) < B(t)) : 5)
MODEL(first_lane, u32, u32, __builtin_amdgcn_readfirstlane(a), A(FIRST))
MODEL(first_lane_in_branch, u32, u32, c & 1 ? __builtin_amdgcn_readfirstlane(a) : 5,
      c & 1 ? A(FIRST + __builtin_ctzl(BALLOT(C(t) & 1))) : 5)
MODEL(read_lane, u32, u32, __builtin_amdgcn_readlane(a, B(0) % 16), A(FIRST + B(0) % 16))
// A lane that is not active gives 0.
MODEL(gather, u32, u32, __builtin_amdgcn_ds_bpermute(b * 4, a),
      b % WAVE < LANES ? A(FIRST + b % WAVE) : 0)
MODEL(gather_in_branch, u32, u32, c & 1 ? __builtin_amdgcn_ds_bpermute(b % 16 * 4, a) : 5,
      c & 1 ? (C(FIRST + b % 16) & 1 ? A(FIRST + b % 16) : 0) : 5)
MODEL(scatter, u32, u32, __builtin_amdgcn_ds_permute((tid ^ 5) * 4, a), A(tid ^ 5))
MODEL(swizzle_masks, u32, u32, __builtin_amdgcn_ds_swizzle(a, 6 << 10 | 1 << 5 | 0x1b),
      A((tid & ~4 | 1) ^ 6))
MODEL(swizzle_quads, u32, u32, __builtin_amdgcn_ds_swizzle(a, 0x801b), A(tid ^ 3))

#if !GFX9
#define SELECTED(t) (((u64)C(0) << 32 | B(0)) >> (t) % 16 * 4 & 15)
MODEL(permute_in_row, u32, u32, __builtin_amdgcn_permlane16(c, a, B(0), C(0), 0, 0),
      A(ROW + SELECTED(tid)))
MODEL(permute_across_rows, u32, u32, __builtin_amdgcn_permlanex16(c, a, B(0), C(0), 0, 1),
      LANES == 32 ? A((ROW ^ 16) + SELECTED(tid)) : 0)
#endif

#define DPP(name, control, valid, source)                                                         \
    MODEL(dpp_##name, u32, u32, __builtin_amdgcn_update_dpp(b, a, control, 15, 15, 0),            \
          valid ? A(source) : b)                                                                  \
    MODEL(dpp_##name##_add, u32, u32, __builtin_amdgcn_update_dpp(0u, a, control, 15, 15, 1) + c, \
          (valid ? A(source) : 0) + c)
DPP(quads, 0xb1, 1, tid ^ 1)
DPP(shift_left, 0x103, tid % 16 < 13, tid + 3)
DPP(shift_right, 0x112, tid % 16 >= 2, tid - 2)
DPP(rotate, 0x125, 1, ROW + (tid - 5) % 16)
DPP(mirror, 0x140, 1, tid ^ 15)
DPP(half_mirror, 0x141, 1, tid ^ 7)
MODEL(dpp_masks, u32, u32, __builtin_amdgcn_update_dpp(b, a, 0xb1, 9, 5, 0),
      9 >> LANE / 16 & 1 && LANE / 4 % 2 == 0 ? A(tid ^ 1) : b)
#if GFX != 0x906
DPP(share, 0x159, 1, ROW + 9)
#endif
#if !GFX9
DPP(xor, 0x166, 1, tid ^ 6)
MODEL(dpp_eight, u32, u32, __builtin_amdgcn_mov_dpp8(a, 001234567), A(tid ^ 7))
#endif
