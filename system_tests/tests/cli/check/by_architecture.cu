// The kernel's name tells which of a fat binary's entries it is from.
#if __CUDA_ARCH__ >= 800
extern "C" __global__ void newer() {}
#else
extern "C" __global__ void older() {}
#endif
