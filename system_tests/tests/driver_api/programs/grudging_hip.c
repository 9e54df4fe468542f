/* A HIP 6.3 that takes nothing back. Its other functions are the software GPU's, which it links. */
enum { hipErrorUnknown = 999 };

int hipRuntimeGetVersion(int *version) {
  *version = 60342131;
  return 0;
}

int hipFree(void *address) { return hipErrorUnknown; }
int hipHostFree(void *address) { return hipErrorUnknown; }
int hipHostUnregister(void *address) { return hipErrorUnknown; }
int hipStreamDestroy(void *stream) { return hipErrorUnknown; }
int hipEventDestroy(void *event) { return hipErrorUnknown; }
int hipModuleUnload(void *module) { return hipErrorUnknown; }
