// The device's description of itself, errors, and what whole programs rely on.
#pragma once

#include "scenario.h"

inline int attribute(hipDeviceAttribute_t which) {
    int value;
    OK(hipDeviceGetAttribute(&value, which, 0));
    return value;
}

SCENARIO(one_gfx1100_is_presented) {
    int count, version;
    EQUAL(hipInit(1), hipErrorInvalidValue);
    OK(hipInit(0));
    OK(hipGetDeviceCount(&count));
    EQUAL(count, 1);
    OK(hipRuntimeGetVersion(&version));
    EQUAL(version / 100000, 701);
    EQUAL(hipSetDevice(1), hipErrorInvalidDevice);
    EQUAL(hipGetDeviceCount(nullptr), hipErrorInvalidValue);

    hipDeviceProp_t device;
    EQUAL(hipGetDeviceProperties(&device, 1), hipErrorInvalidDevice);
    OK(hipGetDeviceProperties(&device, 0));
    TRUE(std::string(device.gcnArchName) == "gfx1100");
    EQUAL(device.major, 11);
    EQUAL(device.warpSize, 32);
    EQUAL(device.sharedMemPerBlock, 65536);
    EQUAL(device.maxThreadsDim[2], 1024);
    EQUAL(attribute(hipDeviceAttributeWarpSize), 32);
    EQUAL(attribute(hipDeviceAttributeMultiprocessorCount), device.multiProcessorCount);
    EQUAL(attribute(hipDeviceAttributeCooperativeLaunch), 1);
    EQUAL(hipDeviceGetAttribute(&count, hipDeviceAttribute_t(9999), 0), hipErrorInvalidValue);
}

SCENARIO(the_last_error_is_kept_until_it_is_fetched) {
    EQUAL(hipSetDevice(1), hipErrorInvalidDevice);
    OK(hipSetDevice(0));
    EQUAL(hipPeekAtLastError(), hipErrorInvalidDevice);
    EQUAL(hipGetLastError(), hipErrorInvalidDevice);
    OK(hipGetLastError());
    TRUE(std::string(hipGetErrorName(hipErrorNotFound)) == "hipErrorNotFound");

    append<<<1, 1025>>>(nullptr, 0);
    EQUAL(hipGetLastError(), hipErrorInvalidConfiguration);
    EQUAL(hipLaunchKernel((void *)attribute, 1, 1, nullptr, 0, 0), hipErrorInvalidDeviceFunction);
}

__constant__ int factors[2] = {3, 5};
__device__ int product;
__device__ int *product_address = &product;

__global__ void multiply_factors() { *product_address += factors[0] * factors[1]; }

SCENARIO(variables_are_initialised_relocated_and_reachable) {
    int seven = 7, result;
    multiply_factors<<<1, 1>>>();
    OK(hipMemcpyToSymbol(factors, &seven, 4, 4));
    multiply_factors<<<1, 1>>>();
    OK(hipMemcpyFromSymbol(&result, product, 4));
    EQUAL(result, 15 + 21);
    EQUAL(hipMemcpyToSymbol(factors, &seven, 4, 5), hipErrorInvalidValue);
    EQUAL(hipMemcpyToSymbol(seven, &seven, 4), hipErrorInvalidSymbol);
}

struct Geometry {
    unsigned grid[3], block[3], threads[3], lds_bytes, visits;
};

__global__ void describe_launch(Geometry *out) {
    // `gridDim` and `blockDim` come from hidden arguments, the rest from the dispatch packet.
    auto packet = (const unsigned *)__builtin_amdgcn_dispatch_ptr();
    unsigned seen[] = {gridDim.x,  gridDim.y, gridDim.z, blockDim.x, blockDim.y,
                       blockDim.z, packet[3], packet[4], packet[5],  packet[7]};
    __builtin_memcpy(out, seen, sizeof seen);
    atomicAdd(&out->visits, 1);
}

SCENARIO(a_kernel_sees_the_shape_of_its_launch) {
    auto out = (Geometry *)device_ints(sizeof(Geometry) / sizeof(int));
    OK(hipMemset(out, 0, sizeof *out));
    describe_launch<<<dim3(2, 3, 4), dim3(7, 5, 3), 100>>>(out);
    Geometry got = download(out), want = {{2, 3, 4}, {7, 5, 3}, {14, 15, 12}, 100, 24 * 105};
    for (size_t i = 0; i < sizeof got / sizeof(unsigned); i++)
        EQUAL(((unsigned *)&got)[i], ((unsigned *)&want)[i]);
}

SCENARIO(calls_work_after_main_has_returned) {
    static int *number = device_ints(1);
    OK(hipMemset(number, 0, 4));
    append<<<1, 1, 0, hipStreamPerThread>>>(number, 1);
    atexit([] {
        append<<<1, 1, 0, hipStreamPerThread>>>(number, 2);
        while (hipStreamQuery(hipStreamPerThread) == hipErrorNotReady) {}
        append<<<64, 1>>>(device_ints(1), 0);
        EQUAL(download(number), 12);
        OK(hipFree(number));
        puts("PASS after main");
    });
}
