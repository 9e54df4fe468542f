// One kernel and its module's variable on every GPU in turn, each going on from the last one's results.
#include <cstdio>

constexpr int THREADS = 96, TURNS = 4;

__device__ int launches;

__global__ void step(int *values) {
  int own = values[threadIdx.x];
  values[threadIdx.x] = 3 * __shfl_xor_sync(~0u, own, 17) + launches + warpSize;
  __syncthreads();
  if (threadIdx.x == 0) launches++;
}

int main() {
  int count = 0, expected[THREADS], got[THREADS], *values[2];
  cudaGetDeviceCount(&count);
  for (int i = 0; i < THREADS; i++) expected[i] = i;
  for (int gpu = 0; gpu < 2; gpu++) {
    cudaSetDevice(gpu);
    cudaMalloc(&values[gpu], sizeof got);
    cudaMemcpy(values[gpu], expected, sizeof got, cudaMemcpyHostToDevice);
  }
  for (int turn = 0; turn < TURNS; turn++) {
    int gpu = turn % 2;
    cudaSetDevice(gpu);
    step<<<1, THREADS>>>(values[gpu]);
    cudaMemcpyPeer(values[1 - gpu], 1 - gpu, values[gpu], gpu, sizeof got);
    for (int i = 0; i < THREADS; i++) got[i] = 3 * expected[i ^ 17] + turn / 2 + 32;
    for (int i = 0; i < THREADS; i++) expected[i] = got[i];
  }
  cudaMemcpy(got, values[0], sizeof got, cudaMemcpyDeviceToHost);
  bool right = count == 2 && cudaGetLastError() == cudaSuccess;
  for (int i = 0; i < THREADS; i++) right &= got[i] == expected[i];
  puts(right ? "PASS" : "FAIL");
  return !right;
}
