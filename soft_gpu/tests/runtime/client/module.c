// The code object that the module and loader tests start from.
#define KERNEL __attribute__((amdgpu_kernel, visibility("protected"))) void

__attribute__((visibility("protected"))) int bias = 1000;
__attribute__((visibility("hidden"))) int hidden = 1;
// Needs a relocation.
__attribute__((visibility("protected"))) int *bias_address = &bias;

KERNEL idle(void) {}

KERNEL sum(char small, int *out, int large) { *out = small + large + *bias_address; }

__attribute__((amdgpu_flat_work_group_size(1, 64))) KERNEL tiled(int *out) {
    static volatile __attribute__((address_space(3), loader_uninitialized)) int tile[5000];
    tile[__builtin_amdgcn_workitem_id_x()] = 1;
    *out = tile[0];
}

KERNEL read_hostcall_slot(int *out) {
    *out = ((__attribute__((address_space(4))) const int *)__builtin_amdgcn_implicitarg_ptr())[20];
}

static __attribute__((noinline)) int triangle(int n) {
    volatile int kept = n;
    int below = n ? triangle(n - 1) : 0;
    return below + kept;
}

KERNEL recurse(int *out, int depth) { *out = triangle(depth); }

#ifdef IMPORT
extern __attribute__((visibility("default"))) int imported;
KERNEL read_imported(int *out) { *out = imported; }
#endif
