/* Linking at run time. */
#include "driver.h"

/* Each has a private `step`, and a weak `bias`. */
static const char caller[] = PTX_HEADER
    ".extern .func (.param .u32 r) scaled(.param .u32 x);\n"
    ".weak .global .u32 bias = 1;\n"
    ".global .u32 step = 1000;\n"
    ".visible .entry k(.param .u64 out) {\n"
    "  .reg .u32 %r<3>; .reg .u64 %p; .param .u32 x; .param .u32 r;\n"
    "  st.param.u32 [x], 6; call (r), scaled, (x); ld.param.u32 %r0, [r];\n"
    "  ld.global.u32 %r1, [step]; ld.global.u32 %r2, [bias];\n"
    "  add.u32 %r0, %r0, %r1; add.u32 %r0, %r0, %r2;\n"
    "  ld.param.u64 %p, [out]; st.global.u32 [%p], %r0; ret;\n"
    "}\n";
static const char callee[] = PTX_HEADER
    ".visible .global .u32 bias = 500;\n"
    ".global .u32 step = 7;\n"
    ".visible .func (.param .u32 r) scaled(.param .u32 x) {\n"
    "  .reg .u32 %r<2>; ld.param.u32 %r0, [x]; ld.global.u32 %r1, [step];\n"
    "  mul.lo.u32 %r0, %r0, %r1; st.param.u32 [r], %r0; ret;\n"
    "}\n";

static char errors[1000];

static CUlinkState new_linker(void) {
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  static void *values[] = {errors, (void *)sizeof errors};
  CUlinkState linker;
  OK(cuLinkCreate(2, options, values, &linker));
  return linker;
}

static CUresult add(CUlinkState linker, const char *name, const char *ptx) {
  return cuLinkAddData(linker, CU_JIT_INPUT_PTX, (void *)ptx, strlen(ptx) + 1, name, 0, NULL, NULL);
}

/* Loads a copy of the result, after the linker has gone. */
static unsigned run(CUlinkState linker) {
  CUmodule module;
  CUfunction kernel;
  void *image;
  size_t size;
  CUdeviceptr out = zeroed(4);
  OK(cuLinkComplete(linker, &image, &size));
  image = memcpy(malloc(size), image, size);
  OK(cuLinkDestroy(linker));
  OK(cuModuleLoadData(&module, image) || cuModuleGetFunction(&kernel, module, "k"));
  OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&out}, NULL));
  return word_at(out);
}

static void two_modules(void) {
  start();
  CUlinkState linker = new_linker();
  OK(add(linker, "caller", caller) || add(linker, NULL, callee));
  WANT(run(linker), 6 * 7 + 1000 + 500);
  FAILS(cuLinkDestroy(linker), INVALID_HANDLE);
}

/* The archive's `scaled` multiplies by 9. */
static void an_archive(void) {
  start();
  CUlinkState linker = new_linker();
  OK(add(linker, "caller", caller));
  OK(cuLinkAddFile(linker, CU_JIT_INPUT_LIBRARY, getenv("ARCHIVE"), 0, NULL, NULL));
  WANT(run(linker), 6 * 9 + 1000 + 1);
}

/* Each thread counts itself, and after a grid sync adds the count to the result. */
static const char summing[] = PTX_HEADER
    ".extern .func (.param .b64 h) cudaCGGetIntrinsicHandle(.param .b32 scope);\n"
    ".extern .func (.param .b32 r) cudaCGSynchronize(.param .b64 h, .param .b32 flags);\n"
    ".global .u32 total;\n"
    ".visible .entry k(.param .u64 out) {\n"
    "  .reg .u32 %r; .reg .u64 %p; .param .b32 word; .param .b32 status; .param .b64 grid;\n"
    "  red.global.add.u32 [total], 1;\n"
    "  st.param.b32 [word], 1; call (grid), cudaCGGetIntrinsicHandle, (word);\n"
    "  st.param.b32 [word], 0; call (status), cudaCGSynchronize, (grid, word);\n"
    "  ld.volatile.global.u32 %r, [total]; ld.param.u64 %p, [out];\n"
    "  red.global.add.u32 [%p], %r; ret;\n"
    "}\n";

static void device_runtime(void) {
  CUmodule module;
  CUfunction kernel;
  start();
  CUdeviceptr out = zeroed(4);
  OK(cuModuleLoadData(&module, summing) || cuModuleGetFunction(&kernel, module, "k"));
  OK(cuLaunchCooperativeKernel(kernel, 3, 2, 1, 40, 1, 1, 0, NULL, (void *[]){&out}));
  WANT(word_at(out), 240 * 240);
  OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&out}, NULL));
  FAILS(cuCtxSynchronize(), LAUNCH_FAILED);
}

static void faults(void) {
  void *image;
  start();
  CUlinkState linker = new_linker();
  FAILS(cuLinkAddFile(linker, CU_JIT_INPUT_PTX, "/nowhere.ptx", 0, NULL, NULL), FILE_NOT_FOUND);
  FAILS(add(linker, "prose", "not PTX"), INVALID_PTX);
  TRUE(strstr(errors, "prose:1:1"));
  OK(add(linker, "caller", caller));
  FAILS(cuLinkComplete(linker, &image, NULL), INVALID_PTX);
  TRUE(strstr(errors, "`scaled`"));
  OK(add(linker, "one", callee) || add(linker, "another", callee));
  FAILS(cuLinkComplete(linker, &image, NULL), INVALID_PTX);
  TRUE(strstr(errors, "defined in both one and another"));
}

MAIN(PART(two_modules), PART(an_archive), PART(device_runtime), PART(faults))
