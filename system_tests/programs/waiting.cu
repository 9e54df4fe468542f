// Threads that wait for others of their own warp: locks, a relay, and meetings in divergent code.
#include "common.h"

#include <cuda/barrier>
#include <cuda/semaphore>

constexpr int THREADS = 96, BLOCKS = 2, BINS = 5;

struct Shared {
    int locks[BINS], bins[BINS];
};

struct Row {
    int relay, swapped, votes, handed_over, rotated;
};

__device__ __noinline__ void lock(int *word) {
    while (atomicCAS(word, 0, 1) != 0) {}
    __threadfence();
}

__device__ __noinline__ void unlock(int *word) {
    __threadfence();
    atomicExch(word, 0);
}

extern "C" __global__ void locks(Shared *all) {
    for (int turn = 0; turn <= threadIdx.x % 3; turn++) {
        int bin = (threadIdx.x + turn) % BINS;
        lock(&all->locks[bin]);
        *(volatile int *)&all->bins[bin] += threadIdx.x;
        unlock(&all->locks[bin]);
    }
}

extern "C" __global__ void meetings(Row *rows) {
    __shared__ volatile int relay[THREADS + 1];
    __shared__ int handed_over[32];
    int t = threadIdx.x;
    Row row = {};
    relay[t] = 0;
    if (t == 0) relay[THREADS] = 1;
    __syncthreads();
    while (relay[t + 1] == 0) {}
    relay[t] = row.relay = relay[t + 1] + 1;

    if (t & 1) row.swapped = __shfl_xor_sync(~0u, 3 * t, 1) + 1;
    else row.swapped = __shfl_xor_sync(~0u, -t, 1) * 2;

    // Each lane skips other turns, so the n-th vote of a warp falls in different ones.
    for (int turn = 0, cast = 0; cast < 4; turn++)
        if ((turn + t) % 3) row.votes += __popc(__ballot_sync(~0u, t % 32 <= cast++));

    if (t < 32) {
        handed_over[t] = 7 * t;
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (t >= 64) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        row.handed_over = handed_over[t - 64];
    }
    rows[blockIdx.x * THREADS + t] = row;
}

extern "C" __global__ void library(Row *rows) {
    __shared__ int values[THREADS], total;
    int t = threadIdx.x;
    values[t] = t * t;
    using Barrier = cuda::barrier<cuda::thread_scope_block>;
    using Semaphore = cuda::binary_semaphore<cuda::thread_scope_block>;
    __shared__ __align__(8) char memory[sizeof(Barrier) + sizeof(Semaphore)];
    auto *barrier = reinterpret_cast<Barrier *>(memory);
    auto *semaphore = reinterpret_cast<Semaphore *>(barrier + 1);
    if (t == 0) {
        init(barrier, THREADS);
        new (semaphore) Semaphore(1);
        total = 0;
    }
    __syncthreads();
    if (t % 2) {
        barrier->arrive_and_wait();
    } else {
        semaphore->acquire();
        total += t;
        semaphore->release();
        barrier->arrive_and_wait();
    }
    rows[blockIdx.x * THREADS + t].rotated = values[(t + 1) % THREADS] + total;
}

int main() {
    Buffer<Shared> shared(1);
    Buffer<Row> rows(THREADS * BLOCKS);
    locks<<<BLOCKS, THREADS>>>(shared.ptr);
    meetings<<<BLOCKS, THREADS>>>(rows.ptr);
    library<<<BLOCKS, THREADS>>>(rows.ptr);

    Verdict verdict("waiting");
    int bins[BINS] = {}, even_sum = 0;
    for (int t = 0; t < THREADS; t++) {
        for (int turn = 0; turn <= t % 3; turn++) bins[(t + turn) % BINS] += BLOCKS * t;
        even_sum += t % 2 ? 0 : t;
    }
    Shared all = shared.read()[0];
    for (int bin = 0; bin < BINS; bin++) verdict.equal("bin", bin, all.bins[bin], bins[bin]);
    auto got = rows.read();
    for (int i = 0; i < THREADS * BLOCKS; i++) {
        int t = i % THREADS, next = (t + 1) % THREADS;
        verdict.equal("relay", i, got[i].relay, THREADS - t + 1);
        verdict.equal("swapped", i, got[i].swapped, t & 1 ? -(t - 1) + 1 : 3 * (t + 1) * 2);
        verdict.equal("votes", i, got[i].votes, 1 + 2 + 3 + 4);
        verdict.equal("handed_over", i, got[i].handed_over, t >= 64 ? 7 * (t - 64) : 0);
        verdict.equal("rotated", i, got[i].rotated, next * next + even_sum);
    }
    return verdict.finish();
}
