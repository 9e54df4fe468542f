// Each thread probes a table for as long as it needs, inside a loop that all threads share, and then
// all exchange a value. nvcc gives the two loops one header.
#include "common.h"

constexpr unsigned THREADS = 64;

template <bool THROUGH_SHARED> __global__ void probe(const unsigned *table, unsigned *out, int turns) {
    __shared__ unsigned posted[THREADS];
    unsigned thread = threadIdx.x, slot = thread, total = 0;
    for (int turn = 0; turn < turns; turn++) {
        while (table[slot++ % THREADS] & 1) total++;
        if (THROUGH_SHARED) {
            posted[thread] = turn;
            __syncthreads();
            total += posted[thread ^ 33];
            __syncthreads();
        } else {
            total += lane_xor(turn, 1);
        }
    }
    out[thread] = total;
}

int main() {
    const int turns = 7;
    std::vector<unsigned> table(THREADS);
    for (unsigned i = 0; i < THREADS; i++) table[i] = i % 3 != 0;
    Buffer<unsigned> device_table(table), by_shuffle(THREADS), by_shared(THREADS);
    probe<false><<<1, THREADS>>>(device_table.ptr, by_shuffle.ptr, turns);
    probe<true><<<1, THREADS>>>(device_table.ptr, by_shared.ptr, turns);

    auto shuffled = by_shuffle.read(), shared = by_shared.read();
    Verdict verdict("probing");
    for (unsigned thread = 0; thread < THREADS; thread++) {
        unsigned slot = thread, want = 0;
        for (int turn = 0; turn < turns; turn++) {
            while (table[slot++ % THREADS] & 1) want++;
            want += turn;
        }
        verdict.equal("shuffle", thread, shuffled[thread], want);
        verdict.equal("shared", thread, shared[thread], want);
    }
    return verdict.finish();
}
