extern "C" __device__ unsigned scaled(unsigned x) { return 9 * x; }
