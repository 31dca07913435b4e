"""Fits a logistic regression by gradient descent in CuPy, until it settles or runs out of steps."""

import cupy as cp
from stopwatch import Stopwatch

watch = Stopwatch(lambda: cp.cuda.Device().synchronize())

random = cp.random.default_rng(0)
features = random.standard_normal((400_000, 256), cp.float32)
labels = (features @ random.standard_normal(256, cp.float32) > 0).astype(cp.float32)
weights = cp.zeros(256, cp.float32)

for _ in range(800):
    errors = 1 / (1 + cp.exp(-(features @ weights))) - labels
    gradient = features.T @ errors / len(features)
    weights -= 0.1 * gradient
    watch.step()
    if cp.linalg.norm(gradient) < 1e-6:
        break
fitted = weights.get()
watch.stop()
print(f"largest weight {abs(fitted).max():.5f}")
