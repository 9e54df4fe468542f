// Exit and fork under the CUDA runtime, whose exit handlers call the driver.
#include <sys/wait.h>

#include <thread>

#include "check.h"

// It makes progress, so it is not taken for a hang.
__global__ void count_for_ever(volatile unsigned *count) {
  for (;;) *count = *count + 1;
}

__global__ void set(volatile unsigned *word, unsigned value) { *word = value; }

static volatile unsigned *shared_word() {
  unsigned *word;
  OK(cudaMallocHost(&word, 4));
  *word = 0;
  return word;
}

static void exit_with_a_kernel_running() {
  volatile unsigned *count = shared_word();
  count_for_ever<<<1, 1>>>(count);
  while (*count == 0) WANT(cudaStreamQuery(0), cudaErrorNotReady);
}

static void exit_with_a_thread_waiting() {
  volatile unsigned *count = shared_word();
  count_for_ever<<<1, 1>>>(count);
  std::thread(cudaDeviceSynchronize).detach();
  while (*count == 0) usleep(1000);
}

static void a_child_that_only_exits() {
  int status;
  volatile unsigned *word = shared_word();
  set<<<1, 1>>>(word, 1);
  if (fork() == 0) exit(0);
  TRUE(wait(&status) > 0);
  WANT(status, 0);
  set<<<1, 1>>>(word, 2);
  OK(cudaDeviceSynchronize());
  WANT(*word, 2);
}

MAIN(PART(exit_with_a_kernel_running), PART(exit_with_a_thread_waiting), PART(a_child_that_only_exits))
