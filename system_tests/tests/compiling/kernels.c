/* `kernels PTX COUNT THREADS` has each thread load the module, and run `k0` up to `k<COUNT - 1>`.
 * Kernel N stores 1000 + N. With STEP set, the program says `ran` after each and waits for a line. */
#include <pthread.h>

#include "../driver_api/programs/driver.h"

static const char *path;
static int count;
static CUcontext context;
static pthread_barrier_t together;

static void *run_kernels(void *unused) {
  CUmodule module;
  OK(cuCtxSetCurrent(context));
  CUdeviceptr word = zeroed(4);
  pthread_barrier_wait(&together);
  OK(cuModuleLoad(&module, path));
  for (int number = 0; number < count; number++) {
    char name[16];
    CUfunction kernel;
    void *arguments[] = {&word};
    sprintf(name, "k%d", number);
    OK(cuModuleGetFunction(&kernel, module, name));
    OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL));
    WANT(word_at(word), 1000 + number);
    if (getenv("STEP")) {
      puts("ran");
      fflush(stdout);
      getchar();
    }
  }
  return unused;
}

int main(int argc, char **argv) {
  TRUE(argc == 4);
  int thread_count = atoi(argv[3]);
  pthread_t threads[thread_count];
  path = argv[1], count = atoi(argv[2]), context = start();
  pthread_barrier_init(&together, NULL, thread_count);
  for (int i = 0; i < thread_count; i++) OK(pthread_create(&threads[i], NULL, run_kernels, NULL));
  for (int i = 0; i < thread_count; i++) OK(pthread_join(threads[i], NULL));
  return puts("PASS") < 0;
}
