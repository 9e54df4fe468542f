/* Set-up for the programs that call the driver directly. */
#pragma once

#include <cuda.h>

#include "check.h"

#define PTX_HEADER ".version 7.0\n.target sm_75\n.address_size 64\n"

/* Starts the driver, and makes a new context current. */
static inline CUcontext start(void) {
  CUcontext context;
  OK(cuInit(0));
  OK(cuCtxCreate(&context, NULL, 0, 0));
  return context;
}

static inline CUdeviceptr zeroed(size_t bytes) {
  CUdeviceptr memory;
  OK(cuMemAlloc(&memory, bytes));
  OK(cuMemsetD8(memory, 0, bytes));
  return memory;
}

static inline unsigned word_at(CUdeviceptr address) {
  unsigned word;
  OK(cuMemcpyDtoH(&word, address, sizeof word));
  return word;
}
