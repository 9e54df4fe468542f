// Directed rounding against the host's under `fesetround`, and the flushing of denormals.
#include "case.h"

#ifndef __AMDGPU__
#include <fenv.h>
#endif

// The compiler may move anything across a switch of mode, so the switch and the instruction are
// one piece of assembly.
#define UNDER(enter, leave, Out, instruction)                                           \
    ({                                                                                  \
        Out d;                                                                          \
        __asm__(enter "\n" instruction "\n" leave : "=&v"(d) : "v"(a), "v"(b), "v"(c)); \
        d;                                                                              \
    })
#define SET_MODE(at, field) "s_setreg_imm32_b32 hwreg(HW_REG_MODE, " #at ", 4), " #field "\ns_nop 3"
#define ROUNDING_BY_REGISTER(field, ...) UNDER(SET_MODE(0, field), SET_MODE(0, 0), __VA_ARGS__)
#if GFX9
#define ROUNDING ROUNDING_BY_REGISTER
#define DENORMALS(field, ...) UNDER(SET_MODE(4, field), SET_MODE(4, 15), __VA_ARGS__)
#else
#define ROUNDING(field, ...) UNDER("s_round_mode " #field, "s_round_mode 0", __VA_ARGS__)
#define DENORMALS(field, ...) UNDER("s_denorm_mode " #field, "s_denorm_mode 15", __VA_ARGS__)
#endif

#define ON_HOST(direction, Out, expression) \
    ({                                      \
        fesetround(direction);              \
        volatile Out rounded = expression;  \
        fesetround(FE_TONEAREST);           \
        rounded;                            \
    })

// f32 has the low two bits of each field; f16 and f64 share the two above.
#define DIRECTED(name, shift, In, Out, instruction, expression)                        \
    MODEL(name##_up, In, Out, ROUNDING(1 << shift, Out, instruction),                  \
          ON_HOST(FE_UPWARD, Out, expression))                                         \
    MODEL(name##_down, In, Out, ROUNDING(2 << shift, Out, instruction),                \
          ON_HOST(FE_DOWNWARD, Out, expression))                                       \
    MODEL(name##_to_zero, In, Out, ROUNDING_BY_REGISTER(3 << shift, Out, instruction), \
          ON_HOST(FE_TOWARDZERO, Out, expression))

// A clear low bit flushes sources, and a clear high bit the result.
#define FLUSHING(name, shift, T, instruction, expression)                       \
    MODEL(name##_flush_in, T, T, DENORMALS(15 - (1 << shift), T, instruction),  \
          (a = FLUSHED(a), b = FLUSHED(b), c = FLUSHED(c), expression))         \
    MODEL(name##_flush_out, T, T, DENORMALS(15 - (2 << shift), T, instruction), \
          FLUSHED((T)(expression)))                                             \
    MODEL(name##_flush_others, T, T, DENORMALS(3 << shift, T, instruction), expression)

#define IN_ALL_MODES(operation, shift, T, sources, expression)                                 \
    DIRECTED(operation##_##T, shift, T, T, "v_" #operation "_" #T " %0, " sources, expression) \
    FLUSHING(operation##_##T, shift, T, "v_" #operation "_" #T " %0, " sources, expression)

IN_ALL_MODES(add, 0, f32, "%1, %2", a + b)
IN_ALL_MODES(mul, 0, f32, "%1, %2", a * b)
IN_ALL_MODES(fma, 0, f32, "%1, %2, %3", __builtin_fmaf(a, b, c))
IN_ALL_MODES(add, 2, f64, "%1, %2", a + b)
IN_ALL_MODES(mul, 2, f64, "%1, %2", a * b)
IN_ALL_MODES(fma, 2, f64, "%1, %2, %3", __builtin_fma(a, b, c))
// In 113 bits these are exact, so the conversion is their only rounding.
IN_ALL_MODES(add, 2, f16, "%1, %2", (f16)((__float128)a + b))
IN_ALL_MODES(mul, 2, f16, "%1, %2", (f16)((__float128)a * b))
IN_ALL_MODES(fma, 2, f16, "%1, %2, %3", (f16)((__float128)a * b + c))

DIRECTED(i32_to_f32, 0, i32, f32, "v_cvt_f32_i32 %0, %1", (f32)a)
DIRECTED(u32_to_f32, 0, u32, f32, "v_cvt_f32_u32 %0, %1", (f32)(f64)a)
DIRECTED(i16_to_f16, 2, i16, f16, "v_cvt_f16_i16 %0, %1", (f16)(f64)a)
// For both of these, LLVM's own `fptrunc.round` sets the upper field.
DIRECTED(f64_to_f32, 2, f64, f32, "v_cvt_f32_f64 %0, %1", (f32)a)
DIRECTED(f32_to_f16, 2, f32, f16, "v_cvt_f16_f32 %0, %1", (f16)(f64)a)
