"""Writes Numba's PTX for one kernel. Needs no GPU.

Usage: numba_kernels.py OUTPUT KERNEL release|debug
"""

# Numba is not installed beside the linters.
# mypy: disable-error-code="import-not-found"

import math
import sys
from pathlib import Path

from numba import cuda, float32, float64, int32, void
from numba.types import Array

BINS = 64


def histogram(samples: Array, counts: Array) -> None:
    """Counts samples from 0 to 1, first in shared memory. A block has BINS threads."""
    partial = cuda.shared.array(BINS, int32)
    partial[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), samples.size, cuda.gridsize(1)):
        cuda.atomic.add(partial, int(samples[i] * BINS) % BINS, 1)
    cuda.syncthreads()
    cuda.atomic.add(counts, cuda.threadIdx.x, partial[cuda.threadIdx.x])


def ripple(heights: Array, time: float) -> None:
    """A damped circular wave."""
    row, column = cuda.grid(2)
    if row < heights.shape[0] and column < heights.shape[1]:
        distance = math.sqrt(row * row + column * column)
        heights[row, column] = math.sin(distance - time) * math.exp(-distance / time)


KERNELS = {
    "histogram": (histogram, void(float32[:], int32[:])),
    "ripple": (ripple, void(float64[:, :], float64)),
}

if __name__ == "__main__":
    output, name, mode = sys.argv[1:]
    debug = mode == "debug"
    ptx, _ = cuda.compile_ptx(*KERNELS[name], cc=(7, 5), debug=debug, opt=not debug)
    Path(output).write_text(ptx)
