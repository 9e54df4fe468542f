/* Launches an empty kernel through the driver, and straight through the HIP library that the driver
 * has opened. Prints each way's nanoseconds and allocations for one launch.
 * Usage: launch_cost PTX CODE_OBJECT HIP_LIBRARY */
#include <dlfcn.h>
#include <time.h>

#include "driver.h"

enum { LAUNCHES = 2000, ROUNDS = 50 };

/* Counts this thread's allocations in every library. */
static __thread size_t allocations;
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return allocations++, __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return allocations++, __libc_realloc(old, size); }
int posix_memalign(void **place, size_t alignment, size_t size) {
  return allocations++, !(*place = __libc_memalign(alignment, size));
}

/* HIP's function has the parameters of CUDA's. */
struct Way {
  __typeof__(cuLaunchKernel) *launch;
  CUfunction kernel;
  double nanoseconds, allocations;
};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

/* Keeps the least of each figure. The kernels run in the wait, which does not count. */
static void measure(struct Way *way) {
  size_t before = allocations;
  double start = now();
  for (int i = 0; i < LAUNCHES; i++) OK(way->launch(way->kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
  double time = (now() - start) / LAUNCHES, count = (double)(allocations - before) / LAUNCHES;
  if (time < way->nanoseconds) way->nanoseconds = time;
  if (count < way->allocations) way->allocations = count;
  OK(cuCtxSynchronize());
}

int main(int argc, char **argv) {
  static char code_object[1 << 16];
  CUmodule module;
  WANT(argc, 4);
  start();
  void *hip = dlopen(argv[3], RTLD_NOW);
  FILE *file = fopen(argv[2], "rb");
  TRUE(hip && file && fread(code_object, 1, sizeof code_object, file));
  __typeof__(cuModuleLoadData) *load = dlsym(hip, "hipModuleLoadData");
  __typeof__(cuModuleGetFunction) *find = dlsym(hip, "hipModuleGetFunction");
  struct Way ways[] = {{cuLaunchKernel, NULL, 1e9, 1e9}, {dlsym(hip, "hipModuleLaunchKernel"), NULL, 1e9, 1e9}};
  OK(cuModuleLoad(&module, argv[1]) || cuModuleGetFunction(&ways[0].kernel, module, "empty"));
  OK(load(&module, code_object) || find(&ways[1].kernel, module, "empty"));

  for (int round = 0; round < 2 * ROUNDS; round++) measure(ways + round % 2);
  for (int i = 0; i < 2; i++) printf("%.0f %g\n", ways[i].nanoseconds, ways[i].allocations);
}
