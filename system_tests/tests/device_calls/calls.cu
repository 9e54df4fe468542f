// The first argument picks what the device does. The last line is the result of synchronising.
#include <cassert>
#include <cstdio>
#include <cstring>

__host__ __device__ void formats(int three, const char *null) {
    char unterminated[4] = {'a', 'b', 'c', 'd'}, own[] = "stack";
    own[0] += three - 3;
    printf("no arguments, 100%%\n");
    printf("%d %f %d %s\n", -three, 0.5f * three, three, "literal");
    printf("[%5d] [%-5d] [%05d] [%+d] [%#x] [%#o] [%X] [%u]\n", three, three, three, three, 255, 8, 0xbeef, -three);
    printf("%c%c %hd %hhu %ld %lld %llx %zu\n", 'o', 'k', -three, 256 + three, -1L << 40, 1LL << 62, ~0ULL, sizeof own);
    printf("%e %.3E %g %G %a %10.2f %lf %f\n", 1234.5, 1e-9, 1e21, 1e-7, 1.5, 3.14159, 1e15, three / 0.0);
    printf("[%8s] [%-8s] [%.2s] [%.4s] [%s]\n", own, own, own, unterminated, null);
    printf("[%*d] [%*d] [%.*f] [%.*s] [%.*f]\n", three, 1, -three, 1, three, 2.0, three, unterminated, -1, 2.0);
    printf("%p caf\xc3\xa9 %s\n", (void *)(size_t)(4096 * three), "\xff");
}

__global__ void print_formats(int three, const char *null) { formats(three, null); }
__global__ void count() { printf("%d\n", printf("%d %s %f\n", 1, "two", 3.0)); }
__global__ void lines(int first) { printf("line %d\n", first + blockIdx.x * blockDim.x + threadIdx.x); }

__global__ void check(int limit) {
    if (threadIdx.x == 37) printf("before\n");
    assert(blockIdx.y * 100 + threadIdx.x != limit);
}

__global__ void free_twice(void *volatile *kept) {
    *kept = malloc(100);
    free(*kept);
    free(*kept);
}

__global__ void call(void (*function)()) { function(); }

int main(int, char **argv) {
    auto is = [&](const char *name) { return strcmp(argv[1], name) == 0; };
    if (is("host formats")) formats(3, nullptr);
    if (is("device formats")) print_formats<<<1, 1>>>(3, nullptr);
    if (is("count")) count<<<1, 1>>>();
    if (is("wrap") || is("overflow")) cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1024);
    for (int round = 0; is("wrap") && round < 5; round++) {
        lines<<<10, 100>>>(1000 * round);
        cudaDeviceSynchronize();
    }
    if (is("overflow")) lines<<<40, 100>>>(0);
    if (is("assert")) check<<<dim3(1, 2), 64>>>(137);
    if (is("holds")) check<<<1, 64>>>(-1);
    if (is("free twice")) {
        void **kept;
        cudaMalloc(&kept, sizeof *kept);
        free_twice<<<1, 1>>>(kept);
    }
    if (is("wild call")) call<<<1, 1>>>(nullptr);
    if (is("late limit")) {
        count<<<1, 1>>>();
        puts(cudaGetErrorName(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1 << 22)));
    }
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
