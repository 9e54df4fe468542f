"""Writes Warp's PTX for a few kernels and their adjoints. Needs no GPU.

Usage: warp_kernels.py OUTPUT
"""

# Warp is not installed beside the linters.
# mypy: disable-error-code="import-not-found, untyped-decorator"

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import warp as wp


@wp.kernel
def fall(positions: wp.array[wp.vec3], velocities: wp.array[wp.vec3], step: float) -> None:
    i = wp.tid()
    velocity = velocities[i] + wp.vec3(0.0, -9.8, 0.0) * step
    velocities[i] = velocity
    positions[i] = positions[i] + velocity * step


@wp.kernel
def spin(points: wp.array[wp.vec3], angle: float, turned: wp.array[wp.vec3]) -> None:
    i = wp.tid()
    rotation = wp.quat_from_axis_angle(wp.normalize(wp.vec3(1.0, 1.0, 0.0)), angle)
    turned[i] = wp.quat_rotate(rotation, points[i])


@wp.kernel
def jittered_length(points: wp.array[wp.vec3], seed: int, total: wp.array[float]) -> None:
    i = wp.tid()
    state = wp.rand_init(seed, i)
    wp.atomic_add(total, 0, wp.length(points[i]) + wp.randn(state))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        wp.config.kernel_cache_dir = folder
        wp.compile_aot_module(__name__, arch=75, module_dir=folder, use_ptx=True)
        (module,) = Path(folder).rglob("*.ptx")
        shutil.copyfile(module, sys.argv[1])
