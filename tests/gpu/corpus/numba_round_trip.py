"""Grows a population in each of many cells, with a Numba kernel."""

import numpy as np
from stopwatch import Stopwatch

np.row_stack = np.vstack  # numba-cuda still uses it, and NumPy 2.5 has dropped it
from numba import cuda  # noqa: E402

watch = Stopwatch(cuda.synchronize)


@cuda.jit
def grow(population, rates):
    cell = cuda.grid(1)
    if cell < population.size:
        population[cell] += rates[cell] * population[cell] * (1 - population[cell])


cells = 1 << 19
random = np.random.default_rng(0)
rates = cuda.to_device(random.uniform(0.005, 0.02, cells))
population = random.uniform(0.01, 0.1, cells)

for _ in range(240):
    grow[cells // 256, 256](population, rates)
    watch.step()
watch.stop()
print(f"population {population.mean():.6f}")
