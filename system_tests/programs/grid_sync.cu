// A cooperative launch whose blocks pass values round a ring, with a grid sync at each turn.
#include <cooperative_groups.h>

#include "common.h"

namespace cg = cooperative_groups;

constexpr int THREADS = 96, TURNS = 5;

__device__ __noinline__ void meet() { cg::this_grid().sync(); }

__global__ void rotate(unsigned *ring, char step) {
    auto grid = cg::this_grid();
    unsigned n = grid.size(), i = grid.thread_rank();
    for (int turn = 0; turn < TURNS; turn++) {
        unsigned next = ring[(i + THREADS) % n];
        grid.sync();
        ring[i] = next * 3 + step;
        meet();
    }
}

__global__ void is_cooperative(int *answer) { *answer = cg::this_grid().is_valid(); }

int main() {
    int each, multiprocessors;
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, rotate, THREADS, 0));
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    int blocks = each * multiprocessors, n = blocks * THREADS;
    std::vector<unsigned> want(n);
    for (int i = 0; i < n; i++) want[i] = i;
    Buffer<unsigned> ring(want);
    Buffer<int> answers(2);
    char step = 7;
    void *arguments[] = {&ring.ptr, &step}, *first[] = {&answers.ptr};
    CHECK(cudaLaunchCooperativeKernel((void *)rotate, blocks, THREADS, arguments));
    CHECK(cudaLaunchCooperativeKernel((void *)is_cooperative, 1, 1, first));
    is_cooperative<<<1, 1>>>(answers.ptr + 1);

    for (int turn = 0; turn < TURNS; turn++) {
        auto before = want;
        for (int i = 0; i < n; i++) want[i] = before[(i + THREADS) % n] * 3 + step;
    }
    Verdict verdict("grid_sync");
    auto got = ring.read();
    for (int i = 0; i < n; i++) verdict.equal("ring", i, got[i], want[i]);
    for (int i = 0; i < 2; i++) verdict.equal("is_valid", i, answers.read()[i], i == 0);
    return verdict.finish();
}
