// AMD's maths library, which is known to work on hardware, against the host's in a wider type.
// The bounds are those of OpenCL's full profile, which the library is written to meet.
#include "case.h"

#define IN_WIDTHS(define, ulps, name)  \
    define(ulps, name, f32, f64, name) \
    define(ulps, name, f64, long double, name##l)

#define OF(operand, ulps, name, T, Wide, on_host) \
    T __ocml_##name##_##T(T);                     \
    Wide on_host(Wide);                           \
    WITHIN(ulps, name##_##T, T, T, __ocml_##name##_##T(operand), on_host(operand))
#define UNARY(...) OF(a, __VA_ARGS__)
// The library's own code turns -0 into +0 in these functions, as folding it with clang shows.
#define ZERO_IS_POSITIVE(...) OF(TAMED(a), __VA_ARGS__)

#define BINARY(ulps, name, T, Wide, on_host)                                \
    T __ocml_##name##_##T(T, T);                                            \
    Wide on_host(Wide, Wide);                                               \
    WITHIN(ulps, name##_##T, T, T, __ocml_##name##_##T(TAMED(a), TAMED(b)), \
           on_host(TAMED(a), TAMED(b)))

IN_WIDTHS(UNARY, 4, sin)
IN_WIDTHS(UNARY, 4, cos)
IN_WIDTHS(UNARY, 5, tan)
IN_WIDTHS(UNARY, 4, asin)
IN_WIDTHS(UNARY, 4, acos)
IN_WIDTHS(UNARY, 5, atan)
IN_WIDTHS(UNARY, 4, sinh)
IN_WIDTHS(UNARY, 4, cosh)
IN_WIDTHS(UNARY, 5, tanh)
IN_WIDTHS(UNARY, 4, asinh)
IN_WIDTHS(UNARY, 3, exp)
IN_WIDTHS(UNARY, 3, exp2)
IN_WIDTHS(UNARY, 3, exp10)
IN_WIDTHS(ZERO_IS_POSITIVE, 3, expm1)
IN_WIDTHS(UNARY, 3, log)
IN_WIDTHS(UNARY, 3, log2)
IN_WIDTHS(UNARY, 3, log10)
IN_WIDTHS(ZERO_IS_POSITIVE, 2, log1p)
IN_WIDTHS(UNARY, 2, cbrt)
IN_WIDTHS(UNARY, 16, erf)
IN_WIDTHS(UNARY, 16, erfc)
IN_WIDTHS(BINARY, 16, pow)
IN_WIDTHS(BINARY, 6, atan2)
IN_WIDTHS(BINARY, 4, hypot)
IN_WIDTHS(BINARY, 0, fmod)
IN_WIDTHS(BINARY, 0, remainder)
UNARY(2, sin, f16, f64, sin)
UNARY(2, exp, f16, f64, exp)
UNARY(2, log2, f16, f64, log2)
