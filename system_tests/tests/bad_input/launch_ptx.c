/* Usage: launch_ptx FILE KERNEL...
 * Loads PTX and runs each kernel, which takes no arguments. Prints how each ended. */
#include <cuda.h>
#include <stdio.h>

static const char *name_of(CUresult result) {
    const char *name = "an unknown code";
    cuGetErrorName(result, &name);
    return name;
}

static CUresult load(CUmodule *module, const char *file) {
    CUdevice device;
    CUcontext context;
    CUresult result = cuInit(0);
    if (!result) result = cuDeviceGet(&device, 0);
    if (!result) result = cuDevicePrimaryCtxRetain(&context, device);
    if (!result) result = cuCtxSetCurrent(context);
    return result ? result : cuModuleLoad(module, file);
}

static CUresult run(CUmodule module, const char *kernel) {
    CUfunction function;
    CUresult result = cuModuleGetFunction(&function, module, kernel);
    if (!result) result = cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL);
    return result ? result : cuCtxSynchronize();
}

int main(int argc, char **argv) {
    CUmodule module;
    CUresult loaded = load(&module, argv[1]);
    printf("load: %s\n", name_of(loaded));
    for (int i = 2; !loaded && i < argc; i++)
        printf("%s: %s\n", argv[i], name_of(run(module, argv[i])));
    return 0;
}
