"""Follows ensembles of Lorenz systems with a CuPy kernel, an ensemble for each parameter."""

import cupy as cp
import numpy as np
from stopwatch import Stopwatch

watch = Stopwatch(cp.cuda.runtime.deviceSynchronize)

advance = cp.RawKernel(
    """
    extern "C" __global__ void advance(float4 *points)
    {
        int member = blockIdx.x * blockDim.x + threadIdx.x;
        float4 p = points[member];
        for (int i = 0; i < 20000; i++) {
            float x = 10 * (p.y - p.x), y = p.x * (p.w - p.z) - p.y, z = p.x * p.y - 2.667f * p.z;
            p.x += 1e-3f * x;
            p.y += 1e-3f * y;
            p.z += 1e-3f * z;
        }
        points[member] = p;
    }
    """,
    "advance",
)

start = np.random.default_rng(0).normal(size=(32, 1024, 4)).astype(np.float32)
start[:, :, 3] = np.linspace(20, 40, len(start))[:, None]
ensembles = cp.asarray(start)
heights = cp.zeros((32, 1024), dtype=cp.float32)

for _ in range(60):
    for ensemble in ensembles:
        advance((4,), (256,), (ensemble,))
    heights += ensembles[:, :, 2]
    watch.step()
totals = heights.get()
watch.stop()
print(f"height {totals.mean():.3f}")
