// The benchmark's kernels, each checked against the host. It builds as both CUDA and HIP.
//
// `main SCALE ROUNDS` makes each problem SCALE times as large, and prints each kernel's best time.
#include "grids.h"
#include "inference.h"
#include "integers.h"
#include "science.h"

int main(int count, char **arguments) {
    bool timed = count == 3;
    Bench bench(timed ? atoi(arguments[1]) : 1);
    for (int rounds = timed ? atoi(arguments[2]) : 1; rounds > 0; rounds--)
        for (auto run : {run_transpose, run_stencil, run_convolve, run_matmul_naive, run_grayscale, run_permute,
                         run_strided_copy, run_scan, run_histogram, run_bitonic_sort, run_hash_rows,
                         run_lower_bounds, run_compact, run_nbody, run_spmv, run_orbits, run_black_scholes,
                         run_scatter_add, run_quantised_matvec, run_quantise, run_half2_gate, run_rms_silu,
                         run_embedding})
            run(bench);
    if (timed)
        for (auto &[kernel, milliseconds] : bench.best_milliseconds) printf("%s %g\n", kernel.c_str(), milliseconds);
    return bench.finish();
}
