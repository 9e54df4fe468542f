// The constant shows which architecture a PTX entry was compiled for.
extern "C" __global__ void marked(int *out) {
#ifdef __CUDA_ARCH__
  *out = __CUDA_ARCH__;
#endif
}
