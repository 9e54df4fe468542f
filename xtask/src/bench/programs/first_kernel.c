/* `first_kernel PTX NAME` prints the milliseconds from `cuModuleLoadData` until that kernel is ready,
 * and the megabytes by which loading raised the process's peak. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define OK(call) do { if (call) return fprintf(stderr, "%s failed\n", #call), 1; } while (0)

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static double megabytes(const char *format) {
  char line[256];
  double kibibytes = 0;
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status)) sscanf(line, format, &kibibytes);
  fclose(status);
  return kibibytes * 1024 / 1e6;
}

int main(int argc, char **argv) {
  char *text = NULL;
  size_t capacity = 0;
  CUcontext context;
  CUmodule module;
  CUfunction kernel;
  OK(argc != 3 || getdelim(&text, &capacity, 0, fopen(argv[1], "r")) < 0);
  OK(cuInit(0) || cuCtxCreate(&context, NULL, 0, 0));

  double resident = megabytes("VmRSS: %lf"), start = milliseconds();
  OK(cuModuleLoadData(&module, text));
  double peak = megabytes("VmHWM: %lf");
  OK(cuModuleGetFunction(&kernel, module, argv[2]));
  printf("%f %f\n", milliseconds() - start, peak - resident);
}
