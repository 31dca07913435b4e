"""The traces of gpu/programs/torch_profiled.py, held to the ranges and kernels in each file."""

import gzip
import json

import pytest

from harness import FIXTURES, report


def lasting_ns(trace, category):
    events = json.loads(gzip.decompress(trace.read_bytes()))["traceEvents"]
    return [1000 * event["dur"] for event in events if event.get("cat") == category]


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_a_slow_loader_shows_however_few_steps_are_profiled(steps):
    trace = FIXTURES / f"pytorch/loader-{steps}.json.gz"
    marked, result = lasting_ns(trace, "user_annotation"), report(trace)
    found = result["devices"][0]["iterations"]
    assert found["count"] == len(marked) == steps
    assert found["span_ns"] == pytest.approx(sum(marked), rel=0.01)
    assert result["findings"][0]["fix"] == "overlap-host-work"


def test_work_that_was_queued_before_the_profile_began_is_no_part_of_its_first_step():
    trace = FIXTURES / "pytorch/ends-early.json.gz"
    kernels, found = lasting_ns(trace, "kernel"), report(trace)["devices"][0]["iterations"]
    assert (len(kernels), found["count"], found["operations"]) == (24, 5, 4)
    assert found["span_ns"] == pytest.approx(sum(kernels[4:]), rel=0.01)
