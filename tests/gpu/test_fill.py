"""A report's fill against the GPU's own count of busy multiprocessors. It needs the GPU alone."""

import subprocess
import time
from typing import NamedTuple

import pytest

from harness import GPUGAP, fixes, gpu_program, report

nvml = pytest.importorskip("pynvml", reason="nvidia-ml-py is not installed")

THREADS = 128
ONE_BLOCK_FITS = 200 * 1024  # bytes of shared memory


class Grid(NamedTuple):
    blocks: int
    streams: int = 1
    shared_bytes: int = 0
    is_uneven: bool = False


ONE_WAVE = {
    **{str(blocks): Grid(blocks) for blocks in (1, 8, 33, 66, 132, 264, 1056)},
    "4x16": Grid(16, streams=4),
}
GRIDS = {
    **ONE_WAVE,
    "140-even": Grid(140, shared_bytes=ONE_BLOCK_FITS),
    "140-uneven": Grid(140, shared_bytes=ONE_BLOCK_FITS, is_uneven=True),
}


@pytest.fixture(scope="module")
def measure_busy_share():
    """Gives a function that returns the share of multiprocessors that work in the next 0.3 s."""
    try:
        nvml.nvmlInit()
        if nvml.nvmlDeviceGetCount() != 1:
            pytest.skip("with several GPUs, NVML's first may not be CUDA's")
        device = nvml.nvmlDeviceGetHandleByIndex(0)
        if not nvml.nvmlGpmQueryDeviceSupport(device).isSupportedDevice:
            pytest.skip("this GPU does not support GPM")
        first, second = nvml.nvmlGpmSampleAlloc(), nvml.nvmlGpmSampleAlloc()
        nvml.nvmlGpmSampleGet(device, first)
    except nvml.NVMLError as error:
        pytest.skip(f"NVML gives no GPM samples: {error}")

    def measure():
        nvml.nvmlGpmSampleGet(device, first)
        time.sleep(0.3)
        nvml.nvmlGpmSampleGet(device, second)
        request = nvml.c_nvmlGpmMetricsGet_t()
        request.version, request.numMetrics = nvml.NVML_GPM_METRICS_GET_VERSION, 1
        request.sample1, request.sample2 = first, second
        request.metrics[0].metricId = nvml.NVML_GPM_METRIC_SM_UTIL
        metric = nvml.nvmlGpmMetricsGet(request).metrics[0]
        assert metric.nvmlReturn == nvml.NVML_SUCCESS
        return metric.value / 100

    yield measure
    nvml.nvmlGpmSampleFree(first)
    nvml.nvmlGpmSampleFree(second)
    nvml.nvmlShutdown()


@pytest.mark.parametrize("name", GRIDS)
def test_fill_is_a_close_bound_on_what_the_gpu_counts(measure_busy_share, trace, capsys, name):
    grid = GRIDS[name]
    shape = [grid.blocks, THREADS, grid.shared_bytes, grid.streams, int(grid.is_uneven)]
    command = [GPUGAP, "record", "-o", trace, "--", gpu_program("grids"), *shape]
    with subprocess.Popen(map(str, command), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "busy\n"
        time.sleep(0.08)
        measured = measure_busy_share()
        measured_until = time.monotonic()
        busy_until = process.stdout.read()
    assert process.returncode == 0
    assert measured_until < float(busy_until), "the kernels ended before the second sample"

    result = report(trace)
    fill = result["devices"][0]["fill"]
    with capsys.disabled():
        print(f"\nblocks {name}: fill {fill:.4f}, GPM {measured:.4f}", end=" ")
    assert fill >= measured - 0.005
    if name in ONE_WAVE:
        assert fill <= 1.5 * measured + 0.02
    if grid.blocks <= 8:
        assert "fill-gpu" in fixes(result)
    if grid.blocks >= 132:
        assert "fill-gpu" not in fixes(result)
