/* A recursive kernel, to fill the stack with. */
#pragma once

#include "driver.h"

/* f(n) = 3 f(n - 1) + n, by way of the last word of a local array of the kernel's. */
#define RECURSION(frame_bytes)                                                                \
  PTX_HEADER                                                                                  \
  ".func (.reg .b32 result) f(.reg .b32 n, .reg .b64 out) {\n"                                \
  "  .reg .b32 below; .reg .pred last;\n"                                                     \
  "  mov.u32 result, 0; setp.eq.u32 last, n, 0; @last ret;\n"                                 \
  "  sub.u32 below, n, 1; call (below), f, (below, out);\n"                                   \
  "  mad.lo.u32 result, below, 3, n; st.u32 [out], result;\n"                                 \
  "}\n"                                                                                       \
  ".entry k(.param .u64 out, .param .u32 depth) {\n"                                          \
  "  .local .align 4 .b8 frame[" #frame_bytes "]; .reg .b32 n; .reg .b64 p;\n"                \
  "  cvta.local.u64 p, frame; add.u64 p, p, " #frame_bytes " - 4;\n"                          \
  "  ld.param.u32 n, [depth]; call (n), f, (n, p); ld.u32 n, [p];\n"                          \
  "  ld.param.u64 p, [out]; st.global.u32 [p], n;\n"                                          \
  "}\n"

/* Gives the launch's code. If that is success, the result has been checked. */
static inline CUresult recurse(const char *ptx, unsigned depth) {
  CUmodule module;
  CUfunction kernel;
  CUdeviceptr out = zeroed(4);
  void *arguments[] = {&out, &depth};
  unsigned expected = 0;
  for (unsigned n = 1; n <= depth; n++) expected = 3 * expected + n;
  OK(cuModuleLoadData(&module, ptx));
  OK(cuModuleGetFunction(&kernel, module, "k"));
  CUresult launched = cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
  if (launched == CUDA_SUCCESS) WANT(word_at(out), expected);
  return launched;
}
