"""A GPU that is busy but empty, and data that only travels."""

import pytest

from harness import FIXTURES, finding, fixes, gpugap, prose, query, report, unpack
from timelines import repeat


def kernels(blocks, streams=1, launches=32, **shape):
    """Each step keeps the GPU busy with kernels of 100 us."""

    def step(timeline, now):
        for n in range(launches):
            start = now + 10 + n // streams * 100
            grid = {"grid": [blocks, 1, 1], "stream": 7 + n % streams}
            timeline.launch(now + n / 10, start, 99.9, "iir", **grid, **shape)
        timeline.call("cudaDeviceSynchronize", now + 9, busy + 2)

    busy = launches // streams * 100
    return repeat(step, busy + 12)


@pytest.mark.parametrize(
    ("blocks", "streams", "fill"),
    [(1, 1, 1 / 132), (33, 1, 0.25), (16, 4, 64 / 132), (64, 4, 1), (4000, 1, 1)],
)
def test_fill_is_the_share_of_multiprocessors_that_have_a_block(trace, blocks, streams, fill):
    (device,) = report(kernels(blocks, streams).save(trace))["devices"]
    assert device["fill"] == pytest.approx(fill, rel=0.01)


def test_one_block_launches_are_not_healthy(trace):
    result = report(kernels(1).save(trace))
    (device,) = result["devices"]
    assert fixes(result) == ["fill-gpu"] and not device["healthy"] and "Healthy" not in prose(trace)
    assert result["findings"][0]["saving_ns"] / device["window_ns"] == pytest.approx(
        31 / 32, abs=0.03
    )


def test_low_occupancy_alone_is_no_finding(trace):
    shape = {"block": [128, 1, 1], "registers per thread": 255, "shared memory": 200_000}
    result = report(kernels(132, **shape).save(trace))
    assert fixes(result) == [] and result["devices"][0]["healthy"]


@pytest.mark.parametrize(("blocks", "fill"), [("4000", 1), (None, None), ("n/a", None)])
def test_a_grid_that_is_no_plain_number_is_not_one_block(trace, blocks, fill):
    result = report(kernels(blocks).save(trace))
    assert result["devices"][0]["fill"] == fill and fixes(result) == []


def test_a_trace_without_grids_has_no_fill(trace):
    timeline = repeat(lambda timeline, now: timeline.launch(now, now + 10, 99.9), 100)
    result = report(timeline.save(trace))
    assert result["devices"][0]["fill"] is None and fixes(result) == []


@pytest.mark.parametrize("name", ["healthy_nbody", "healthy_transformer", "many_blocks"])
def test_no_healthy_program_is_told_to_fill(trace, name):
    assert "fill-gpu" not in fixes(report(unpack(FIXTURES / f"corpus/{name}.gpugap.xz", trace)))


@pytest.mark.parametrize(
    "path",
    [
        "nsys/sort-reduce-default-1.sqlite",
        "pytorch/torch-slow-loader.json.gz",
        "xla/marked",
        "corpus/one_block_filters.gpugap.xz",
    ],
)
def test_block_shapes_are_kept_from_each_tracer(trace, tmp_path, path):
    source = unpack(FIXTURES / path, tmp_path / "in") if path.endswith(".xz") else FIXTURES / path
    gpugap("export", source, "--format", "sqlite", "-o", trace)
    shapes = query(trace, "SELECT threads, registers, shared_bytes FROM kernel_shapes")
    assert shapes
    for threads, registers, shared in shapes:
        assert 0 < threads <= 1024 and 0 < registers <= 255 and 0 <= shared < 2**18


def round_trips(host_time, size_up=10**6):
    def step(timeline, now):
        timeline.copy("cudaMemcpy", now, 110, now + 5, 100, "HtoD (Pageable -> Device)", size_up)
        timeline.launch(now + 112, now + 120, 50)
        timeline.copy(
            "cudaMemcpy", now + 120, 165, now + 175, 100, "DtoH (Device -> Pageable)", 10**6
        )

    return repeat(step, 290 + host_time)


def test_data_that_goes_straight_up_again_should_stay(trace):
    result = report(round_trips(0).save(trace))
    assert fixes(result)[0] == "keep-on-device"
    assert "a guess from their size" in finding(result, "keep-on-device")["evidence"]


@pytest.mark.parametrize("timeline", [round_trips(5000), round_trips(0, 3 * 10**6)])
def test_data_that_the_host_works_on_or_replaces_is_not_told_to(trace, timeline):
    assert "keep-on-device" not in fixes(report(timeline.save(trace)))
