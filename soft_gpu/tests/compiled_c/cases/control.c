// Divergent control flow, calls, recursion, private arrays and constant tables.
#include "case.h"

static u32 collatz_steps(u32 n, u32 limit) {
    u32 steps = 0;
    for (; n > 1 && steps < limit; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
    return steps;
}
BOTH_UNITS(loop, u32, u32, collatz_steps(a, b & 63))

static u64 nested_loops(u64 a, u64 b, u64 c) {
    for (u32 i = 0; i < (a & 7); i++) {
        if (b >> i & 1) continue;
        for (u32 j = i; j < 9; j++) {
            c = c * 31 + j;
            if ((c & 15) == 3) break;
            if ((c & 63) == 9) return ~c;
        }
    }
    return c;
}
BOTH_UNITS(breaks_and_returns, u64, u64, nested_loops(a, b, c))

static u32 irreducible(u32 a, u32 b, u32 c) {
    u32 fuel = b & 15;
    if (a & 1) goto second;
first:
    c = c * 5 + 1;
second:
    c ^= c >> 3;
    if (fuel-- == 0) return c;
    if (c & 2) goto first;
    goto second;
}
CASE(two_entries, u32, u32, irreducible(a, b, c))

static u32 choose(u32 a, u32 b, u32 c) {
    switch (a % 11) {
        case 0: return b + c;
        case 1: b ^= 0x55; [[fallthrough]];
        case 2: return b * c;
        case 3: return collatz_steps(b, 9);
        case 5: return c >> 3;
        case 6:
        case 9: return ~b;
        default: return 77;
    }
}
BOTH_UNITS(switch_on_value, u32, u32, choose(a, b, c))

static u32 float_loop(f32 a, f32 b) {
    u32 halvings = 0;
    for (; a > b && halvings < 20; halvings++) a *= 0.5f;
    return halvings;
}
CASE(loop_on_floats, f32, u32, float_loop(a, b))

struct Large {
    u64 words[20];
    u8 tag;
};

NOINLINE struct Large spread(u64 seed, u8 tag) {
    struct Large large = {.tag = tag};
    for (int i = 0; i < 20; i++) large.words[i] = seed = seed * 3 + i;
    return large;
}
NOINLINE u64 pick(struct Large large, u32 index) { return large.words[index % 20] + large.tag; }
CASE(struct_by_value, u64, u64, pick(spread(a, b), c))

NOINLINE f64 mixed(i8 a, f32 b, u16 c, f64 d, f16 e) { return a * d + b - c + e; }
CASE(divergent_call, f32, f64, a < b ? mixed(AS(i8, a), b, AS(u16, c), c, a) : 1)

NOINLINE u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
CASE(recursion, u32, u32, fibonacci(a & 7))

NOINLINE u32 is_odd(u32 n, u32 trail);
NOINLINE u32 is_even(u32 n, u32 trail) { return n ? is_odd(n - 1, trail * 3) : trail; }
NOINLINE u32 is_odd(u32 n, u32 trail) { return n ? is_even(n - 1, trail + 7) : ~trail; }
CASE(tail_calls, u32, u32, is_even(a & 7, b))

static u32 (*const volatile functions[])(u32, u32) = {is_even, is_odd, collatz_steps};
CASE(call_through_pointer, u32, u32, functions[a % 3](b & 7, c & 31))

#define PRIVATE_ARRAY(T, length)                                           \
    BOTH_UNITS(array_of_##length##_##T, u64, i64, ({                       \
        T array[length];                                                   \
        for (int i = 0; i < length; i++) array[i] = (T)(i32)(a >> i % 32); \
        array[b % length] = (T)(i32)c;                                     \
        (i64)array[c % length] - (i64)array[(b + 1) % length];             \
    }))
PRIVATE_ARRAY(i8, 37)
PRIVATE_ARRAY(u8, 4)
PRIVATE_ARRAY(i16, 41)
PRIVATE_ARRAY(u16, 41)
PRIVATE_ARRAY(u32, 16)
PRIVATE_ARRAY(u32, 70)
PRIVATE_ARRAY(f32, 8)
PRIVATE_ARRAY(u64, 8)
PRIVATE_ARRAY(u64, 40)

NOINLINE void swap(u32 *x, u32 *y) { u32 held = *x; *x = *y; *y = held; }
CASE(pointers_to_private, u32, u32, ({ swap(&a, c & 1 ? &b : &c); a * 3 + b * 5 + c; }))

static const i8 small_table[] = {-128, -7, 0, 9, 127};
static const u16 middle_table[] = {65535, 1, 32768};
static const u32x4 wide_table[] = {{1, 2, 3, 4}, {~5u, 6, 7, 8}, {9, 10, 11, ~12u}};
BOTH_UNITS(constant_tables, u32, i64, ({
    u32x4 row = wide_table[c % 3];
    (i64)small_table[a % 5] * middle_table[b % 3] + row.x * row.y + row.z * row.w;
}))

// More live values than a wave has scalar registers.
#define TEN(step, n) step(n##0) step(n##1) step(n##2) step(n##3) step(n##4) \
                     step(n##5) step(n##6) step(n##7) step(n##8) step(n##9)
#define SIXTY(step) TEN(step, 1) TEN(step, 2) TEN(step, 3) TEN(step, 4) TEN(step, 5) TEN(step, 6)
#define DECLARE(n) u64 value##n = A(n);
#define MIX(n) value##n += c; c ^= value##n;
CASE(spilled_scalars, u64, u64, UNIFORM(({
    SIXTY(DECLARE)
    for (u32 round = 0; round <= (b & 3); round++) { SIXTY(MIX) }
    c;
})))
