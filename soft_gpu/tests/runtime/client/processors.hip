// Prints what each GPU says it is, and what it makes of the code object that it is given.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>

// Whether the object's `place` kernel tells each thread of a small grid where it is.
static bool runs(hipModule_t module) {
    unsigned *places, seen[3 * 4 * 2][2 * 3 * 15];
    hipFunction_t function;
    float scale = 2;
    void *arguments[] = {&places, &scale};
    if (hipModuleGetFunction(&function, module, "place") || hipMalloc(&places, sizeof seen) ||
        hipModuleLaunchKernel(function, 2, 4, 3, 15, 3, 2, 0, nullptr, arguments, nullptr) ||
        hipMemcpy(seen, places, sizeof seen, hipMemcpyDefault))
        return false;
    for (unsigned block = 0; block < 24; block++)
        for (unsigned thread = 0; thread < 90; thread++)
            if (seen[block][thread] != 100 * block + thread + 4) return false;
    return true;
}

int main(int, char **arguments) {
    std::ifstream file(arguments[1]);
    std::string image(std::istreambuf_iterator<char>(file), {});
    int count = 0;
    (void)hipGetDeviceCount(&count);
    for (int gpu = 0; gpu < count; gpu++) {
        hipDeviceProp_t it;
        hipModule_t module;
        if (hipSetDevice(gpu) || hipGetDeviceProperties(&it, gpu)) return 1;
        hipError_t status = hipModuleLoadData(&module, image.data());
        const char *outcome = status ? hipGetErrorName(status) : runs(module) ? "runs" : "wrong";
        printf("%s %d.%d %d %s\n", it.gcnArchName, it.major, it.minor, it.warpSize, outcome);
    }
}
