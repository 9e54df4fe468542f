// Kernels that break a rule. Each scenario must leave one message on stderr.
#pragma once

#include "scenario.h"

extern "C" __global__ void store_at(int *out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 1; }

extern "C" __global__ void trap() { __builtin_trap(); }

SCENARIO(an_overrun_is_a_sticky_error) {
    int *ints = device_ints(127), *untouched = &(*pinned_ints(1) = 0);
    store_at<<<2, 64>>>(ints);
    store_at<<<1, 1>>>(untouched);
    OK(hipGetLastError());
    EQUAL(hipDeviceSynchronize(), hipErrorIllegalAddress);
    EQUAL(*untouched, 0);
    EQUAL(hipGetLastError(), hipErrorIllegalAddress);
    EQUAL(hipGetLastError(), hipErrorIllegalAddress);
    EQUAL(hipMalloc(&ints, 4), hipErrorIllegalAddress);
}

inline void expect_bad_address(int *out) {
    store_at<<<1, 1>>>(out);
    EQUAL(hipStreamSynchronize(nullptr), hipErrorIllegalAddress);
}

SCENARIO(an_underrun_faults) { expect_bad_address(device_ints(8) - 2); }

SCENARIO(a_host_pointer_faults) {
    int own = 0;
    expect_bad_address(&own);
    EQUAL(own, 0);
}

SCENARIO(freed_memory_faults) {
    int *freed = device_ints(1);
    OK(hipFree(freed));
    device_ints(1);
    expect_bad_address(freed);
}

SCENARIO(a_trap_fails_the_launch) {
    trap<<<1, 1>>>();
    hipError_t status;
    while ((status = hipStreamQuery(nullptr)) == hipErrorNotReady) {}
    EQUAL(status, hipErrorLaunchFailure);
}
