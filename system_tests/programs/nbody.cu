// Gravity between all pairs, tiled through dynamic shared memory and stepped on a stream.
// The energy is summed in double precision.
#include "common.h"

struct Settings {
    int count;
    float dt, softening;
};

__device__ float3 pull(float4 body, float4 other, float softening) {
    float3 r = make_float3(other.x - body.x, other.y - body.y, other.z - body.z);
    float inverse = rsqrtf(r.x * r.x + r.y * r.y + r.z * r.z + softening);
    float scale = other.w * inverse * inverse * inverse;
    return make_float3(r.x * scale, r.y * scale, r.z * scale);
}

// `w` is a body's mass.
__global__ void step(Settings s, const float4 *__restrict__ now, float4 *__restrict__ next,
                     float3 *velocity) {
    extern __shared__ float4 tile[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 body = now[min(i, s.count - 1)];
    float3 a = {0, 0, 0};
    for (int first = 0; first < s.count; first += blockDim.x) {
        int j = first + threadIdx.x;
        tile[threadIdx.x] = j < s.count ? now[j] : make_float4(0, 0, 0, 0);
        __syncthreads();
#pragma unroll 8
        for (int k = 0; k < blockDim.x; k++) {
            float3 f = pull(body, tile[k], s.softening);
            a.x += f.x, a.y += f.y, a.z += f.z;
        }
        __syncthreads();
    }
    if (i >= s.count) return;
    float3 v = velocity[i];
    velocity[i] = v = make_float3(v.x + a.x * s.dt, v.y + a.y * s.dt, v.z + a.z * s.dt);
    next[i] = make_float4(body.x + v.x * s.dt, body.y + v.y * s.dt, body.z + v.z * s.dt, body.w);
}

__host__ __device__ double energy_of(int i, Settings s, const float4 *p, const float3 *v) {
    double vx = v[i].x, vy = v[i].y, vz = v[i].z, px = p[i].x, py = p[i].y, pz = p[i].z;
    double e = 0.5 * p[i].w * (vx * vx + vy * vy + vz * vz);
    for (int j = 0; j < i; j++) {
        double x = p[j].x - px, y = p[j].y - py, z = p[j].z - pz;
        e -= double(p[i].w) * p[j].w / sqrt(x * x + y * y + z * z + s.softening);
    }
    return e;
}

__global__ void energy(Settings s, const float4 *position, const float3 *velocity, double *total) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double e = i < s.count ? energy_of(i, s, position, velocity) : 0;
    for (int d = warpSize / 2; d > 0; d /= 2) e += __shfl_down_sync(0xffffffff, e, d);
    if (threadIdx.x % warpSize == 0) atomicAdd(total, e);
}

struct Body {
    double p[3], v[3], mass;
};

void step_on_host(Settings s, std::vector<Body> &bodies) {
    for (auto &body : bodies)
        for (auto &other : bodies) {
            double r[3], square = s.softening;
            for (int k = 0; k < 3; k++) r[k] = other.p[k] - body.p[k], square += r[k] * r[k];
            for (int k = 0; k < 3; k++) body.v[k] += r[k] * other.mass / pow(square, 1.5) * s.dt;
        }
    for (auto &body : bodies)
        for (int k = 0; k < 3; k++) body.p[k] += body.v[k] * s.dt;
}

int main() {
    const Settings s = {300, 0.01f, 0.01f};
    const int n = s.count, steps = 4, block = 128, grid = (n + block - 1) / block;
    Random random;
    float4 *position;
    std::vector<Body> bodies(n);
    CHECK(cudaMallocHost(&position, n * sizeof(float4)));
    for (int i = 0; i < n; i++) {
        auto p = random.floats(3, -1, 1);
        position[i] = make_float4(p[0], p[1], p[2], float(random.uniform(0.5, 1.5) / n));
        bodies[i] = {{p[0], p[1], p[2]}, {}, position[i].w};
    }

    Buffer<float4> even(n), odd(n);
    Buffer<float3> velocity(n);
    Buffer<double> total(1);
    float4 *now = even.ptr, *next = odd.ptr;
    cudaStream_t stream;
    cudaEvent_t start, stop;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    CHECK(cudaMemcpyAsync(now, position, n * sizeof(float4), cudaMemcpyHostToDevice, stream));
    CHECK(cudaEventRecord(start, stream));
    for (int t = 0; t < steps; t++) {
        step<<<grid, block, block * sizeof(float4), stream>>>(s, now, next, velocity.ptr);
        std::swap(now, next);
        step_on_host(s, bodies);
    }
    energy<<<grid, block, 0, stream>>>(s, now, velocity.ptr, total.ptr);
    CHECK(cudaMemcpyAsync(position, now, n * sizeof(float4), cudaMemcpyDeviceToHost, stream));
    CHECK(cudaEventRecord(stop, stream));
    CHECK(cudaEventSynchronize(stop));
    float milliseconds = 0;
    CHECK(cudaEventElapsedTime(&milliseconds, start, stop));

    Verdict verdict("nbody");
    verdict.equal("time has passed", 0, milliseconds > 0, true);
    auto v = velocity.read();
    double want_energy = 0;
    for (int i = 0; i < n; i++) {
        const float got_p[] = {position[i].x, position[i].y, position[i].z};
        const float got_v[] = {v[i].x, v[i].y, v[i].z};
        for (int k = 0; k < 3; k++) {
            verdict.close("position", 3 * i + k, got_p[k], bodies[i].p[k], 1e-6);
            verdict.close("velocity", 3 * i + k, got_v[k], bodies[i].v[k], 1e-6);
        }
        want_energy += energy_of(i, s, position, v.data());
    }
    verdict.close("energy", 0, total.read()[0], want_energy, 1e-13);
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(stop));
    CHECK(cudaStreamDestroy(stream));
    CHECK(cudaFreeHost(position));
    return verdict.finish();
}
