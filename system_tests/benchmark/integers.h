// Kernels that count, order and hash integers.
#pragma once
#include "harness.h"

// The inclusive prefix sums of each block's 256 values.
KERNEL scan(int n, const int *in, int *out) {
    __shared__ int totals[WARP];
    int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    auto scan_warp = [lane](int v) {
        for (int d = 1; d < WARP; d *= 2) {
            int below = lane_up(v, d);
            if (lane >= d) v += below;
        }
        return v;
    };
    int sum = scan_warp(i < n ? in[i] : 0);
    if (lane == WARP - 1) totals[warp] = sum;
    __syncthreads();
    if (warp == 0) totals[lane] = scan_warp(lane < blockDim.x / WARP ? totals[lane] : 0);
    __syncthreads();
    if (i < n) out[i] = sum + (warp > 0 ? totals[warp - 1] : 0);
}

inline void run_scan(Bench &bench) {
    const int n = 9000 * bench.scale;
    auto in = bench.integers<int>(n, 1000);
    Buffer<int> din(in), dout(n);
    LAUNCH(scan, blocks_for(n, 256), 256, n, din.ptr, dout.ptr);
    auto out = dout.read();
    for (int i = 0, sum = 0; i < n; i++) bench.equal("scan", i, out[i], sum = in[i] + (i % 256 ? sum : 0));
}

KERNEL histogram(size_t n, const unsigned char *bytes, unsigned *counts) {
    __shared__ unsigned own[256];
    for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) own[bin] = 0;
    __syncthreads();
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&own[bytes[i]], 1u);
    __syncthreads();
    for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&counts[bin], own[bin]);
}

inline void run_histogram(Bench &bench) {
    auto bytes = bench.integers<unsigned char>(30000 * bench.scale);
    Buffer<unsigned char> dbytes(bytes);
    Buffer<unsigned> dcounts(256);
    LAUNCH(histogram, 8 * bench.scale, 128, bytes.size(), dbytes.ptr, dcounts.ptr);
    auto counts = dcounts.read();
    std::vector<unsigned> want(256);
    for (auto byte : bytes) want[byte]++;
    for (int bin = 0; bin < 256; bin++) bench.equal("histogram", bin, counts[bin], want[bin]);
}

// Sorts each block's keys in shared memory.
KERNEL bitonic_sort(unsigned *keys) {
    __shared__ unsigned s[256];
    unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    s[t] = keys[i];
    __syncthreads();
    for (unsigned size = 2; size <= blockDim.x; size *= 2)
        for (unsigned stride = size / 2; stride > 0; stride /= 2) {
            unsigned partner = t ^ stride;
            if (partner > t) {
                unsigned a = s[t], b = s[partner];
                if ((a > b) == ((t & size) == 0)) s[t] = b, s[partner] = a;
            }
            __syncthreads();
        }
    keys[i] = s[t];
}

inline void run_bitonic_sort(Bench &bench) {
    auto keys = bench.integers<unsigned>(256 * 6 * bench.scale);
    Buffer<unsigned> dkeys(keys);
    LAUNCH(bitonic_sort, 6 * bench.scale, 256, dkeys.ptr);
    auto got = dkeys.read();
    for (auto run = keys.begin(); run != keys.end(); run += 256) std::sort(run, run + 256);
    for (size_t i = 0; i < keys.size(); i++) bench.equal("bitonic_sort", i, got[i], keys[i]);
}

__host__ __device__ inline uint64_t mixed(const uint32_t *words, int count, uint64_t seed) {
    uint32_t h = uint32_t(seed);
    for (int i = 0; i < count; i++) {
        uint32_t k = words[i] * 0x9e3779b1u;
        h ^= (k << 15 | k >> 17) * 0x85ebca77u;
        h = (h << 13 | h >> 19) * 5 + (h >> (k & 31));
    }
    uint64_t wide = (seed ^ h) * 0xd6e8feb86659fd93ull;
    wide = (wide ^ wide >> 32) * 0xd6e8feb86659fd93ull;
    return wide ^ wide >> 29;
}

KERNEL hash_rows(int rows, int words_per_row, uint64_t seed, const uint32_t *words, uint64_t *hashes) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) hashes[row] = mixed(words + size_t(row) * words_per_row, words_per_row, seed);
}

inline void run_hash_rows(Bench &bench) {
    const int rows = 3000 * bench.scale, length = 14;
    const uint64_t seed = 0x1234567887654321;
    auto words = bench.integers<uint32_t>(rows * length);
    Buffer<uint32_t> dwords(words);
    Buffer<uint64_t> dhashes(rows);
    LAUNCH(hash_rows, blocks_for(rows, 128), 128, rows, length, seed, dwords.ptr, dhashes.ptr);
    auto hashes = dhashes.read();
    for (int i = 0; i < rows; i++) bench.equal("hash_rows", i, hashes[i], mixed(&words[i * length], length, seed));
}

KERNEL lower_bounds(int n, const int *__restrict__ sorted, int queries, const int *__restrict__ keys, int *found) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= queries) return;
    int key = keys[i], low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key) low = middle + 1;
        else high = middle;
    }
    found[i] = low;
}

inline void run_lower_bounds(Bench &bench) {
    const int n = 5000, queries = 3000 * bench.scale;
    auto sorted = bench.integers<int>(n), keys = bench.integers<int>(queries);
    std::sort(sorted.begin(), sorted.end());
    Buffer<int> dsorted(sorted), dkeys(keys), dfound(queries);
    LAUNCH(lower_bounds, blocks_for(queries, 256), 256, n, dsorted.ptr, queries, dkeys.ptr, dfound.ptr);
    auto found = dfound.read();
    for (int i = 0; i < queries; i++)
        bench.equal("lower_bounds", i, found[i], std::lower_bound(sorted.begin(), sorted.end(), keys[i]) - sorted.begin());
}

// Keeps the positive values, with one atomic addition for each warp.
KERNEL compact(int n, const int *in, int *out, int *count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % WARP;
    int value = i < n ? in[i] : 0, start = 0;
    unsigned keepers = lanes_where(value > 0);
    if (lane == 0) start = atomicAdd(count, __popc(keepers));
    start = from_lane(start, 0);
    if (value > 0) out[start + __popc(keepers & ((1u << lane) - 1))] = value;
}

inline void run_compact(Bench &bench) {
    const int n = 9000 * bench.scale;
    auto in = bench.integers<int>(n);
    Buffer<int> din(in), dout(n), dcount(1);
    LAUNCH(compact, blocks_for(n, 256), 256, n, din.ptr, dout.ptr, dcount.ptr);
    auto out = dout.read();
    in.erase(std::remove_if(in.begin(), in.end(), [](int value) { return value <= 0; }), in.end());
    bench.equal("compact's count", 0, dcount.read()[0], in.size());
    std::sort(in.begin(), in.end());
    std::sort(out.begin(), out.begin() + in.size());
    for (size_t i = 0; i < in.size(); i++) bench.equal("compact", i, out[i], in[i]);
}
