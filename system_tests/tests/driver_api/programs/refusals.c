/* What a program gets when the driver runs on grudging_hip.c. */
#include "recursion.h"

static void releases(void) {
  static char own[4096];
  void *pinned;
  CUstream stream;
  CUevent event;
  CUmodule module;
  CUfunction kernel;
  CUcontext context = start();
  FAILS(cuMemFree(zeroed(4)), UNKNOWN);
  OK(cuMemAllocHost(&pinned, 4));
  FAILS(cuMemFreeHost(pinned), UNKNOWN);
  OK(cuMemHostRegister(own, sizeof own, 0));
  FAILS(cuMemHostUnregister(own), UNKNOWN);
  OK(cuStreamCreate(&stream, 0));
  FAILS(cuStreamDestroy(stream), UNKNOWN);
  OK(cuEventCreate(&event, 0));
  FAILS(cuEventDestroy(event), UNKNOWN);
  OK(cuModuleLoadData(&module, PTX_HEADER ".entry k() { ret; }"));
  OK(cuModuleGetFunction(&kernel, module, "k"));
  OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
  FAILS(cuModuleUnload(module), UNKNOWN);
  OK(cuCtxSynchronize());
  FAILS(cuCtxDestroy(context), UNKNOWN);
}

static void stacks(void) {
  start();
  FAILS(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 4097), INVALID_VALUE);
  OK(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 4096));
  OK(recurse(RECURSION(4), 160));
  FAILS(recurse(RECURSION(20000), 1), LAUNCH_OUT_OF_RESOURCES);
}

MAIN(PART(releases), PART(stacks))
