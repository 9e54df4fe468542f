// Runs AMD's maths library, which is known to work on real GPUs, against the host's long double.
// Division and square root must be exact; the others must keep OpenCL's bounds in last places.
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>
#include <random>

// A ROUNDED result is the host's in the same type. An EXACT one needs no rounding, so it is the
// long double's: glibc's own remainder of doubles gives some zeros the wrong sign.
constexpr int ROUNDED = 0, EXACT = -1;

#define FUNCTIONS(F)                                                                         \
    F(x / y, ROUNDED) F(1 / x, ROUNDED) F(sqrt(x), ROUNDED) F(fmod(x, y), EXACT)             \
    F(remainder(x, y), EXACT) F(round(x), EXACT) F(logb(x), EXACT) F(sin(x), 4) F(cos(x), 4) \
    F(tan(x), 5) F(asin(x), 4) F(atan2(x, y), 6) F(exp(x), 3) F(expm1(x), 3) F(log(x), 3)    \
    F(log1p(x), 2) F(pow(x, y), 16) F(cbrt(x), 2) F(hypot(x, y), 4) F(cosh(x), 4)            \
    F(tanh(x), 5) F(asinh(x), 4) F(erf(x), 16) F(erfc(x), 16)

#define COUNT(call, bound) +1
constexpr int CASES = 1 << 14, RESULTS = 0 FUNCTIONS(COUNT);

template <class T> struct Case {
    T x, y, results[RESULTS];
};

template <class T> __global__ void evaluate(Case<T> *cases) {
    Case<T> &mine = cases[blockIdx.x * blockDim.x + threadIdx.x];
    T x = mine.x, y = mine.y, *result = mine.results;
#define STORE(call, bound) *result++ = call;
    FUNCTIONS(STORE)
}

// Exponents from both ends and the middle of the range, with plain, full and random fractions.
template <class T> T choose(std::mt19937_64 &random) {
    using Limits = std::numeric_limits<T>;
    int least = Limits::min_exponent - Limits::digits - 2, most = Limits::max_exponent + 1;
    int near = random() % (Limits::digits + 6);
    int exponents[] = {least + near, most - near % 5, near % 12 - 6, least + int(random() % (most - least))};
    T significands[] = {1, 2 - Limits::epsilon(), T(1 + random() / 0x1p64), T(1 + random() / 0x1p64)};
    T value = std::ldexp(significands[random() % 4], exponents[random() % 4]);
    return random() % 4 ? value : -value;
}

template <class T> bool is_within(T got, T rounded, long double precise, int bound) {
    if (std::isnan(rounded) || std::isnan(got)) return std::isnan(rounded) && std::isnan(got);
    if (bound == EXACT) rounded = precise;
    if (bound <= ROUNDED) return std::memcmp(&got, &rounded, sizeof got) == 0;
    T magnitude = std::fmin(std::fabs(T(precise)), std::numeric_limits<T>::max() / 2 * T(1.5));
    T place = std::nextafter(magnitude, T(INFINITY)) - magnitude;
    return got == T(precise) || std::fabs(got - precise) <= (long double)bound * place;
}

template <class T> int count_failures() {
    Case<T> *cases;
    if (hipHostMalloc(&cases, CASES * sizeof *cases) != hipSuccess) return 1;
    std::mt19937_64 random(1);
    for (int i = 0; i < CASES; i++) cases[i].x = choose<T>(random), cases[i].y = choose<T>(random);
    evaluate<<<CASES / 64, 64>>>(cases);
    if (hipDeviceSynchronize() != hipSuccess) return 1;

    int failures = 0;
    for (int i = 0; i < CASES && failures < 20; i++) {
        T x = cases[i].x, y = cases[i].y, *got = cases[i].results;
        using namespace std;
#define CHECK(call, bound)                                                                      \
    if (!is_within<T>(*got++, call, [x = (long double)x, y = (long double)y] { return call; }(), bound)) \
        failures++, printf(#call " of %a, %a in %zu bytes: got %a, not %a\n", x, y, sizeof x, got[-1], call);
        FUNCTIONS(CHECK)
    }
    return failures;
}

int main() {
    int failures = count_failures<float>() + count_failures<double>();
    puts(failures ? "FAIL" : "PASS");
    return failures != 0;
}
