// A scenario is a function that runs in a process of its own, since a fault is for life.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

inline std::map<std::string, void (*)()> scenarios;
// The file named after the scenario on the command line, if any.
inline std::vector<char> input_file;

#define SCENARIO(name)                                  \
    static void name();                                 \
    static auto name##_entry = scenarios[#name] = name; \
    static void name()

inline void expect_equal(long long got, long long want, const char *what, const char *file,
                         int line) {
    if (got == want) return;
    printf("FAIL %s:%d: %s is %lld, expected %lld\n", file, line, what, got, want);
    fflush(stdout);
    _Exit(1);
}

#define EQUAL(got, want) \
    expect_equal((long long)(got), (long long)(want), #got, __FILE__, __LINE__)
#define TRUE(condition) EQUAL(bool(condition), true)
#define OK(call) EQUAL(call, hipSuccess)

inline int *device_ints(size_t count) {
    int *address;
    OK(hipMalloc(&address, count * sizeof(int)));
    return address;
}

inline int *pinned_ints(size_t count) {
    int *address;
    OK(hipHostMalloc(&address, count * sizeof(int), 0));
    return address;
}

template <class T> T download(const T *address) {
    T value;
    OK(hipMemcpy(&value, address, sizeof value, hipMemcpyDeviceToHost));
    return value;
}

inline hipStream_t new_stream(unsigned flags = hipStreamDefault) {
    hipStream_t stream;
    OK(hipStreamCreateWithFlags(&stream, flags));
    return stream;
}

inline hipEvent_t new_event(unsigned flags = hipEventDefault) {
    hipEvent_t event;
    OK(hipEventCreateWithFlags(&event, flags));
    return event;
}

// Appends a decimal digit, so that the result spells the order in which launches ran.
__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }
