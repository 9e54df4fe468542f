// libcu++'s atomics at each scope and ordering, and its barriers and asynchronous copies.
#include <cooperative_groups.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/semaphore>

// A barrier in shared memory is set up by init(), not by its constructor.
#pragma nv_diag_suppress static_var_with_dynamic_init

template <class T, cuda::thread_scope Scope> __global__ void atomics(T *cells, T *out) {
    cuda::atomic_ref<T, Scope> cell(cells[threadIdx.x % 4]);
    T seen = cell.load(cuda::memory_order_acquire);
    while (!cell.compare_exchange_weak(seen, T(seen + 1), cuda::memory_order_acq_rel)) {}
    seen += cell.fetch_add(T(2), cuda::memory_order_release);
    seen += cell.exchange(T(3), cuda::memory_order_relaxed);
    cuda::atomic_thread_fence(cuda::memory_order_seq_cst, Scope);
    cell.store(seen);
    out[threadIdx.x] = seen;
}

template __global__ void atomics<int, cuda::thread_scope_block>(int *, int *);
template __global__ void atomics<long long, cuda::thread_scope_device>(long long *, long long *);
template __global__ void atomics<float, cuda::thread_scope_system>(float *, float *);
template __global__ void atomics<double, cuda::thread_scope_device>(double *, double *);

__global__ void staged_copy(const int4 *in, int4 *out) {
    __shared__ int4 tile[128];
    __shared__ cuda::barrier<cuda::thread_scope_block> arrived;
    auto block = cooperative_groups::this_thread_block();
    if (block.thread_rank() == 0) init(&arrived, block.size());
    block.sync();
    cuda::memcpy_async(block, tile, in, cuda::aligned_size_t<16>(sizeof tile), arrived);
    arrived.arrive_and_wait();
    out[threadIdx.x] = tile[127 - threadIdx.x];
}

__global__ void locked_count(cuda::binary_semaphore<cuda::thread_scope_device> *lock, int *count) {
    lock->acquire();
    ++*count;
    lock->release();
}
