/* Calls each function that is named on the command line with nothing but zeros: before `cuInit`, and
 * then in a context. Prints its name and the two results. */
#include <dlfcn.h>

#include "driver.h"

static int call(const char *name) {
  int (*function)(long, long, long, long, long, long, long, long, long, long, long, long) =
      dlsym(dlopen(NULL, RTLD_NOW), name);
  return function(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
}

int main(int argc, char **argv) {
  int early[argc];
  for (int i = 1; i < argc; i++) early[i] = call(argv[i]);
  for (int i = 1; i < argc; i++) {
    CUcontext context = start();
    printf("%s %d %d\n", argv[i], early[i], call(argv[i]));
    OK(cuCtxDestroy(context));
  }
}
