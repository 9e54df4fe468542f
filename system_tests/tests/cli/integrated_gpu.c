/* A HIP whose first GPU is an old one. Its other functions are the software GPU's, which it links. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

enum { ARCHITECTURE_OFFSET = 1160 };

int hipGetDevicePropertiesR0600(char *properties, int device) {
  int (*real)(char *, int) = dlsym(RTLD_NEXT, "hipGetDevicePropertiesR0600");
  int status = real(properties, device);
  if (device == 0) strcpy(properties + ARCHITECTURE_OFFSET, "gfx801:xnack-");
  return status;
}
