// A small module with a variable, a call, a loop, shared memory and a warp operation.
__constant__ float scale[2] = {0.5f, 2.0f};
__device__ int count;

__device__ __noinline__ float scaled(float x, int which) { return x / scale[which & 1]; }

__global__ void kernel(float *data, int n) {
  __shared__ float tile[32];
#pragma unroll 1
  for (int i = threadIdx.x; i < n; i += 32) tile[i & 31] = scaled(data[i], i);
  __syncthreads();
  data[atomicAdd(&count, 1)] = __shfl_xor_sync(~0u, tile[n], 1);
}
