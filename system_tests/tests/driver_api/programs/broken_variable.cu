// One variable has an initial value that cuprous refuses: the address of a function.
#include "check.h"

__device__ int one() { return 1; }
__device__ int (*broken)() = one;
__device__ int sound = 7;

int main() {
  void *address;
  int value;
  TRUE(cudaMemcpyFromSymbol(&address, broken, sizeof address) != cudaSuccess);
  OK(cudaMemcpyFromSymbol(&value, sound, sizeof value));
  WANT(value, 7);
  puts("PASS");
}
