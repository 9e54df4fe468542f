// Kernels of neural-network inference.
#pragma once
#include "harness.h"

// 32 weights of four bits each, less 8, and 32 activations of a byte each.
struct Weights { __half scale; uint16_t nibbles[8]; };
struct Activations { float scale; int bytes[8]; };

// A quantised matrix times a quantised vector, one row to a warp.
KERNEL __launch_bounds__(128)
quantised_matvec(int blocks_per_row, const Weights *__restrict__ matrix, const Activations *__restrict__ x, float *y) {
    int row = blockIdx.x * blockDim.y + threadIdx.y, half = threadIdx.x % 2;
    float sum = 0;
    for (int b = threadIdx.x / 2; b < blocks_per_row; b += WARP / 2) {
        const Weights &w = matrix[row * blocks_per_row + b];
        int dot = 0, total = 0;
#pragma unroll
        for (int i = 2 * half; i < 2 * half + 2; i++) {
            int packed = w.nibbles[2 * i] | w.nibbles[2 * i + 1] << 16, low = x[b].bytes[i], high = x[b].bytes[i + 4];
            dot = dot4(packed >> 4 & 0x0f0f0f0f, high, dot4(packed & 0x0f0f0f0f, low, dot));
            total = dot4(0x01010101, high, dot4(0x01010101, low, total));
        }
        sum += __half2float(w.scale) * x[b].scale * (dot - 8 * total);
    }
    sum = warp_sum(sum);
    if (threadIdx.x == 0) y[row] = sum;
}

inline void run_quantised_matvec(Bench &bench) {
    const int rows = 64 * bench.scale, blocks = 128;
    std::vector<Weights> matrix(rows * blocks);
    std::vector<Activations> x(blocks);
    for (auto &w : matrix) {
        w.scale = __float2half((1 + bench.random.bits() % 4) / 4.0f);  // sums stay exact
        for (auto &four : w.nibbles) four = uint16_t(bench.random.bits());
    }
    for (auto &a : x) {
        a.scale = 0.5f;
        for (auto &four : a.bytes) four = int(bench.random.bits());
    }
    Buffer<Weights> dmatrix(matrix);
    Buffer<Activations> dx(x);
    Buffer<float> dy(rows);
    LAUNCH(quantised_matvec, rows / 4, dim3(WARP, 4), blocks, dmatrix.ptr, dx.ptr, dy.ptr);
    auto y = dy.read();
    for (int row = 0; row < rows; row++) {
        double want = 0;
        for (int i = 0; i < 32 * blocks; i++) {
            const Weights &w = matrix[row * blocks + i / 32];
            int weight = (((const uint8_t *)w.nibbles)[i % 16] >> (i % 32 / 16 * 4) & 15) - 8;
            want += 0.5 * __half2float(w.scale) * weight * ((const int8_t *)x[i / 32].bytes)[i % 32];
        }
        bench.close("quantised_matvec", row, y[row], want, 0);
    }
}

// Scales each run of 32 values to bytes.
KERNEL quantise(const float *__restrict__ x, signed char *__restrict__ bytes, __half *__restrict__ scales) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = x[i], top = fabsf(value);
#pragma unroll
    for (int m = WARP / 2; m > 0; m /= 2) top = fmaxf(top, lane_xor(top, m));
    float step = top / 127;
    bytes[i] = top == 0 ? 0 : (signed char)roundf(value / step);
    if (i % WARP == 0) scales[i / WARP] = __float2half(step);
}

inline void run_quantise(Bench &bench) {
    const int n = 8192 * bench.scale;
    auto x = bench.floats(n);
    Buffer<float> dx(x);
    Buffer<signed char> dbytes(n);
    Buffer<__half> dscales(n / WARP);
    LAUNCH(quantise, n / 256, 256, dx.ptr, dbytes.ptr, dscales.ptr);
    auto bytes = dbytes.read();
    auto scales = dscales.read();
    for (int i = 0; i < n; i++) {
        float top = 0;
        for (int j = 0; j < WARP; j++) top = std::max(top, std::fabs(x[i / WARP * WARP + j]));
        bench.equal("quantise", i, bytes[i], std::lround(x[i] / (top / 127)));
        bench.close("quantise's scale", i, __half2float(scales[i / WARP]), __half2float(__float2half(top / 127)), 0);
    }
}

inline std::vector<__half> halves(const std::vector<float> &floats) {
    std::vector<__half> result;
    for (float value : floats) result.push_back(__float2half(value));
    return result;
}

// y = (a * x + bias) * x + y on pairs of halves, with a bias for each column.
KERNEL half2_gate(int pairs, unsigned columns, float a, const __half2 *x, const __half2 *bias, __half2 *y) {
    __half2 factor = __float2half2_rn(a);
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < pairs; i += gridDim.x * blockDim.x)
        y[i] = __hadd2(__hmul2(__hfma2(factor, x[i], bias[i % columns]), x[i]), y[i]);
}

inline void run_half2_gate(Bench &bench) {
    const int n = 24000 * bench.scale, columns = 120;
    auto x = halves(bench.floats(n)), bias = halves(bench.floats(columns)), y = halves(bench.floats(n));
    Buffer<__half> dx(x), dbias(bias), dy(y);
    LAUNCH(half2_gate, 6 * bench.scale, 256, n / 2, columns / 2, 0.75f, (__half2 *)dx.ptr, (__half2 *)dbias.ptr,
           (__half2 *)dy.ptr);
    auto got = dy.read();
    for (int i = 0; i < n; i++) {
        double value = __half2float(x[i]), want = (0.75 * value + __half2float(bias[i % columns])) * value + __half2float(y[i]);
        bench.close("half2_gate", i, __half2float(got[i]), want, 2e-3);
    }
}

// Divides each row of halves by its root mean square, then applies a gain and SiLU.
KERNEL rms_silu(int cols, const __half *__restrict__ x, const float *__restrict__ gain, __half *__restrict__ y) {
    size_t first = size_t(blockIdx.x) * cols;
    float squares = 0;
    for (int i = threadIdx.x; i < cols; i += blockDim.x) {
        float value = __half2float(x[first + i]);
        squares += value * value;
    }
    float scale = rsqrtf(block_reduce(squares, Add(), 0.0f) / cols + 1e-5f);
    for (int i = threadIdx.x; i < cols; i += blockDim.x) {
        float value = __half2float(x[first + i]) * scale * gain[i];
        y[first + i] = __float2half(value / (1 + __expf(-value)));
    }
}

inline void run_rms_silu(Bench &bench) {
    const int rows = 12 * bench.scale, cols = 1000;
    auto x = halves(bench.floats(rows * cols));
    auto gain = bench.floats(cols);
    Buffer<__half> dx(x), dy(x.size());
    Buffer<float> dgain(gain);
    LAUNCH(rms_silu, rows, 128, cols, dx.ptr, dgain.ptr, dy.ptr);
    auto y = dy.read();
    for (int first = 0; first < rows * cols; first += cols) {
        double squares = 0;
        for (int i = 0; i < cols; i++) squares += std::pow(__half2float(x[first + i]), 2);
        for (int i = 0; i < cols; i++) {
            double value = __half2float(x[first + i]) / std::sqrt(squares / cols + 1e-5) * gain[i];
            bench.close("rms_silu", first + i, __half2float(y[first + i]), value / (1 + std::exp(-value)), 1e-3);
        }
    }
}

// Copies the row of each token, one token to a block.
KERNEL embedding(int width, const int *tokens, const float *table, float *out) {
    const float *row = table + size_t(tokens[blockIdx.x]) * width;
    for (int i = threadIdx.x; i < width; i += blockDim.x) out[size_t(blockIdx.x) * width + i] = row[i];
}

inline void run_embedding(Bench &bench) {
    const int count = 30 * bench.scale, width = 768, vocabulary = 50;
    auto tokens = bench.integers<int>(count, vocabulary);
    auto table = bench.floats(vocabulary * width);
    Buffer<int> dtokens(tokens);
    Buffer<float> dtable(table), dout(count * width);
    LAUNCH(embedding, count, 128, width, dtokens.ptr, dtable.ptr, dout.ptr);
    auto out = dout.read();
    for (int i = 0; i < count * width; i++) bench.close("embedding", i, out[i], table[tokens[i / width] * width + i % width], 0);
}
