// The module calls, on the code object built from `module.c`.
#pragma once

#include "scenario.h"

inline hipModule_t load_input() {
    hipModule_t module;
    OK(hipModuleLoadData(&module, input_file.data()));
    return module;
}

inline hipFunction_t input_kernel(const char *name) {
    hipFunction_t function;
    OK(hipModuleGetFunction(&function, load_input(), name));
    return function;
}

inline hipError_t launch(hipFunction_t function, dim3 grid, dim3 block, unsigned lds_bytes,
                         void **parameters, void **extra = nullptr) {
    return hipModuleLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                 lds_bytes, nullptr, parameters, extra);
}

SCENARIO(print_load_status) {
    hipModule_t module;
    puts(hipGetErrorName(hipModuleLoadData(&module, input_file.data())));
}

SCENARIO(only_exported_symbols_are_found_and_only_until_unload) {
    hipModule_t module = load_input();
    hipFunction_t function;
    hipDeviceptr_t address;
    size_t size;
    OK(hipModuleGetGlobal(&address, &size, module, "bias"));
    EQUAL(size, 4);
    EQUAL(download((int *)address), 1000);
    EQUAL(hipModuleGetGlobal(&address, &size, module, "hidden"), hipErrorNotFound);
    EQUAL(hipModuleGetFunction(&function, module, "bias"), hipErrorNotFound);
    EQUAL(hipModuleGetFunction(&function, module, nullptr), hipErrorInvalidValue);
    OK(hipModuleGetFunction(&function, module, "idle"));

    OK(hipModuleUnload(module));
    EQUAL(hipModuleUnload(module), hipErrorInvalidHandle);
    EQUAL(launch(function, 1, 1, 0, nullptr), hipErrorInvalidHandle);
    EQUAL(hipMemset(address, 0, 4), hipErrorInvalidValue);
    EQUAL(hipModuleLoadData(&module, nullptr), hipErrorInvalidValue);
}

SCENARIO(arguments_come_in_exactly_one_of_two_forms) {
    hipFunction_t sum = input_kernel("sum");
    struct { char small; int *out; int large; } packed = {3, device_ints(1), 40};
    size_t size = 20;
    void *parameters[] = {&packed.small, &packed.out, &packed.large};
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     HIP_LAUNCH_PARAM_END};

    OK(launch(sum, 1, 1, 0, parameters));
    packed.large = 50;
    EQUAL(download(packed.out), 1043);
    OK(launch(sum, 1, 1, 0, nullptr, extra));
    packed.large = 60;
    EQUAL(download(packed.out), 1053);

    EQUAL(launch(sum, 1, 1, 0, parameters, extra), hipErrorInvalidValue);
    EQUAL(launch(sum, 1, 1, 0, nullptr, nullptr), hipErrorInvalidValue);
    EQUAL(launch(input_kernel("idle"), 1, 1, 0, nullptr, extra), hipErrorLaunchOutOfResources);
    size = 19;
    EQUAL(launch(sum, 1, 1, 0, nullptr, extra), hipErrorInvalidValue);
    size = 20;
    extra[4] = nullptr;  // CUDA's terminator
    EQUAL(launch(sum, 1, 1, 0, nullptr, extra), hipErrorInvalidValue);
}

SCENARIO(launches_keep_to_the_limits_of_device_and_kernel) {
    hipFunction_t idle = input_kernel("idle"), tiled = input_kernel("tiled");
    int *out = device_ints(1);
    void *parameters[] = {&out};
    OK(launch(idle, 2, dim3(16, 8, 8), 65536, nullptr));
    EQUAL(launch(idle, dim3(1, 0, 1), 1, 0, nullptr), hipErrorInvalidValue);
    EQUAL(launch(idle, 1, dim3(16, 8, 9), 0, nullptr), hipErrorInvalidValue);
    EQUAL(launch(idle, 1 << 22, 1024, 0, nullptr), hipErrorInvalidValue);
    EQUAL(launch(idle, dim3(1, 65537, 1), 1, 0, nullptr), hipErrorInvalidValue);
    OK(launch(tiled, 1, 64, 65536 - 20000, parameters));
    EQUAL(launch(tiled, 1, 64, 65537 - 20000, parameters), hipErrorInvalidValue);
    EQUAL(launch(tiled, 1, 65, 0, parameters), hipErrorLaunchFailure);
    OK(hipDeviceSynchronize());
}

SCENARIO(attributes_and_occupancy_follow_the_metadata) {
    hipFunction_t idle = input_kernel("idle"), tiled = input_kernel("tiled");
    int value;
    OK(hipFuncGetAttribute(&value, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, tiled));
    EQUAL(value, 64);
    OK(hipFuncGetAttribute(&value, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, tiled));
    EQUAL(value, 20000);
    OK(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&value, idle, 256, 0));
    EQUAL(value, 2048 / 256);
    OK(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&value, tiled, 64, 0));
    EQUAL(value, 65536 / 20480);
    OK(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&value, tiled, 64, 50000));
    EQUAL(value, 0);
}

SCENARIO(unlisted_hidden_arguments_are_poisoned) {
    int *out = device_ints(1);
    void *parameters[] = {&out};
    OK(launch(input_kernel("read_hostcall_slot"), 1, 1, 0, parameters));
    EQUAL(download((unsigned *)out), 0xcdcdcdcd);
}

SCENARIO(print_launch_status) {
    puts(hipGetErrorName(launch(input_kernel("idle"), 1, 1, 0, nullptr)));
}

SCENARIO(recursion_gets_the_stack_limit_and_no_more) {
    int *out = device_ints(1), depth = 200;
    void *parameters[] = {&out, &depth};
    size_t limit;
    OK(hipDeviceGetLimit(&limit, hipLimitStackSize));
    EQUAL(limit, 1024);
    EQUAL(hipDeviceSetLimit(hipLimitPrintfFifoSize, 4096), hipErrorUnsupportedLimit);
    EQUAL(hipDeviceSetLimit(hipLimitStackSize, 1 << 20), hipErrorInvalidValue);

    OK(hipDeviceSetLimit(hipLimitStackSize, 32768));
    OK(launch(input_kernel("recurse"), 1, 1, 0, parameters));
    EQUAL(download(out), 200 * 201 / 2);
    OK(hipDeviceSetLimit(hipLimitStackSize, limit));
    OK(launch(input_kernel("recurse"), 1, 1, 0, parameters));
    EQUAL(hipDeviceSynchronize(), hipErrorIllegalAddress);
}

SCENARIO(print_what_differs_between_releases) {
    int version, *out = device_ints(1);
    OK(hipRuntimeGetVersion(&version));
    printf("version %d\n", version / 100000);
    printf("legacy stream %d\n", hipMemsetAsync(out, 0, 4, hipStreamLegacy));
    printf("2^32 threads %d\n", launch(input_kernel("idle"), 1 << 22, 1024, 0, nullptr));
    OK(hipSetDevice(0));
    printf("last error after a success %d\n", hipGetLastError());
}

SCENARIO(a_recursion_gets_more_than_16_kib) {
    int *out = device_ints(1), depth = 1100;
    void *parameters[] = {&out, &depth};
    size_t limit;
    OK(hipDeviceSetLimit(hipLimitStackSize, 131056));
    OK(hipDeviceGetLimit(&limit, hipLimitStackSize));
    EQUAL(limit, 131056);
    OK(launch(input_kernel("recurse"), 1, 1, 0, parameters));
    EQUAL(download(out), 1100 * 1101 / 2);
}
