// Breadth-first search of a sparse graph in managed memory. A warp takes a vertex, and appends
// the neighbours that it claims to the next frontier with one atomic. Then a bitonic sort ranks
// the vertices by depth.
#include <algorithm>
#include <queue>

#include "common.h"

constexpr int VERTICES = 1024, UNSEEN = -1;
constexpr unsigned ALL_LANES = 0xffffffff;

struct Graph {
    int *first_edge;
    unsigned short *neighbour;
};

__global__ void expand(Graph graph, const int *frontier, int size, int level, int *depth, int *next,
                       int *next_size) {
    int lane = threadIdx.x % WARP, warps = gridDim.x * blockDim.x / WARP;
    for (int i = (blockIdx.x * blockDim.x + threadIdx.x) / WARP; i < size; i += warps) {
        int vertex = frontier[i], end = graph.first_edge[vertex + 1];
        for (int edge = graph.first_edge[vertex] + lane; __any_sync(ALL_LANES, edge < end);
             edge += WARP) {
            int to = edge < end ? graph.neighbour[edge] : 0;
            bool claimed = edge < end && atomicCAS(&depth[to], UNSEEN, level) == UNSEEN;
            unsigned winners = __ballot_sync(ALL_LANES, claimed);
            if (!winners) continue;
            int leader = __ffs(winners) - 1, base = 0;
            if (lane == leader) base = atomicAdd(next_size, __popc(winners));
            base = __shfl_sync(ALL_LANES, base, leader);
            if (claimed) next[base + __popc(winners & ((1u << lane) - 1))] = to;
        }
    }
}

// Unreached vertices come last, and ties go by number.
__host__ __device__ unsigned long long rank_key(const int *depth, int vertex) {
    return (unsigned long long)unsigned(depth[vertex]) << 32 | vertex;
}

// One block of N threads.
template <int N> __global__ void rank_by_depth(const int *depth, int *order, int *reached) {
    __shared__ unsigned long long keys[N];
    unsigned i = threadIdx.x;
    keys[i] = rank_key(depth, i);
    int count = __syncthreads_count(depth[i] != UNSEEN);
    for (unsigned run = 2; run <= N; run <<= 1)
        for (unsigned gap = run >> 1; gap > 0; gap >>= 1) {
            unsigned partner = i ^ gap;
            if (partner > i && (keys[i] > keys[partner]) == ((i & run) == 0)) {
                auto held = keys[i];
                keys[i] = keys[partner];
                keys[partner] = held;
            }
            __syncthreads();
        }
    order[i] = int(keys[i]);
    if (i == 0) *reached = count;
}

template <class T> T *managed(size_t count) {
    T *memory;
    CHECK(cudaMallocManaged(&memory, count * sizeof(T)));
    return memory;
}

int main() {
    // Most vertices have few edges, and some have more than a warp has lanes.
    Random random;
    std::vector<unsigned short> edges;
    Graph graph = {managed<int>(VERTICES + 1), nullptr};
    for (int vertex = 0; vertex < VERTICES; vertex++) {
        graph.first_edge[vertex] = int(edges.size());
        for (int left = vertex % 200 ? random.bits() % 4 : 75; left > 0; left--)
            edges.push_back(random.bits() % VERTICES);
    }
    graph.first_edge[VERTICES] = int(edges.size());
    graph.neighbour = managed<unsigned short>(edges.size());
    std::copy(edges.begin(), edges.end(), graph.neighbour);

    cudaDeviceProp device;
    CHECK(cudaGetDeviceProperties(&device, 0));
    int *depth = managed<int>(VERTICES), *frontier = managed<int>(VERTICES);
    int *next = managed<int>(VERTICES), *count = managed<int>(1);
    std::fill(depth, depth + VERTICES, UNSEEN);
    depth[0] = frontier[0] = 0;
    for (int level = 1, size = 1; size > 0; level++, size = *count) {
        *count = 0;
        int blocks = std::min((size + 3) / 4, device.multiProcessorCount);
        expand<<<blocks, 4 * WARP>>>(graph, frontier, size, level, depth, next, count);
        CHECK(cudaGetLastError());
        CHECK(cudaDeviceSynchronize());
        std::swap(frontier, next);
    }
    Buffer<int> order(VERTICES);
    rank_by_depth<VERTICES><<<1, VERTICES>>>(depth, order.ptr, count);
    auto got_order = order.read();

    std::vector<int> want(VERTICES, UNSEEN);
    std::queue<int> queue({0});
    int reached = 0;
    for (want[0] = 0; !queue.empty(); queue.pop(), reached++)
        for (int e = graph.first_edge[queue.front()]; e < graph.first_edge[queue.front() + 1]; e++)
            if (want[edges[e]] == UNSEEN) {
                want[edges[e]] = want[queue.front()] + 1;
                queue.push(edges[e]);
            }
    std::vector<unsigned long long> keys;
    for (int vertex = 0; vertex < VERTICES; vertex++) keys.push_back(rank_key(want.data(), vertex));
    std::sort(keys.begin(), keys.end());

    Verdict verdict("graph_search");
    verdict.equal("reached", 0, *count, reached);
    for (int i = 0; i < VERTICES; i++) {
        verdict.equal("depth", i, depth[i], want[i]);
        verdict.equal("order", i, got_order[i], int(keys[i]));
    }
    return verdict.finish();
}
