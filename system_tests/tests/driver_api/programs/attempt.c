/* attempt IMAGE KERNEL…: runs each kernel with two threads on a buffer of four bytes, and prints
 * how that went.
 * The image is a file, which is loaded from memory. */
#include "driver.h"

static int failed(const char *step, CUresult result) {
  if (result != CUDA_SUCCESS) printf("%s gives %d\n", step, result);
  return result != CUDA_SUCCESS;
}

static void attempt(CUmodule module, const char *name) {
  CUfunction kernel;
  CUdeviceptr buffer = zeroed(4), more;
  void *arguments[] = {&buffer};
  if (failed("look-up", cuModuleGetFunction(&kernel, module, name))) return;
  OK(cuLaunchKernel(kernel, 1, 1, 1, 2, 1, 1, 0, NULL, arguments, NULL));
  if (failed("synchronize", cuCtxSynchronize())) {
    failed("a later allocation", cuMemAlloc(&more, 4));
    failed("a later launch", cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL));
    return;
  }
  printf("%s writes %u\n", name, word_at(buffer));
}

int main(int argc, char **argv) {
  static char image[1 << 16], log[1024] = "unset";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)sizeof log};
  CUmodule module;
  if (failed("init", cuInit(0))) return 0;
  CUcontext context = start();
  FILE *file = fopen(argv[1], "rb");
  TRUE(file && fread(image, 1, sizeof image, file) < sizeof image);
  FAILS(cuModuleLoad(&module, "no such file"), FILE_NOT_FOUND);

  CUresult loaded = cuModuleLoadDataEx(&module, image, 2, options, values);
  WANT(values[1], strlen(log));
  if (failed("load", loaded)) {
    failed("load without a log", cuModuleLoad(&module, argv[1]));
  }
  if (*log) printf("log: %s\n", log);
  if (loaded != CUDA_SUCCESS) return 0;
  for (int i = 2; i < argc; i++) attempt(module, argv[i]);
  OK(cuCtxDestroy(context));
}
