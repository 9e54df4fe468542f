/* Preloaded, it leaves room for a few bytes of each write to a file in the kernel cache. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int file, const void *bytes, size_t count) {
  char link[32], path[4096] = "";
  sprintf(link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) < 0 || !strstr(path, "/cache/kernels/"))
    return syscall(SYS_write, file, bytes, count);
  syscall(SYS_write, file, bytes, count < 5 ? count : 5);
  errno = ENOSPC;
  return -1;
}
