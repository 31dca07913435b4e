"""Where records are missing or impossible, the report doubts and the gate does not decide."""

import re

import pytest

from harness import codes, fixes, gpugap, report, top_cause
from timelines import Timeline, loop


def replays(recorded, steps=10):
    """A graph of 900 us and a wait for it, each millisecond. Only some have their work."""
    timeline = Timeline()
    for step in range(steps):
        timeline.call("cudaGraphLaunch", 1000 * step, 5)
        if step in recorded:
            timeline.work("kernel", "node", 1000 * step + 10, 900)
        timeline.call("cudaStreamSynchronize", 1000 * step + 8, 905)
    return timeline


def check(trace, rule, status):
    budget = trace.with_suffix(".budget")
    budget.write_text(rule)
    return gpugap("check", trace, "--budget", budget, status=status).stdout


def test_launches_with_no_work_give_no_finding_and_no_verdict(trace):
    result = report(replays({0, 9}).save(trace))
    assert result["devices"][0]["doubtful_ns"] == 8 * 913_000
    assert (top_cause(result), fixes(result)) == ("unknown", []) and "missing-work" in codes(result)
    text = gpugap("report", trace).stdout
    assert "idle for at most" in text.splitlines()[0] and not re.search(r"[,;] idle \d", text)
    assert "no recorded work" in gpugap("gaps", trace).stdout
    assert "missing" in check(trace, "count sync <= 100", 3)


def test_time_after_the_wait_for_missing_work_is_still_the_hosts(trace):
    timeline = replays({0})
    timeline.launch(60_000, 60_010, 900)
    (device,) = report(timeline.save(trace))["devices"]
    assert device["causes"]["unknown"] == 9 * 913_000 and device["causes"]["host"] > 50_000_000


def test_work_that_the_end_of_a_capture_cuts_off_is_normal(trace):
    result = report(replays(range(8)).save(trace))
    assert result["devices"][0]["doubtful_ns"] == 0 and "missing-work" not in codes(result)


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ("idle <= 20%", 0),
        ("idle <= 12%", 3),
        ("idle <= 5%", 1),
        ("host <= 10%", 3),
        ("count sync <= 20", 0),
        ("count sync <= 19", 1),
    ],
)
def test_a_little_doubt_blocks_only_the_rules_that_it_could_change(trace, rule, status):
    assert rule in check(replays(set(range(20)) - {7}, 20).save(trace), rule, status)


@pytest.mark.parametrize("begins", [True, False])
def test_a_capture_launches_nothing_on_any_thread(trace, begins):
    timeline = Timeline()
    if begins:
        timeline.launch(0, 10, 10)
        timeline.call("cudaStreamBeginCapture", 100, 5)
    timeline.call("cudaLaunchKernel", 200, 5, thread=2)
    timeline.call("cudaStreamEndCapture", 300, 5)
    timeline.launch(5000, 5010, 10, thread=2)
    result = report(timeline.save(trace), "--from", "0us")
    assert result["devices"][0]["doubtful_ns"] == 0


@pytest.mark.parametrize(("syncs_first", "cause"), [(False, "unknown"), (True, "queued")])
def test_a_streams_first_wait_may_be_for_work_from_before_the_recording(trace, syncs_first, cause):
    timeline = Timeline()
    timeline.launch(0, 10, 5, stream=2)
    if syncs_first:
        timeline.call("cudaDeviceSynchronize", 6, 12)
    timeline.launch(20, 50_000, 5, stream=3)
    result = report(timeline.save(trace))
    assert top_cause(result) == cause and ("missing-work" in codes(result)) != syncs_first
    text = gpugap("report", trace).stdout
    assert "No single fix" not in text and ("The cause 'queued' holds" in text) == syncs_first


@pytest.mark.parametrize(
    ("length", "name", "is_cut"),
    [(9000, "work", True), (2300, "work", False), (9000, "ncclDevKernel_SendRecv", False)],
)
def test_a_kernel_cannot_outlast_many_later_ones_of_its_stream(trace, length, name, is_cut):
    timeline = Timeline()
    timeline.launch(0, 10, length, name)
    for step in range(1, 10):
        timeline.launch(1000 * step, 1000 * step + 10, 200)
    result = report(timeline.save(trace))
    (device,) = result["devices"]
    assert ("impossible-duration" in codes(result)) == is_cut
    assert (device["busy_ns"] == 2_800_000) == is_cut
    assert device["doubtful_ns"] == (6_400_000 if is_cut else 0)


def test_missing_calls_cannot_pass_a_count(trace, tmp_path):
    timeline = loop()
    timeline.events = [e for e in timeline.events if e["cat"] != "cuda_runtime" or e["ts"] < 6000]
    assert "missing-calls" in codes(report(timeline.save(trace)))
    assert "calls are missing" in check(trace, "count sync <= 9", 3)
    check(trace, "count sync <= 2", 1)
    check(trace, "idle <= 90%", 0)
    gpugap("check", trace, "--baseline", loop().save(tmp_path / "whole.json"), status=3)


def test_migrations_are_named_as_such(trace):
    timeline = Timeline()
    timeline.launch(0, 10, 100)
    for start in (500, 1000, 1500):
        timeline.span(
            "gpu_memcpy", "Memcpy DtoH (Managed -> Managed)", start, 2, device=0, stream=9
        )
    result = report(timeline.save(trace))
    assert "migrations" in codes(result) and "unknown-time" not in codes(result)
    assert "cudaMemPrefetchAsync" in gpugap("report", trace).stdout.split("Idle time by cause")[0]


@pytest.mark.parametrize("makes_context", [True, False])
def test_no_work_is_left_from_before_the_context_was_made(trace, makes_context):
    timeline = Timeline()
    timeline.call("cuDevicePrimaryCtxRetain", 0, 400_000 if makes_context else 5)
    timeline.launch(400_100, 400_110, 20)
    timeline.launch(400_200, 404_000, 20, stream=8)
    assert (report(timeline.save(trace))["devices"][0]["doubtful_ns"] == 0) == makes_context
