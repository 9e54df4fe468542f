// The order of queued work, events and host functions.
#pragma once

#include <atomic>
#include <thread>

#include "scenario.h"

inline int *pinned_zero() { return &(*pinned_ints(1) = 0); }

// Forgotten work starts by itself in the end, so a stalled process may see it done. A result that
// rests on work being put off therefore gets several attempts.
template <class Attempt> void expect_deferred(Attempt attempt, int want) {
    int got = attempt();
    for (int retries = 3; retries > 0 && got != want; retries--) got = attempt();
    EQUAL(got, want);
}

SCENARIO(a_wait_runs_only_what_it_depends_on) {
    expect_deferred([] {
        int *order = pinned_zero();
        hipStream_t first = new_stream(), second = new_stream();
        hipStream_t apart = new_stream(hipStreamNonBlocking);
        append<<<1, 1, 0, apart>>>(order, 1);
        append<<<1, 1, 0, first>>>(order, 2);
        append<<<1, 1, 0, second>>>(order, 3);
        OK(hipStreamSynchronize(second));
        OK(hipStreamSynchronize(nullptr));
        OK(hipStreamDestroy(apart));
        return *order;
    }, 321);
}

SCENARIO(the_null_stream_takes_turns_with_blocking_streams) {
    int *order = pinned_zero();
    hipStream_t last = new_stream();
    append<<<1, 1, 0, new_stream()>>>(order, 1);
    append<<<1, 1>>>(order, 2);
    append<<<1, 1, 0, hipStreamPerThread>>>(order, 3);
    append<<<1, 1>>>(order, 4);
    append<<<1, 1, 0, last>>>(order, 5);
    OK(hipStreamSynchronize(last));
    EQUAL(*order, 12345);
}

SCENARIO(a_stream_waits_for_the_record_that_an_event_held) {
    expect_deferred([] {
        int *order = pinned_zero();
        hipStream_t producer = new_stream(), consumer = new_stream();
        hipEvent_t event = new_event();
        append<<<1, 1, 0, producer>>>(order, 1);
        OK(hipEventRecord(event, producer));
        OK(hipStreamWaitEvent(consumer, event, 0));
        append<<<1, 1, 0, producer>>>(order, 3);
        OK(hipEventRecord(event, producer));
        append<<<1, 1, 0, consumer>>>(order, 2);
        OK(hipStreamSynchronize(consumer));
        OK(hipEventSynchronize(event));
        return *order;
    }, 123);
}

SCENARIO(a_query_never_blocks_and_polling_makes_progress) {
    static std::atomic<bool> released;
    hipStream_t stream = new_stream();
    hipEvent_t start = new_event(), stop = new_event();
    int *number = pinned_zero();
    float milliseconds;
    OK(hipEventRecord(start, stream));
    OK(hipLaunchHostFunc(stream, [](void *) { while (!released) std::this_thread::yield(); }, 0));
    append<<<1, 1, 0, stream>>>(number, 1);
    OK(hipEventRecord(stop, stream));
    EQUAL(hipStreamQuery(stream), hipErrorNotReady);
    EQUAL(hipEventElapsedTime(&milliseconds, start, stop), hipErrorNotReady);
    OK(hipGetLastError());

    released = true;
    while (hipEventQuery(stop) == hipErrorNotReady) {}
    EQUAL(*number, 1);
    OK(hipStreamQuery(stream));
    OK(hipEventElapsedTime(&milliseconds, start, stop));
    TRUE(milliseconds > 0);
}

SCENARIO(work_that_nothing_waits_for_runs_in_the_end) {
    static std::atomic<int> seen;
    int *number = pinned_zero();
    append<<<1, 1>>>(number, 7);
    OK(hipLaunchHostFunc(nullptr, [](void *number) { seen = *(int *)number; }, number));
    while (!seen) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    EQUAL(seen, 7);
}

SCENARIO(stale_and_foreign_handles_are_refused) {
    hipStream_t stream = new_stream();
    hipEvent_t event = new_event(), untimed = new_event(hipEventDisableTiming);
    float milliseconds;
    OK(hipEventQuery(event));
    EQUAL(hipEventElapsedTime(&milliseconds, event, event), hipErrorInvalidHandle);
    OK(hipEventRecord(untimed, stream));
    EQUAL(hipEventElapsedTime(&milliseconds, untimed, untimed), hipErrorInvalidHandle);
    EQUAL(hipEventCreateWithFlags(&event, hipEventInterprocess), hipErrorInvalidValue);
    EQUAL(hipStreamCreateWithFlags(&stream, 2), hipErrorInvalidValue);

    EQUAL(hipStreamSynchronize((hipStream_t)event), hipErrorInvalidHandle);
    EQUAL(hipStreamDestroy(nullptr), hipErrorInvalidHandle);
    OK(hipStreamDestroy(stream));
    EQUAL(hipStreamDestroy(stream), hipErrorInvalidHandle);
    EQUAL(hipEventRecord(event, stream), hipErrorInvalidHandle);
    OK(hipEventSynchronize(untimed));
    OK(hipEventDestroy(event));
    EQUAL(hipEventQuery(event), hipErrorInvalidHandle);
}

SCENARIO(threads_share_the_device) {
    std::vector<std::thread> threads;
    for (int digit = 1; digit <= 8; digit++)
        threads.emplace_back([digit] {
            for (int round = 0; round < 50; round++) {
                hipStream_t stream = new_stream();
                int *number = device_ints(1);
                OK(hipMemsetD32Async(number, round, 1, stream));
                append<<<1, 1>>>(number, digit);
                append<<<1, 1, 0, stream>>>(number, digit);
                EQUAL(download(number), round * 100 + digit * 11);
                OK(hipStreamDestroy(stream));
                OK(hipFree(number));
            }
        });
    for (auto &thread : threads) thread.join();
}
