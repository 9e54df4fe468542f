// Cases that are written in assembly, and the spellings that differ between processors.
#pragma once
#include "case.h"

#if GFX9
#define VCC "vcc"
#else
#define VCC "vcc_lo"
#endif

#if GFX < 0x1100
#define RENAMED(before_gfx11, since) before_gfx11
#else
#define RENAMED(before_gfx11, since) since
#endif

#if GFX9
#define WAIT "\ns_waitcnt 0"
#elif GFX < 0x1200
#define WAIT "\ns_waitcnt 0\ns_waitcnt_vscnt null, 0"
#else
#define WAIT "\ns_wait_loadcnt_dscnt 0\ns_wait_storecnt 0\ns_wait_kmcnt 0"
#endif

#define VALU(name, In, Out, text, model)                           \
    MODEL(name, In, Out, ({                                        \
        Out d;                                                     \
        __asm__(text : "=&v"(d) : "v"(a), "v"(b), "v"(c) : "vcc"); \
        d;                                                         \
    }), model)

// The result is `d`, which starts as `c`, plus a large multiple of SCC, which starts as `c`'s
// lowest bit. `%2` and `%3` are `a` and `b`; `%4` and `%5` are their low words.
#define SALU(name, T, text, model, scc_model)                                               \
    MODEL(name, u64, u64, UNIFORM(({                                                        \
        T d = c;                                                                            \
        u32 scc = c;                                                                        \
        __asm__("s_bitcmp1_b32 %1, 0\n" text "\ns_cselect_b32 %1, 1, 0"                     \
                : "+&s"(d), "+&s"(scc) : "s"(a), "s"(b), "s"((u32)a), "s"((u32)b) : "scc"); \
        d + scc * 0x12345678901ul;                                                          \
    })), UNIFORM(({                                                                         \
        u32 x = a, y = b, scc = c & 1;                                                      \
        T d = model;                                                                        \
        d + (scc_model) * 0x12345678901ul;                                                  \
    })))

#define LOW(x) ((x) & 0xffff)
#define HIGH(x) ((x) >> 16)

// `%0` starts as `c`, and `%1` is the address of a word that holds `a`. `%2` is `b`.
#define ACCESS(name, cell, text, ...)                                  \
    MODEL(name, u32, u32x2, ({                                         \
        __auto_type address = cell;                                    \
        *address = a;                                                  \
        synchronise();                                                 \
        __asm__ volatile(text WAIT                                     \
                         : "+v"(c) : "v"(address), "v"(b) : "memory"); \
        (u32x2){c, *address};                                          \
    }), ((u32x2){__VA_ARGS__}))
#define LDS(name, text, ...) \
    ACCESS(lds_##name, ({ SHARED u32 cells[BLOCK]; &cells[tid]; }), "ds_" text, __VA_ARGS__)
#define GLOBAL(name, text, ...) \
    ACCESS(global_##name, (u32 *)&results[tid], "global_" text, __VA_ARGS__)
