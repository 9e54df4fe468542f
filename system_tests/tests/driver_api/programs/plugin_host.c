/* Opens the driver $DRIVER by its path, and closes it with a launch and a host function queued. */
#include <dlfcn.h>
#include <semaphore.h>

#include "affine.h"

#define TEXT(name) #name
#define CALL(function, ...) OK(((typeof(function) *)dlsym(driver, TEXT(function)))(__VA_ARGS__))

static void announce(void *semaphore) { sem_post(semaphore); }

static void open_and_close(void) {
  CUdeviceptr word = 0;
  for (unsigned round = 0, scale = 1, offset = 5, sum; round < 3; round++) {
    CUcontext context;
    CUmodule module;
    CUfunction affine;
    sem_t finished;
    void *driver = dlopen(getenv("DRIVER"), RTLD_NOW), *arguments[] = {&word, &scale, &offset};
    TRUE(driver);
    CALL(cuInit, 0);
    CALL(cuDevicePrimaryCtxRetain, &context, 0);
    CALL(cuCtxSetCurrent, context);
    if (round == 0) {
      CALL(cuMemAlloc, &word, 4);
      CALL(cuMemsetD32, word, 0, 1);
    }
    CALL(cuMemcpyDtoH, &sum, word, 4);
    WANT(sum, round * offset);

    OK(sem_init(&finished, 0, 0));
    CALL(cuModuleLoadData, &module, AFFINE);
    CALL(cuModuleGetFunction, &affine, module, "affine");
    CALL(cuLaunchKernel, affine, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
    CALL(cuLaunchHostFunc, NULL, announce, &finished);
    OK(dlclose(driver));
    OK(sem_wait(&finished));
  }
}

MAIN(PART(open_and_close))
