// Allocation, copies and fills.
#pragma once

#include <set>

#include "scenario.h"

SCENARIO(fresh_memory_is_garbage_and_far_from_its_neighbours) {
    int *first = device_ints(256), *second = device_ints(256), words[256];
    OK(hipMemcpy(words, first, sizeof words, hipMemcpyDeviceToHost));
    TRUE(std::set<int>(words, words + 256).size() > 250);
    TRUE(std::abs(second - first) > 1 << 20);
    OK(hipFree(second));
    TRUE(device_ints(256) != second);
}

SCENARIO(allocations_are_accounted_for_and_freed_once) {
    size_t before, after, total, size;
    void *address = &size, *base;
    OK(hipMalloc(&address, 0));
    EQUAL(address, nullptr);
    OK(hipFree(nullptr));
    EQUAL(hipMalloc(nullptr, 4), hipErrorInvalidValue);
    EQUAL(hipMalloc(&address, SIZE_MAX), hipErrorOutOfMemory);

    OK(hipMemGetInfo(&before, &total));
    EQUAL(hipMalloc(&address, before + 1), hipErrorOutOfMemory);
    int *ints = device_ints(100);
    OK(hipMemGetInfo(&after, &total));
    EQUAL(before - after, 400);
    OK(hipMemGetAddressRange(&base, &size, ints + 99));
    EQUAL(base, ints);
    EQUAL(size, 400);
    EQUAL(hipMemGetAddressRange(&base, &size, ints + 100), hipErrorNotFound);

    EQUAL(hipFree(ints + 1), hipErrorInvalidValue);
    EQUAL(hipHostFree(ints), hipErrorInvalidValue);
    OK(hipFree(ints));
    EQUAL(hipFree(ints), hipErrorInvalidValue);
    OK(hipMemGetInfo(&after, &total));
    EQUAL(after, before);
}

SCENARIO(a_transfer_outside_its_allocation_is_refused) {
    int *ints = device_ints(4), *freed = device_ints(4), host[8] = {};
    OK(hipFree(freed));
    EQUAL(hipMemcpyHtoD(ints + 1, host, 16), hipErrorInvalidValue);
    EQUAL(hipMemcpyDtoH(host, ints, 17), hipErrorInvalidValue);
    EQUAL(hipMemcpyDtoD(ints, host, 4), hipErrorInvalidValue);
    EQUAL(hipMemcpyHtoD(host, host + 4, 4), hipErrorInvalidValue);
    EQUAL(hipMemcpy(host, freed, 4, hipMemcpyDefault), hipErrorInvalidValue);
    EQUAL(hipMemcpy(nullptr, ints, 4, hipMemcpyDefault), hipErrorInvalidValue);
    EQUAL(hipMemcpy(host, ints, 4, hipMemcpyKind(7)), hipErrorInvalidMemcpyDirection);
    EQUAL(hipMemcpy2D(ints, 4, host, 8, 8, 2, hipMemcpyDefault), hipErrorInvalidPitchValue);
    EQUAL(hipMemcpy2D(ints, 12, host, 8, 8, 2, hipMemcpyDefault), hipErrorInvalidValue);
    EQUAL(hipMemsetD32(ints, 0, 5), hipErrorInvalidValue);
    EQUAL(hipMemsetD32(ints, 0, SIZE_MAX / 4 + 2), hipErrorInvalidValue);
    EQUAL(hipMemsetD16((char *)ints + 1, 0, 1), hipErrorInvalidValue);
    EQUAL(hipMemset(host, 0, 4), hipErrorInvalidValue);
}

SCENARIO(fills_and_pitched_copies_touch_only_their_elements) {
    char *rows, text[13] = {};
    size_t pitch;
    OK(hipMallocPitch((void **)&rows, &pitch, 6, 2));
    EQUAL(pitch, 256);
    OK(hipMemset2D(rows, pitch, '.', 6, 2));
    OK(hipMemsetD16(rows + 2, 'a' | 'b' << 8, 1));
    OK(hipMemsetD32(rows + pitch, 'w' | 'x' << 8 | 'y' << 16 | 'z' << 24, 1));
    OK(hipMemsetD8(rows + 5, '!', 1));
    OK(hipMemcpyDtoD(rows + pitch + 5, rows + 2, 1));
    OK(hipMemcpy2D(text, 6, rows, pitch, 6, 2, hipMemcpyDeviceToHost));
    TRUE(std::string(text) == "..ab.!wxyz.a");
}

SCENARIO(an_async_copy_is_done_with_pageable_memory_when_it_returns) {
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    for (size_t count : {1, 1 << 16}) {
        std::vector<int> host(count, 7);
        int *ints = device_ints(count);
        OK(hipMemcpyHtoDAsync(ints, host.data(), count * 4, stream));
        host.back() = 0;
        OK(hipMemcpyDtoHAsync(host.data(), ints, count * 4, stream));
        EQUAL(host.back(), 7);
    }
}

SCENARIO(kernels_reach_pinned_managed_and_registered_memory) {
    int *managed, own[4], *mapped;
    OK(hipMallocManaged(&managed, 4));
    EQUAL(hipHostGetDevicePointer((void **)&mapped, own, 0), hipErrorInvalidValue);
    OK(hipHostRegister(own, sizeof own, hipHostRegisterMapped));
    EQUAL(hipHostRegister(own + 3, 8, 0), hipErrorHostMemoryAlreadyRegistered);
    OK(hipHostGetDevicePointer((void **)&mapped, own + 1, 0));
    for (int *number : {managed, mapped, pinned_ints(1)}) {
        *number = 4;
        append<<<1, 1>>>(number, 2);
        OK(hipDeviceSynchronize());
        EQUAL(*number, 42);
    }
    OK(hipHostUnregister(own));
    EQUAL(hipHostUnregister(own), hipErrorHostMemoryNotRegistered);
    OK(hipFree(managed));
}
