// One source, compiled twice. For the GPU a case is a kernel. For the host it is a `struct Case`,
// whose function gives the result that each thread must have.
//
// In a case's expression `a`, `b` and `c` are the thread's operands, `tid` is its index in its
// block, and `A(t)`, `B(t)` and `C(t)` are the operands of thread `t` of that block.
//
// The test defines `GFX`, as 0x90a for gfx90a, and `CHOSEN`, which has a bit for each of every 64
// cases. A case whose bit is clear is left empty, and costs the compiler next to nothing.
#pragma once

#define GFX9 (GFX < 0x1000)
#define CDNA (GFX == 0x90a || GFX == 0x942)
#define WAVE (GFX9 ? 64 : 32)
#define IS_CHOSEN(number) (CHOSEN >> (number) % 64 & 1)
#define WITHIN(...) NUMBERED(__COUNTER__, __VA_ARGS__)

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long i64;
typedef unsigned long u64;
typedef _Float16 f16;
typedef float f32;
typedef double f64;

#define VECTOR(element, lanes) \
    typedef element element##x##lanes __attribute__((ext_vector_type(lanes)))
VECTOR(i8, 4);
VECTOR(u8, 4);
VECTOR(i16, 2);
VECTOR(u16, 2);
VECTOR(i16, 4);
VECTOR(u32, 2);
VECTOR(u32, 4);
VECTOR(f16, 2);
VECTOR(f32, 2);

// The last wave has only 16 threads.
#define BLOCK 80
#define WIDTH(T) (8 * (int)sizeof(T))
#define NOINLINE static __attribute__((noinline))

// The low bytes of `value`, as a T.
#define AS(T, value) (((union { __typeof__(value) from; T to; }){.from = (value)}).to)
#define TO_BITS(T, value) \
    ({ T typed = (value); u64 bits = 0; __builtin_memcpy(&bits, &typed, sizeof typed); bits; })

// C leaves open what functions do with a signalling NaN, and which zero `fmin` prefers.
#define TAMED(x) ((x) + 0)

#define FLUSHED(x) ({ __auto_type kept = (x); __builtin_issubnormal(kept) ? kept * 0 : kept; })

#define A(t) AS(Operand, operands[t][0])
#define B(t) AS(Operand, operands[t][1])
#define C(t) AS(Operand, operands[t][2])

#define EVALUATE(In, Out, expression)                           \
    ({                                                          \
        typedef In Operand;                                     \
        [[maybe_unused]] In a = A(tid), b = B(tid), c = C(tid); \
        TO_BITS(Out, expression);                               \
    })

#ifdef __AMDGPU__

#define SHARED static __attribute__((address_space(3), loader_uninitialized))

static inline void synchronise(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// Hides what is known about a value. LLVM 22 divides wrongly when it knows operands to be small.
#define OPAQUE(value) ({ __auto_type held = (value); __asm__("" : "+v"(held)); held; })

// `results` is the block's part of the output, which a case may use as global memory meanwhile.
#define NUMBERED(number, ulps, name, In, Out, on_gpu, on_host)                              \
    __attribute__((amdgpu_kernel, visibility("protected"))) void name(                      \
        const u64(*restrict all_operands)[3], u64 *all_results) {                           \
        u32 tid = __builtin_amdgcn_workitem_id_x();                                         \
        const u64(*operands)[3] = all_operands + __builtin_amdgcn_workgroup_id_x() * BLOCK; \
        u64 *results = all_results + __builtin_amdgcn_workgroup_id_x() * BLOCK;             \
        if (IS_CHOSEN(number)) results[tid] = EVALUATE(In, Out, on_gpu);                    \
    }

#else

#define OPAQUE(value) (value)

struct Type {
    u32 lane_bits, lanes, is_float;
};

struct Case {
    u64 (*expected)(const u64 (*operands)[3], u32 tid);
    struct Type operand, result;
    u32 ulps;
    bool is_chosen;
};

#define LANE_OF(T)                                                                         \
    _Generic((T){}, i8x4: (i8)0, u8x4: (u8)0, i16x2: (i16)0, u16x2: (u16)0, i16x4: (i16)0, \
             u32x2: 0u, f16x2: (f16)0, f32x2: 0.0f, default: (T){})
#define TYPE(T)                                         \
    {WIDTH(LANE_OF(T)), sizeof(T) / sizeof(LANE_OF(T)), \
     _Generic(LANE_OF(T), f16: 1, f32: 1, f64: 1, default: 0)}

#define NUMBERED(number, ulps, name, In, Out, on_gpu, on_host)     \
    static u64 name##_on_host(const u64(*operands)[3], u32 tid) {  \
        return IS_CHOSEN(number) ? EVALUATE(In, Out, on_host) : 0; \
    }                                                              \
    const struct Case name = {name##_on_host, TYPE(In), TYPE(Out), ulps, IS_CHOSEN(number)};

#endif

// The host has a model of what only the GPU can say.
#define MODEL(name, In, Out, on_gpu, on_host) WITHIN(0, name, In, Out, on_gpu, on_host)
// Both compile the same expression.
#define CASE(name, In, Out, ...) MODEL(name, In, Out, (__VA_ARGS__), (__VA_ARGS__))

// The same case again, on operands that all threads share, which the scalar unit computes.
#define UNIFORM(...) ({ [[maybe_unused]] Operand a = A(7), b = B(7), c = C(7); __VA_ARGS__; })
#define BOTH_UNITS(name, In, Out, ...) \
    CASE(name, In, Out, __VA_ARGS__)   \
    CASE(name##_uniform, In, Out, UNIFORM(__VA_ARGS__))

// Folds `step` over `count` threads from `first` on, as `t`, into `sum`.
#define FOLD(T, first, count, initial, step) \
    ({ T sum = (initial); for (u32 t = (first); t < (first) + (count); t++) sum = (step); sum; })

// The thread's lane, the first thread of its wave and of its row, and the lanes that its wave has.
#define LANE (tid % WAVE)
#define FIRST (tid - LANE)
#define ROW (tid - tid % 16)
#define LANES (BLOCK - FIRST < WAVE ? BLOCK - FIRST : WAVE)
