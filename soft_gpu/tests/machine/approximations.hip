// Says how the reciprocal unit rounds, and checks that division is exact all the same.
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>

struct Case {
    float x, approximate, exact;
};

__global__ void reciprocals(Case *cases) {
    Case &mine = cases[threadIdx.x];
    mine.approximate = __builtin_amdgcn_rcpf(mine.x);
    mine.exact = 1 / mine.x;
}

int main() {
    constexpr int CASES = 128;
    Case *cases;
    if (hipHostMalloc(&cases, CASES * sizeof *cases) != hipSuccess) return 1;
    // Division by a significand of all ones needs a reciprocal that is not rounded down.
    for (int i = 0; i < CASES; i++) cases[i].x = std::ldexp(0x1.fffffep0f, i - CASES / 2);
    reciprocals<<<1, CASES>>>(cases);
    if (hipDeviceSynchronize() != hipSuccess) return 1;

    int nearest = 0, other = 0, exact = 0;
    for (int i = 0; i < CASES; i++) {
        float expected = 1 / cases[i].x;  // It lies above the true value.
        nearest += cases[i].approximate == expected;
        other += cases[i].approximate == std::nextafter(expected, 0.0f);
        exact += cases[i].exact == expected;
    }
    if (nearest) puts(other ? "either neighbour" : "only the nearest");
    bool passed = nearest + other == CASES && exact == CASES;
    puts(passed ? "PASS" : "FAIL");
    return !passed;
}
