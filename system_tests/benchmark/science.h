// Kernels of numerical computing.
#pragma once
#include "harness.h"

// Accelerations under softened gravity, with the bodies staged through shared memory.
KERNEL nbody(int n, const float4 *bodies, float4 *accelerations) {
    __shared__ float4 tile[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 own = bodies[i];
    float ax = 0, ay = 0, az = 0;
    for (int first = 0; first < n; first += 128) {
        tile[threadIdx.x] = bodies[first + threadIdx.x];
        __syncthreads();
#pragma unroll 8
        for (int j = 0; j < 128; j++) {
            float4 other = tile[j];
            float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
            float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.25f);
            float pull = other.w * inverse * inverse * inverse;
            ax += dx * pull, ay += dy * pull, az += dz * pull;
        }
        __syncthreads();
    }
    accelerations[i] = make_float4(ax, ay, az, 0);
}

inline void run_nbody(Bench &bench) {
    const int sources = 256, n = sources * bench.scale;
    auto bodies = bench.floats(4 * n);
    Buffer<float> dbodies(bodies), dout(4 * n);
    LAUNCH(nbody, n / 128, 128, sources, (const float4 *)dbodies.ptr, (float4 *)dout.ptr);
    auto out = dout.read();
    for (int i = 0; i < n; i++) {
        double want[3] = {};
        for (int j = 0; j < sources; j++) {
            double d[3], square = 0.25;
            for (int k = 0; k < 3; k++) d[k] = double(bodies[4 * j + k]) - bodies[4 * i + k], square += d[k] * d[k];
            for (int k = 0; k < 3; k++) want[k] += d[k] * bodies[4 * j + 3] / (square * std::sqrt(square));
        }
        for (int k = 0; k < 3; k++) bench.close("nbody", i, out[4 * i + k], want[k], 2e-4);
    }
}

// A sparse matrix in compressed rows times a vector, one row to a thread.
KERNEL spmv(int rows, const int *starts, const int *columns, const float *values, const float *x, float *y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int i = starts[row]; i < starts[row + 1]; i++) sum += values[i] * x[columns[i]];
    y[row] = sum;
}

inline void run_spmv(Bench &bench) {
    const int rows = 2000 * bench.scale;
    std::vector<int> starts{0};
    for (int length : bench.integers<int>(rows, 24)) starts.push_back(starts.back() + length);
    auto columns = bench.integers<int>(starts.back(), rows);
    auto values = bench.floats(starts.back()), x = bench.floats(rows);
    Buffer<int> dstarts(starts), dcolumns(columns);
    Buffer<float> dvalues(values), dx(x), dy(rows);
    LAUNCH(spmv, blocks_for(rows, 128), 128, rows, dstarts.ptr, dcolumns.ptr, dvalues.ptr, dx.ptr, dy.ptr);
    auto y = dy.read();
    for (int row = 0; row < rows; row++) {
        double want = 0;
        for (int i = starts[row]; i < starts[row + 1]; i++) want += double(values[i]) * x[columns[i]];
        bench.close("spmv", row, y[row], want, 1e-5);
    }
}

__host__ __device__ inline void orbit(double *state, int steps, double dt) {
    double x = state[0], y = state[1], vx = state[2], vy = state[3];
    for (int step = 0; step < steps; step++) {
        double square = x * x + y * y, pull = -dt / (square * sqrt(square));
        vx += pull * x, vy += pull * y;
        x += dt * vx, y += dt * vy;
    }
    state[0] = x, state[1] = y, state[2] = vx, state[3] = vy;
}

// Planets round a sun, in f64.
KERNEL orbits(int n, int steps, double dt, double *states) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) orbit(states + 4 * i, steps, dt);
}

inline void run_orbits(Bench &bench) {
    const int n = 500 * bench.scale, steps = 21;
    std::vector<double> states(4 * n);
    for (auto &value : states) value = bench.random.uniform(0.5, 1.5);
    Buffer<double> dstates(states);
    LAUNCH(orbits, blocks_for(n, 128), 128, n, steps, 0.01, dstates.ptr);
    auto got = dstates.read();
    for (int i = 0; i < n; i++) orbit(&states[4 * i], steps, 0.01);
    for (int i = 0; i < 4 * n; i++) bench.close("orbits", i, got[i], states[i], 1e-13);
}

template <class T> __host__ __device__ inline T call_price(T spot, T strike, T years) {
    const T rate = 0.03f, volatility = 0.25f;
    T spread = volatility * std::sqrt(years);
    T d = (std::log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
    auto normal = [](T z) { return (1 + std::erf(z * T(0.70710678118654752))) / 2; };
    return spot * normal(d) - strike * std::exp(-rate * years) * normal(d - spread);
}

// Option prices, through each vendor's own maths library.
KERNEL black_scholes(size_t n, const float *spots, const float *strikes, const float *years, float *prices) {
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < n; i += size_t(gridDim.x) * blockDim.x)
        prices[i] = call_price(spots[i], strikes[i], years[i]);
}

inline void run_black_scholes(Bench &bench) {
    const size_t n = 5000 * bench.scale;
    auto spots = bench.random.floats(n, 20, 40), strikes = bench.random.floats(n, 20, 40);
    auto years = bench.random.floats(n, 0.25, 5);
    Buffer<float> dspots(spots), dstrikes(strikes), dyears(years), dprices(n);
    LAUNCH(black_scholes, 5 * bench.scale, 256, n, dspots.ptr, dstrikes.ptr, dyears.ptr, dprices.ptr);
    auto prices = dprices.read();
    for (size_t i = 0; i < n; i++)
        bench.close("black_scholes", i, prices[i], call_price<double>(spots[i], strikes[i], years[i]), 5e-5);
}

// Adds each value to the bin that it names, with floating-point atomics in global memory.
KERNEL scatter_add(int n, const int *bins, const float *values, float *sums) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&sums[bins[i]], values[i]);
}

inline void run_scatter_add(Bench &bench) {
    const int n = 8000 * bench.scale, count = 500;
    auto bins = bench.integers<int>(n, count);
    auto values = bench.integers<float>(n, 64);  // sums of these are exact in any order
    Buffer<int> dbins(bins);
    Buffer<float> dvalues(values), dsums(count);
    LAUNCH(scatter_add, blocks_for(n, 256), 256, n, dbins.ptr, dvalues.ptr, dsums.ptr);
    auto sums = dsums.read();
    std::vector<double> want(count);
    for (int i = 0; i < n; i++) want[bins[i]] += values[i];
    for (int bin = 0; bin < count; bin++) bench.close("scatter_add", bin, sums[bin], want[bin], 0);
}
