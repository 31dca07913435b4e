"""CUDA's rules for which calls wait, against the GPU itself."""

import pytest

from harness import PROGRAMS, gpu_program, gpugap, line_of, report


@pytest.fixture(scope="module")
def waits(tmp_path_factory):
    trace = tmp_path_factory.mktemp("waits") / "waits.gpugap"
    gpugap("record", "-o", trace, gpu_program("waits"))
    return trace


@pytest.mark.parametrize(
    ("case", "api", "drains"),
    [
        ("small upload", "cudaMemcpy", 10),
        ("async upload", "cudaMemcpyAsync", 0),
        ("pinned memset", "cudaMemset", 10),
        ("device memset", "cudaMemset", 0),
        ("legacy sync", "cudaStreamSynchronize", 10),
        ("legacy sync, non-blocking", "cudaStreamSynchronize", 0),
        ("context event", "cudaEventSynchronize", 10),
    ],
)
def test_a_call_is_seen_to_drain_the_queue_if_it_waits(waits, case, api, drains):
    result = report(waits, "--range", case)
    (call,) = (call for call in result["calls"] if call["api"] == api)
    assert (call["drains"] >= 9, call["total_ns"] > 5e6) == (drains > 0, drains > 0)


def test_a_synchronous_memset_has_its_line(waits):
    gaps = report(waits, "--range", "pinned memset")["gaps"]
    assert line_of(PROGRAMS / "waits.cu", "cudaMemset(pinned") in {gap["line"] for gap in gaps}
