/* Sixteen threads load, launch and free on their own streams for $SECONDS_TO_RUN. */
#include <malloc.h>
#include <pthread.h>
#include <time.h>

#include "affine.h"

enum { THREADS = 16, WORDS = 64 };

static CUcontext context;
static time_t deadline;

static void one_round(unsigned scale, unsigned offset) {
  unsigned results[WORDS];
  CUmodule module;
  CUfunction affine;
  CUdeviceptr words;
  CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
  int pooled = offset % 2;
  OK(cuModuleLoadData(&module, AFFINE) || cuModuleGetFunction(&affine, module, "affine"));
  OK(pooled ? cuMemAllocAsync(&words, sizeof results, stream) : cuMemAlloc(&words, sizeof results));
  OK(cuMemsetD32Async(words, 3, WORDS, stream));
  void *arguments[] = {&words, &scale, &offset};
  for (int i = 0; i < 2; i++) OK(cuLaunchKernel(affine, 1, 1, 1, WORDS, 1, 1, 0, stream, arguments, NULL));
  OK(cuMemcpyDtoHAsync(results, words, sizeof results, stream));
  OK(pooled ? cuMemFreeAsync(words, stream) : cuMemFree(words));
  OK(cuStreamSynchronize(stream));
  for (int i = 0; i < WORDS; i++) WANT(results[i], (3 * scale + offset) * scale + offset);
  OK(cuModuleUnload(module) || cuStreamDestroy(stream));
}

static void *work(void *number) {
  size_t rounds = 0;
  OK(cuCtxSetCurrent(context));
  do one_round((size_t)number + 2, rounds++);
  while (rounds < 2 || time(NULL) < deadline);
  return (void *)rounds;
}

static size_t crowd_for(int seconds) {
  pthread_t threads[THREADS];
  size_t total = 0;
  deadline = time(NULL) + seconds;
  for (size_t i = 0; i < THREADS; i++) OK(pthread_create(threads + i, NULL, work, (void *)i));
  for (size_t i = 0, rounds; i < THREADS; i++, total += rounds) OK(pthread_join(threads[i], (void **)&rounds));
  OK(cuCtxSynchronize());
  return total;
}

static void sixteen_threads(void) {
  size_t free_before, free_after;
  context = start();
  crowd_for(0);
  OK(cuMemGetInfo(&free_before, NULL));
  long long heap = mallinfo2().uordblks;
  size_t rounds = crowd_for(atoi(getenv("SECONDS_TO_RUN")));
  long long growth = (long long)mallinfo2().uordblks - heap;
  printf("%zu rounds, and the heap grew by %lld bytes\n", rounds, growth);
  OK(cuMemGetInfo(&free_after, NULL));
  WANT(free_after, free_before);
  /* Tables and the C library's caches keep a little, however many rounds there are. */
  TRUE(growth < 64 << 10);
}

MAIN(PART(sixteen_threads))
