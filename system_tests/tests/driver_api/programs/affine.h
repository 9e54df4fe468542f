/* A kernel whose launches do not commute, so a wrong order shows: v[i] = v[i] * scale + offset. */
#pragma once

#include "driver.h"

#define AFFINE                                                                                \
  PTX_HEADER ".visible .entry affine(.param .u64 v, .param .u32 scale, .param .u32 offset) {\n" \
             "  .reg .u32 %r<4>; .reg .u64 %p;\n"                                             \
             "  ld.param.u64 %p, [v]; ld.param.u32 %r1, [scale]; ld.param.u32 %r2, [offset];\n" \
             "  mov.u32 %r0, %tid.x; mad.wide.u32 %p, %r0, 4, %p;\n"                          \
             "  ld.global.u32 %r3, [%p];\n"                                                   \
             "  mad.lo.u32 %r3, %r3, %r1, %r2; st.global.u32 [%p], %r3; ret;\n"               \
             "}\n"

static inline CUfunction load_affine(void) {
  CUmodule module;
  CUfunction function;
  OK(cuModuleLoadData(&module, AFFINE));
  OK(cuModuleGetFunction(&function, module, "affine"));
  return function;
}

/* On one word. */
static inline CUresult apply(CUfunction affine, CUdeviceptr v, unsigned scale, unsigned offset,
                             CUstream stream) {
  void *arguments[] = {&v, &scale, &offset};
  return cuLaunchKernel(affine, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

static inline CUstream new_stream(unsigned flags) {
  CUstream stream;
  OK(cuStreamCreate(&stream, flags));
  return stream;
}
