/* What the driver API's test programs share. Each is a list of parts, of which the command line
 * names one. Expected codes are those that NVIDIA's manual gives. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WANT(got, want)                                                                       \
  do {                                                                                        \
    long long got_ = (long long)(got), want_ = (long long)(want);                             \
    if (got_ != want_) {                                                                      \
      printf("FAIL line %d: %s is %lld, expected %lld\n", __LINE__, #got, got_, want_);       \
      fflush(stdout);                                                                         \
      _exit(1);                                                                               \
    }                                                                                         \
  } while (0)
#define TRUE(condition) WANT(!!(condition), 1)
#define OK(call) WANT(call, 0)
#define FAILS(call, error) WANT(call, CUDA_ERROR_##error)

struct Part {
  const char *name;
  void (*run)(void);
};
#define PART(function) {#function, function}

#define MAIN(...)                                                                             \
  int main(int argc, char **argv) {                                                           \
    const struct Part parts[] = {__VA_ARGS__};                                                \
    for (size_t i = 0; argc == 2 && i < sizeof parts / sizeof *parts; i++) {                  \
      if (strcmp(argv[1], parts[i].name) == 0) {                                              \
        parts[i].run();                                                                       \
        return puts("PASS") < 0;                                                              \
      }                                                                                       \
    }                                                                                         \
    puts("FAIL: no such part");                                                               \
    return 1;                                                                                 \
  }
