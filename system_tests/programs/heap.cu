// `malloc` and `free` on the device: memory that outlives launches, a full heap, and reuse of all
// that was freed, in whatever order.
#include "common.h"

constexpr int THREADS = 80, BLOCKS = 3, N = THREADS * BLOCKS;
constexpr size_t HEAP = 1 << 20;

__host__ __device__ int length(int i) { return 1 + i * 37 % 200; }

extern "C" __global__ void make(int **arrays) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    char *passing = new char[i + 1];
    int *array = arrays[i] = (int *)malloc(length(i) * sizeof(int));
    delete[] passing;
    for (int k = 0; array && k < length(i); k++) array[k] = i + k;
}

extern "C" __global__ void sum_and_free(int **arrays, int *sums) {
    int i = (blockIdx.x * blockDim.x + threadIdx.x) * 7 % N;
    for (int k = 0; k < length(i); k++) sums[i] += arrays[i][k];
    free(arrays[i]);
    free(nullptr);
}

extern "C" __global__ void can_allocate(size_t bytes, void **result) {
    *result = malloc(bytes);
    __threadfence();
    free(*(void *volatile *)result);
}

bool fits(size_t bytes) {
    Buffer<void *> result(1);
    can_allocate<<<1, 1>>>(bytes, result.ptr);
    return result.read()[0] != nullptr;
}

int main() {
    CHECK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, HEAP));
    Buffer<int *> arrays(N);
    Buffer<int> sums(N);
    Verdict verdict("heap");
    make<<<BLOCKS, THREADS>>>(arrays.ptr);
    for (int *array : arrays.read()) verdict.equal("misplaced", 0, !array || size_t(array) % 16, 0);
    verdict.equal("fits beside the arrays", 0, fits(HEAP), false);

    sum_and_free<<<BLOCKS, THREADS>>>(arrays.ptr, sums.ptr);
    auto got = sums.read();
    for (int i = 0; i < N; i++)
        verdict.equal("sum", i, got[i], length(i) * i + length(i) * (length(i) - 1) / 2);
    verdict.equal("fits once they are freed", 0, fits(HEAP - 256), true);
    verdict.equal("fits beyond the limit", 0, fits(2 * HEAP) || fits(~size_t(0)), false);
    return verdict.finish();
}
