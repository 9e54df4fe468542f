// Thread 3 of block 1 uses a vector at an address that suits only its elements: in global memory,
// or with an argument in shared memory. Prints what the runtime then reports.
#include <cstdio>

extern "C" __global__ void in_global(float *data) {
    int skew = blockIdx.x == 1 && threadIdx.x == 3;
    *reinterpret_cast<float4 *>(data + 4 * threadIdx.x + skew) = make_float4(1, 2, 3, 4);
}

extern "C" __global__ void in_shared(float *data, int skew) {
    __shared__ float4 tile[9];
    tile[threadIdx.x] = make_float4(1, 2, 3, 4);
    __syncthreads();
    data[threadIdx.x] = *reinterpret_cast<double *>(reinterpret_cast<float *>(tile + threadIdx.x) + skew);
}

int main(int argc, char **) {
    float *data;
    if (cudaMalloc(&data, 1024)) return 1;
    if (argc == 1) in_global<<<2, 8>>>(data);
    else in_shared<<<1, 8>>>(data, 1);
    printf("synchronize: %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    printf("afterwards: %s\n", cudaGetErrorName(cudaMemset(data, 0, 4)));
    return 0;
}
