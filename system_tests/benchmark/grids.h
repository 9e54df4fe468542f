// Kernels over images and matrices.
#pragma once
#include "harness.h"

KERNEL transpose(int rows, int cols, const float *in, float *out) {
    __shared__ float tile[32][33];
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < cols && y + j < rows) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * cols + x];
    __syncthreads();
    x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < rows && y + j < cols) out[(y + j) * rows + x] = tile[threadIdx.x][threadIdx.y + j];
}

inline void run_transpose(Bench &bench) {
    const int rows = 100 * bench.scale, cols = 150;
    auto in = bench.floats(rows * cols);
    Buffer<float> din(in), dout(in.size());
    LAUNCH(transpose, dim3(blocks_for(cols, 32), blocks_for(rows, 32)), dim3(32, 8), rows, cols, din.ptr, dout.ptr);
    auto out = dout.read();
    for (int i = 0; i < rows * cols; i++) bench.close("transpose", i, out[i % cols * rows + i / cols], in[i], 0);
}

// One step of heat diffusion in three dimensions. Each thread walks a column.
KERNEL stencil(int nx, int ny, int nz, float rate, const float *__restrict__ in, float *__restrict__ out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || x >= nx - 1 || y < 1 || y >= ny - 1) return;
    for (int z = 1; z < nz - 1; z++) {
        int i = (z * ny + y) * nx + x;
        float around = in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx] + in[i - nx * ny] + in[i + nx * ny];
        out[i] = in[i] + rate * (around - 6 * in[i]);
    }
}

inline void run_stencil(Bench &bench) {
    const int nx = 60, ny = 20 * bench.scale, nz = 24, plane = nx * ny;
    auto in = bench.floats(plane * nz);
    Buffer<float> din(in), dout(in.size());
    LAUNCH(stencil, dim3(blocks_for(nx, 32), blocks_for(ny, 4)), dim3(32, 4), nx, ny, nz, 0.125f, din.ptr, dout.ptr);
    auto out = dout.read();
    for (int i = plane; i < plane * (nz - 1); i++) {
        int x = i % nx, y = i / nx % ny;
        double around = double(in[i - 1]) + in[i + 1] + in[i - nx] + in[i + nx] + in[i - plane] + in[i + plane];
        bool inside = x > 0 && x < nx - 1 && y > 0 && y < ny - 1;
        bench.close("stencil", i, out[i], inside ? in[i] + 0.125 * (around - 6.0 * in[i]) : 0, 1e-6);
    }
}

// A 5x5 filter, with the image's edge repeated.
KERNEL convolve(int width, int height, const float *__restrict__ image, const float *__restrict__ weights,
                float *__restrict__ out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) {
            int sx = min(max(x + dx, 0), width - 1), sy = min(max(y + dy, 0), height - 1);
            sum += image[sy * width + sx] * weights[(dy + 2) * 5 + dx + 2];
        }
    out[y * width + x] = sum;
}

inline void run_convolve(Bench &bench) {
    const int width = 90, height = 50 * bench.scale;
    auto image = bench.floats(width * height), weights = bench.floats(25);
    Buffer<float> dimage(image), dweights(weights), dout(image.size());
    LAUNCH(convolve, dim3(blocks_for(width, 16), blocks_for(height, 16)), dim3(16, 16), width, height, dimage.ptr,
           dweights.ptr, dout.ptr);
    auto out = dout.read();
    for (int i = 0; i < width * height; i++) {
        double want = 0;
        for (int k = 0; k < 25; k++) {
            int x = std::clamp(i % width + k % 5 - 2, 0, width - 1), y = std::clamp(i / width + k / 5 - 2, 0, height - 1);
            want += double(image[y * width + x]) * weights[k];
        }
        bench.close("convolve", i, out[i], want, 1e-5);
    }
}

// The first matrix product that anyone writes.
KERNEL matmul_naive(int m, int n, int k, const float *a, const float *b, float *c) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || col >= n) return;
    float sum = 0;
    for (int i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + col];
    c[row * n + col] = sum;
}

inline void run_matmul_naive(Bench &bench) {
    const int m = 30 * bench.scale, n = 60, k = 67;
    auto a = bench.floats(m * k), b = bench.floats(k * n);
    Buffer<float> da(a), db(b), dc(m * n);
    LAUNCH(matmul_naive, dim3(blocks_for(n, 16), blocks_for(m, 16)), dim3(16, 16), m, n, k, da.ptr, db.ptr, dc.ptr);
    auto c = dc.read();
    for (int i = 0; i < m * n; i++) {
        double want = 0;
        for (int d = 0; d < k; d++) want += double(a[i / n * k + d]) * b[d * n + i % n];
        bench.close("matmul_naive", i, c[i], want, 2e-5);
    }
}

// Packed RGB bytes to one byte of brightness.
KERNEL grayscale(unsigned pixels, const unsigned char *__restrict__ rgb, unsigned char *__restrict__ gray) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < pixels) gray[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

inline void run_grayscale(Bench &bench) {
    const unsigned pixels = 10000 * bench.scale;
    auto rgb = bench.integers<unsigned char>(3 * pixels);
    Buffer<unsigned char> drgb(rgb), dgray(pixels);
    LAUNCH(grayscale, blocks_for(pixels, 256), 256, pixels, drgb.ptr, dgray.ptr);
    auto gray = dgray.read();
    for (unsigned i = 0; i < pixels; i++)
        bench.equal("grayscale", i, gray[i], (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) / 256);
}

// NCHW to NHWC, by dividing a flat index by sizes known only at run time.
KERNEL permute(int total, int channels, int height, int width, const float *in, float *out) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < total; i += gridDim.x * blockDim.x) {
        int c = i % channels, w = i / channels % width, h = i / channels / width % height;
        int n = i / channels / width / height;
        out[i] = in[((n * channels + c) * height + h) * width + w];
    }
}

inline void run_permute(Bench &bench) {
    const int channels = 7, height = 13, width = 21, area = height * width, total = 5 * bench.scale * channels * area;
    auto in = bench.floats(total);
    Buffer<float> din(in), dout(total);
    LAUNCH(permute, 6 * bench.scale, 256, total, channels, height, width, din.ptr, dout.ptr);
    auto out = dout.read();
    for (int i = 0; i < total; i++) {
        int n = i / area / channels, c = i / area % channels;
        bench.close("permute", i, out[(n * area + i % area) * channels + c], in[i], 0);
    }
}

// Gathers a strided tensor of any rank, with all sizes in `size_t`, as tensor libraries do.
KERNEL strided_copy(size_t total, size_t rank, const size_t *sizes, const size_t *strides, const float *in, float *out) {
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < total; i += size_t(gridDim.x) * blockDim.x) {
        size_t rest = i, at = 0;
        for (size_t d = rank; d-- > 0; rest /= sizes[d]) at += rest % sizes[d] * strides[d];
        out[i] = in[at];
    }
}

inline void run_strided_copy(Bench &bench) {
    const size_t outer = 11 * bench.scale, total = outer * 17 * 19;
    auto in = bench.floats(total);
    Buffer<size_t> sizes(std::vector<size_t>{outer, 17, 19}), strides(std::vector<size_t>{17, 1, outer * 17});
    Buffer<float> din(in), dout(total);
    LAUNCH(strided_copy, 4 * bench.scale, 256, total, 3, sizes.ptr, strides.ptr, din.ptr, dout.ptr);
    auto out = dout.read();
    for (size_t i = 0; i < total; i++) bench.close("strided_copy", i, out[i], in[i / 19 + i % 19 * outer * 17], 0);
}
