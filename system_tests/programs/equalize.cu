// An 8-bit image pipeline: Gaussian blur, histogram, running sum, then histogram equalisation.
#include <algorithm>

#include "common.h"

constexpr int RADIUS = 2, TAPS = 2 * RADIUS + 1, TILE = 16, LEVELS = 256;

__constant__ int weights[TAPS][TAPS];
__device__ unsigned histogram[LEVELS];

__global__ void blur(const unsigned char *in, unsigned char *out, size_t pitch, int width,
                     int height, int total_weight) {
    __shared__ unsigned char tile[TILE + 2 * RADIUS][TILE + 2 * RADIUS];
    int x0 = blockIdx.x * TILE, y0 = blockIdx.y * TILE;
    for (int ty = threadIdx.y; ty < TILE + 2 * RADIUS; ty += blockDim.y)
        for (int tx = threadIdx.x; tx < TILE + 2 * RADIUS; tx += blockDim.x) {
            int x = min(max(x0 + tx - RADIUS, 0), width - 1);
            int y = min(max(y0 + ty - RADIUS, 0), height - 1);
            tile[ty][tx] = in[y * pitch + x];
        }
    __syncthreads();
    int x = x0 + threadIdx.x, y = y0 + threadIdx.y;
    if (x >= width || y >= height) return;
    int sum = 0;
    for (int j = 0; j < TAPS; j++)
        for (int i = 0; i < TAPS; i++)
            sum += weights[j][i] * tile[threadIdx.y + j][threadIdx.x + i];
    out[y * pitch + x] = (sum + total_weight / 2) / total_weight;
}

__global__ void count_levels(const unsigned char *image, size_t pitch, int width, int height) {
    __shared__ unsigned local[LEVELS];
    for (int i = threadIdx.x; i < LEVELS; i += blockDim.x) local[i] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < width * height;
         i += gridDim.x * blockDim.x)
        atomicAdd(&local[image[i / width * pitch + i % width]], 1u);
    __syncthreads();
    for (int i = threadIdx.x; i < LEVELS; i += blockDim.x)
        if (local[i]) atomicAdd(&histogram[i], local[i]);
}

// One block of LEVELS threads.
__global__ void build_table(unsigned char *table) {
    __shared__ unsigned sums[2][LEVELS];
    int i = threadIdx.x, from = 0;
    sums[0][i] = histogram[i];
    __syncthreads();
    for (int step = 1; step < LEVELS; step *= 2, from ^= 1) {
        sums[from ^ 1][i] = sums[from][i] + (i >= step ? sums[from][i - step] : 0);
        __syncthreads();
    }
    table[i] = (unsigned char)roundf(float(sums[from][i]) / sums[from][LEVELS - 1] * 255.0f);
}

// Four pixels a thread; a row's padding may be overwritten.
__global__ void apply_table(unsigned char *image, size_t pitch, int width,
                            const unsigned char *__restrict__ table) {
    uchar4 *row = reinterpret_cast<uchar4 *>(image + blockIdx.x * pitch);
    for (int x = threadIdx.x; 4 * x < width; x += blockDim.x) {
        uchar4 p = row[x];
        row[x] = make_uchar4(table[p.x], table[p.y], table[p.z], table[p.w]);
    }
}

int main() {
    const int width = 150, height = 93, taps[TAPS] = {1, 4, 7, 4, 1}, total_weight = 17 * 17;
    int kernel[TAPS][TAPS];
    for (int j = 0; j < TAPS; j++)
        for (int i = 0; i < TAPS; i++) kernel[j][i] = taps[j] * taps[i];
    Random random;
    std::vector<unsigned char> image(width * height), got(width * height), blurred(width * height);
    for (int i = 0; i < width * height; i++) image[i] = 60 + i % width / 2 + random.bits() % 90;

    unsigned char *in, *out;
    size_t pitch;
    Buffer<unsigned char> table(LEVELS);
    CHECK(cudaMallocPitch(&in, &pitch, width, height));
    CHECK(cudaMallocPitch(&out, &pitch, width, height));
    CHECK(cudaMemcpy2D(in, pitch, image.data(), width, width, height, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpyToSymbol(weights, kernel, sizeof kernel));
    dim3 tiles((width + TILE - 1) / TILE, (height + TILE - 1) / TILE);
    blur<<<tiles, dim3(TILE, TILE)>>>(in, out, pitch, width, height, total_weight);
    count_levels<<<8, 128>>>(out, pitch, width, height);
    build_table<<<1, LEVELS>>>(table.ptr);
    apply_table<<<height, 32>>>(out, pitch, width, table.ptr);
    CHECK(cudaGetLastError());
    unsigned got_counts[LEVELS], counts[LEVELS] = {};
    CHECK(cudaMemcpyFromSymbol(got_counts, histogram, sizeof got_counts));
    CHECK(cudaMemcpy2D(got.data(), width, out, pitch, width, height, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(in));
    CHECK(cudaFree(out));

    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            int sum = total_weight / 2;
            for (int j = 0; j < TAPS; j++)
                for (int i = 0; i < TAPS; i++)
                    sum += kernel[j][i] * image[std::clamp(y + j - RADIUS, 0, height - 1) * width +
                                                std::clamp(x + i - RADIUS, 0, width - 1)];
            counts[blurred[y * width + x] = sum / total_weight]++;
        }
    Verdict verdict("equalize");
    int levels[LEVELS];
    for (unsigned level = 0, running = 0; level < LEVELS; level++) {
        verdict.equal("histogram", level, got_counts[level], counts[level]);
        running += counts[level];
        levels[level] = int(roundf(float(running) / (width * height) * 255.0f));
    }
    for (int i = 0; i < width * height; i++) verdict.equal("pixel", i, got[i], levels[blurred[i]]);
    return verdict.finish();
}
