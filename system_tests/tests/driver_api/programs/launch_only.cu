// Prints the error of one launch, for builds that cuprous cannot run.
#include <cstdio>

__global__ void nothing() {}

int main() {
  nothing<<<1, 1>>>();
  printf("launch gives %d\n", cudaGetLastError());
}
