// Uses every part of a wave's launch state: its arguments, and its block's and threads' ids.
__attribute__((amdgpu_kernel, visibility("protected"))) void place(unsigned *places, float scale) {
    unsigned block = __builtin_amdgcn_workgroup_id_x() + 2 * __builtin_amdgcn_workgroup_id_y() +
                     8 * __builtin_amdgcn_workgroup_id_z();
    unsigned thread = __builtin_amdgcn_workitem_id_x() + 15 * __builtin_amdgcn_workitem_id_y() +
                      45 * __builtin_amdgcn_workitem_id_z();
    places[90 * block + thread] = 100 * block + thread + (unsigned)(scale * scale);
}
