"""torch.profiler's traces of a few steps, held to the ranges and kernels in the file itself."""

import json
import statistics
import sys

import pytest

from harness import PROGRAMS, report, run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiles")
    run(sys.executable, PROGRAMS / "torch_profiled.py", folder)
    return folder


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_a_slow_loader_shows_however_few_steps_are_profiled(folder, steps):
    trace = folder / f"loader-{steps}.json"
    events = json.loads(trace.read_text())["traceEvents"]
    marked = [event["dur"] for event in events if event.get("cat") == "user_annotation"]
    result = report(trace)
    found = result["devices"][0]["iterations"]
    assert found["count"] == len(marked) == steps
    assert found["span_ns"] / steps == pytest.approx(1000 * statistics.mean(marked), rel=0.1)
    assert result["findings"][0]["fix"] == "overlap-host-work"


def test_the_range_that_is_open_when_the_loop_ends_is_no_step(folder):
    assert report(folder / "ends-early.json")["devices"][0]["iterations"]["count"] == 5
