// What the benchmark's kernels share: their size, their timing, and the few operations that CUDA and
// HIP spell differently.
#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "common.h"

#if defined(__HIP__)
// The HIP headers that the tests install have no `hip_fp16.h`, which wraps these same types.
using __half = _Float16;
using __half2 = _Float16 __attribute__((ext_vector_type(2)));
__host__ __device__ inline float __half2float(__half x) { return x; }
__host__ __device__ inline __half __float2half(float x) { return __half(x); }
__device__ inline __half2 __float2half2_rn(float x) { return __half(x); }
__device__ inline __half2 __hadd2(__half2 a, __half2 b) { return a + b; }
__device__ inline __half2 __hmul2(__half2 a, __half2 b) { return a * b; }
__device__ inline __half2 __hfma2(__half2 a, __half2 b, __half2 c) { return __builtin_elementwise_fma(a, b, c); }
#else
#include <cuda_fp16.h>
#endif

#define KERNEL extern "C" __global__ void

struct Bench : Verdict {
    // Multiplies the size of every problem.
    int scale;
    Random random;
    std::map<std::string, float> best_milliseconds;

    explicit Bench(int scale) : Verdict("benchmark"), scale(scale) {}

    template <class Launch> void time(const char *kernel, Launch launch) {
        GPU(Event_t) start, end;
        CHECK(GPU(EventCreate)(&start));
        CHECK(GPU(EventCreate)(&end));
        CHECK(GPU(EventRecord)(start));
        launch();
        CHECK(GPU(EventRecord)(end));
        CHECK(GPU(EventSynchronize)(end));
        float milliseconds;
        CHECK(GPU(EventElapsedTime)(&milliseconds, start, end));
        CHECK(GPU(EventDestroy)(start));
        CHECK(GPU(EventDestroy)(end));
        float &best = best_milliseconds.emplace(kernel, milliseconds).first->second;
        best = std::min(best, milliseconds);
    }

    template <class T> std::vector<T> integers(size_t n, uint32_t below = 0) {
        std::vector<T> v(n);
        for (auto &x : v) x = T(below ? random.bits() % below : random.bits());
        return v;
    }

    std::vector<float> floats(size_t n) { return random.floats(n, -1, 1); }
};

#define LAUNCH(kernel, grid, block, ...) bench.time(#kernel, [&] { kernel<<<grid, block>>>(__VA_ARGS__); })

inline unsigned blocks_for(size_t items, unsigned per_block) { return (items + per_block - 1) / per_block; }

template <class T> __device__ inline T lane_up(T v, int delta) {
#if defined(__HIP__)
    return __shfl_up(v, delta, WARP);
#else
    return __shfl_up_sync(0xffffffffu, v, delta);
#endif
}

template <class T> __device__ inline T from_lane(T v, int lane) {
#if defined(__HIP__)
    return __shfl(v, lane, WARP);
#else
    return __shfl_sync(0xffffffffu, v, lane);
#endif
}

__device__ inline unsigned lanes_where(bool truth) {
#if defined(__GFX9__)
    return unsigned(__ballot(truth) >> (__lane_id() & WARP));
#elif defined(__HIP__)
    return unsigned(__ballot(truth));
#else
    return __ballot_sync(0xffffffffu, truth);
#endif
}

// The dot product of four signed bytes, plus `sum`.
__device__ inline int dot4(int a, int b, int sum) {
#if defined(__GFX9__) || defined(__GFX10__)
    return __builtin_amdgcn_sdot4(a, b, sum, false);
#elif defined(__HIP__)
    return __builtin_amdgcn_sudot4(true, a, true, b, sum, false);
#else
    return __dp4a(a, b, sum);
#endif
}

template <class T> __device__ inline T warp_sum(T v) {
#pragma unroll
    for (int m = WARP / 2; m > 0; m /= 2) v += lane_xor(v, m);
    return v;
}
