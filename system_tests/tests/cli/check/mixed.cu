// One kernel that will run, and two that need tensor memory, which only NVIDIA's GPUs have.
template <typename T> __global__ void fill(T *out, T value) { *out = value; }
template __global__ void fill<float>(float *, float);

__device__ __noinline__ void fence() { asm volatile("tcgen05.fence::before_thread_sync;"); }
__global__ void first() { fence(); }
__global__ void second() { fence(); }
