"""What a fix saves, and when that is only a bound, on timelines that can be worked out by hand."""

import pytest

from harness import report
from timelines import Timeline, loop


def finding(result, fix):
    (found,) = (f for f in result["findings"] if f["fix"] == fix and f["device"] == 0)
    return found


def test_a_stream_still_waits_for_its_event_once_the_sync_is_gone(tmp_path):
    """Two kernels of 300 us, each after the other by an event, then 100 us on the host."""
    timeline = Timeline()
    for now in range(0, 20 * 720, 720):
        timeline.span("user_annotation", "step", now, 719)
        timeline.order(now, 14, 13)
        timeline.launch(now + 4, now + 11, 300, "first", stream=13)
        timeline.order(now + 10, 13, 14)
        timeline.launch(now + 14, now + 312, 300, "second", stream=14)
        timeline.stream_sync(now + 20, 595, 14)
    found = finding(report(timeline.save(tmp_path / "t")), "remove-sync")
    assert found["basis"] == "replay"
    assert found["saving_ns"] == pytest.approx(19 * 118_000, rel=0.01)


def test_work_on_another_gpu_makes_a_saving_a_bound(tmp_path):
    timeline = loop()
    assert finding(report(timeline.save(tmp_path / "t")), "remove-sync")["basis"] == "replay"
    timeline.launch(9400, 9410, 50, stream=17, device=1)
    assert finding(report(timeline.save(tmp_path / "t")), "remove-sync")["basis"] == "bound"


def test_a_collective_makes_a_saving_a_bound(tmp_path):
    trace = loop(name="ncclDevKernel_AllReduce_Sum_f32_RING_LL").save(tmp_path / "t")
    assert finding(report(trace), "remove-sync")["basis"] == "bound"


def test_slow_first_iterations_are_start_up(tmp_path):
    timeline, now = Timeline(), 0
    for length in [30_000, 8000, *[1000] * 18]:
        timeline.span("user_annotation", "step", now, length - 1)
        timeline.launch(now + length - 400, now + length - 390, 300)
        now += length
    iterations = report(timeline.save(tmp_path / "t"))["devices"][0]["iterations"]
    assert (iterations["count"], iterations["worst_ns"]) == (18, 1_000_000)
