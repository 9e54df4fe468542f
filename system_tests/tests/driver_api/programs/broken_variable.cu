// One variable has an initial value that cuprous refuses: the address of a kernel.
#include "check.h"

__global__ void kernel() {}
__device__ void (*broken)() = kernel;
__device__ int sound = 7;

int main() {
  void *address;
  int value;
  TRUE(cudaMemcpyFromSymbol(&address, broken, sizeof address) != cudaSuccess);
  OK(cudaMemcpyFromSymbol(&value, sound, sizeof value));
  WANT(value, 7);
  puts("PASS");
}
