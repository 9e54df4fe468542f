// The last thread reads one element past an allocation. Prints what the runtime then reports.
#include <cstdio>

extern "C" __global__ void shift_left(const int *in, int *out) {
    out[threadIdx.x] = in[threadIdx.x + 1];
}

int main() {
    const int n = 256;
    int *in, *out;
    if (cudaMalloc(&in, n * sizeof(int)) || cudaMalloc(&out, n * sizeof(int))) return 1;
    shift_left<<<1, n>>>(in, out);
    printf("synchronize: %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    printf("afterwards: %s\n", cudaGetErrorName(cudaMemset(out, 0, sizeof(int))));
    return 0;
}
