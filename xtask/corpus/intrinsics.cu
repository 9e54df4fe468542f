// A little of each thing that CUDA C++ offers beyond arithmetic, one kernel to a subject.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cassert>
#include <cstdio>

__global__ void report(const int *values, int n) {
    assert(n > 0);
    printf("%u holds %d, or %f\n", threadIdx.x, values[threadIdx.x], values[threadIdx.x] / 3.0);
}

__global__ void reallocate(void **blocks, size_t bytes) {
    free(blocks[threadIdx.x]);
    blocks[threadIdx.x] = malloc(bytes);
}

__global__ void resample(cudaTextureObject_t image, cudaTextureObject_t line,
                         cudaSurfaceObject_t surface) {
    int x = threadIdx.x, y = threadIdx.y;
    float4 texel = tex2D<float4>(image, x + 0.5f, y + 0.5f);
    float old = surf2Dread<float>(surface, x * 4, y);
    surf2Dwrite(old + texel.x * tex1Dfetch<float>(line, x), surface, x * 4, y);
}

__global__ void narrow_floats(__half2 *halves, __nv_bfloat16 *brains, float scale) {
    __half2 pair = __hfma2(halves[threadIdx.x], __float2half2_rn(scale), h2exp(halves[0]));
    atomicAdd(halves, __hmax2_nan(pair, __lowhigh2highlow(pair)));
    brains[threadIdx.x] = __float2bfloat16(__bfloat162float(brains[0]) + __low2float(pair));
}

__global__ void rotate_grid(int *values) {
    auto grid = cooperative_groups::this_grid();
    int next = values[(grid.thread_rank() + 1) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = next;
}

__global__ void bits(unsigned *words, unsigned long long *wide) {
    unsigned a = words[threadIdx.x], b = __ldg(words + 32);
    unsigned mixed = __byte_perm(__brev(a), __funnelshift_l(a, b, b), 0x5410);
    mixed += __popc(a) + __clz(b) + __ffs(a) + __umul24(a, b) + __usad(a, b, mixed);
    mixed += __vadd4(a, b) + __vmaxu2(a, b) + __vabsdiffu4(a, b) + __dp4a(a, b, mixed);
    words[threadIdx.x] = mixed ^ __ballot_sync(__activemask(), a < b);
    wide[threadIdx.x] = __umul64hi(wide[0], wide[1]) + clock64();
}

// Dense enough for clang to make a jump table.
__global__ void choose(const int *selectors, float *values) {
    float &x = values[threadIdx.x];
    switch (selectors[threadIdx.x]) {
        case 0: x = __sinf(x); break;
        case 1: x = __log2f(x); break;
        case 2: x = __saturatef(x); break;
        case 3: x = __fsqrt_rd(x); break;
        case 4: x = __frcp_ru(x); break;
        case 5: x = truncf(x); break;
        case 6: __nanosleep(20); break;
        case 7: __trap();
    }
}
