"""Right answers: on real recordings, and on timelines whose answer can be worked out by hand."""

import json
import os

import pytest

from harness import (
    FIXTURES,
    GPUGAP,
    RECORDINGS,
    ROOT,
    codes,
    fixes,
    fixes_of_gaps,
    gpugap,
    line_of,
    report,
    run,
    top_cause,
    unpack,
)
from timelines import Timeline, loop

ZOO = RECORDINGS / "gap-zoo"
CASES = sorted(path.name.removesuffix(".fixed.gpugap") for path in ZOO.glob("*.fixed.gpugap"))


def test_the_example_reports_are_what_gpugap_writes(tmp_path):
    run(ROOT / "scripts/make-examples.sh", GPUGAP, tmp_path)
    examples = ROOT / "reports/examples"
    assert sorted(os.listdir(tmp_path)) == sorted(os.listdir(examples))
    for path in tmp_path.iterdir():
        assert path.read_text() == (examples / path.name).read_text(), "run 'make examples'"


@pytest.mark.parametrize("number", [1, 2, 3])
def test_nsys_traces_of_sort_reduce_blame_allocation_and_predict_the_cached_time(number):
    result = report(FIXTURES / f"nsys/sort-reduce-default-{number}.sqlite", "--range", "measure")
    (device,) = result["devices"]
    assert 86 <= round(100 * device["idle_ns"] / device["window_ns"]) <= 91
    assert 62 <= round(100 * device["causes"]["allocation"] / device["idle_ns"]) <= 64
    assert {call["api"]: call["count"] for call in result["calls"][:2]} == {
        "cudaMalloc": 120,
        "cudaFree": 120,
    }
    top = result["findings"][0]
    assert (top["fix"], top["basis"]) == ("reuse-allocation", "replay")
    assert 9e6 <= device["window_ns"] - top["saving_ns"] <= 16e6
    assert "Thrust" not in top["advice"]  # with no stacks, the trace shows only CUB's kernels
    cached = report(FIXTURES / f"nsys/sort-reduce-cached-{number}.sqlite", "--range", "measure")
    assert cached["devices"][0]["causes"]["allocation"] == 0


@pytest.mark.parametrize(
    "name", ["nsys/torch-slow-loader.sqlite", "pytorch/torch-slow-loader.json.gz"]
)
def test_the_slow_loaders_per_step_host_work_ranks_first(name):
    result = report(FIXTURES / name)
    top = result["findings"][0]
    assert top_cause(result) == "host" and result["devices"][0]["iterations"]["count"] == 10
    assert (top["fix"], top["recurring"]) == ("overlap-host-work", True)
    assert 100e6 < top["saving_ns"] < 140e6


def test_sort_reduce_names_the_line_of_its_sort():
    sites = report(RECORDINGS / "sort-reduce/default.gpugap")["findings"][0]["sites"]
    line = line_of(ROOT / "workloads/sort_reduce.cu", "thrust::sort(policy")
    assert ("workloads/sort_reduce.cu", line, "thrust::sort") in {
        (s["file"], s["line"], s["via"]) for s in sites
    }


@pytest.mark.parametrize("case", CASES)
def test_the_planted_fix_ranks_first_and_its_saving_comes_true(case):
    slow, fixed = (
        report(ZOO / f"{name}.gpugap", "--range", "measure") for name in (case, f"{case}.fixed")
    )
    window = slow["devices"][0]["window_ns"]
    top = next(found for found in slow["findings"] if found["fix"] != "fill-gpu")
    assert top["fix"] == case.split(".")[0]
    assert abs(window - top["saving_ns"] - fixed["devices"][0]["window_ns"]) < 0.15 * window


@pytest.mark.parametrize("decoy", sorted(ZOO.glob("decoy.*")), ids=lambda path: path.stem)
def test_a_decoy_gets_no_finding(decoy):
    assert fixes_of_gaps(report(decoy, "--range", "measure")) == []


@pytest.mark.parametrize(
    ("case", "words"),
    [("reuse-allocation.pinned", "pinning is the cost"), ("reuse-allocation.pool", "threshold")],
)
def test_advice_follows_the_trace(case, words):
    result = report(ZOO / f"{case}.gpugap", "--range", "measure")
    assert words in result["findings"][0]["advice"] and "pin-memory" not in fixes(result)


def test_a_healthy_program_is_told_to_look_inside_its_kernel(tmp_path):
    trace = unpack(FIXTURES / "corpus/healthy_nbody.gpugap.xz", tmp_path / "trace")
    text = " ".join(gpugap("report", trace, "--steady").stdout.split())
    assert "Healthy" in text and "ncu " in text and "harmless" in text


def test_windows(tmp_path):
    trace = loop().save(tmp_path / "t")

    def window(*options):
        return report(trace, *options)["devices"][0]["window_ns"] / 1000

    assert window() == 9300
    assert window("--range", "step") == window("--range", "s*p") == 9000
    assert window("--from", "1ms", "--to", "3.5ms") == 2500
    assert window("--ignore-gaps-over", "500us") == 3000
    assert "'step'" in gpugap("report", trace, "--range", "stop", status=2).stderr
    assert "work on 0" in gpugap("report", trace, "--device", "3", status=2).stderr


def test_a_range_is_extended_to_the_end_of_its_work_and_numbered_ranges_share_a_name(tmp_path):
    timeline = Timeline()
    for step in range(2):
        timeline.span("user_annotation", f"ProfilerStep#{101 + step}", 1000 * step, 50)
        timeline.launch(1000 * step + 1, 1000 * step + 10, 390, thread=2)
    result = report(timeline.save(tmp_path / "t"), "--range", "ProfilerStep")
    assert result["devices"][0]["window_ns"] == 800_000


def test_a_gap_names_its_drain_and_its_pieces(tmp_path):
    done = gpugap("gaps", loop().save(tmp_path / "t"), "--top", "1", "--format", "json")
    (gap,) = json.loads(done.stdout)["gaps"]
    assert {cause: time for cause, time in gap["causes"].items() if time} == {
        "sync": 5000,
        "host": 686_000,
        "launch": 9000,
    }
    assert (gap["drained_by"], gap["file"], gap["line"]) == (
        "cudaStreamSynchronize",
        "train.py",
        20,
    )


def test_a_call_on_another_thread_gets_no_time_but_is_named(tmp_path):
    timeline = Timeline()
    for step in range(10):
        timeline.launch(1000 * step, 1000 * step + 8, 100)
        timeline.call("cudaGetDeviceProperties", 1000 * step + 20, 970, thread=2)
    result = report(timeline.save(tmp_path / "t"))
    top = result["findings"][0]
    assert result["devices"][0]["causes"]["api"] == 0
    assert (top["fix"], top["waited_on"]) == ("cache-query", "cudaGetDeviceProperties")


def test_a_wait_that_the_trace_does_not_name_makes_a_saving_a_bound(tmp_path):
    timeline = loop()
    assert {f["fix"]: f["basis"] for f in report(timeline.save(tmp_path / "t"))["findings"]}[
        "remove-sync"
    ] == "replay"
    timeline.call("cudaStreamWaitEvent", 4007, 1)
    assert {f["basis"] for f in report(timeline.save(tmp_path / "t"))["findings"]} == {"bound"}


def test_work_that_seems_to_start_before_its_launch_is_corrected_and_said(tmp_path):
    timeline = loop()
    for event in timeline.events:
        event["ts"] -= 20 * (event["cat"] == "kernel")
    result = report(timeline.save(tmp_path / "t"))
    assert "clock-offset" in codes(result) and result["devices"][0]["window_ns"] == 9_300_000


def test_an_allocation_in_every_step_is_a_finding_even_without_frees(tmp_path):
    timeline = Timeline()
    for step in range(20):
        timeline.call("cudaMalloc", 500 * step, 200)
        timeline.launch(500 * step + 201, 500 * step + 208, 280)
        timeline.call("cudaDeviceSynchronize", 500 * step + 210, 283)
    top = report(timeline.save(tmp_path / "t"))["findings"][0]
    assert (top["fix"], top["saving_ns"]) == ("reuse-allocation", 19 * 200_000)


def test_uploads_and_migrations_are_no_loop_and_a_sync_that_drains_nothing_is_no_fix(public):
    migrations = report(public / "nsys/2023.4-unified-memory.sqlite")
    assert migrations["devices"][0]["iterations"]["count"] == 0 and fixes(migrations) == []
    assert "unified-memory" not in codes(migrations)
    uploads = report(public / "kineto/2023-09-alexnet-sync.json.gz")
    assert uploads["devices"][0]["iterations"]["count"] == 0


def test_a_failed_launch_leads_the_report():
    text = gpugap("report", RECORDINGS / "kernel-timing/failed-launch.gpugap").stdout
    assert text.splitlines()[1].startswith("First: cudaLaunchKernel failed")


def test_host_work_is_found_however_many_ranges_it_spans(tmp_path):
    timeline = Timeline()
    for step in range(10):
        for part, name in enumerate(["read", "decode", "augment"]):
            timeline.span("user_annotation", name, 1000 * step + 300 * part, 300)
        timeline.launch(1000 * step + 900, 1000 * step + 908, 80)
    top = report(timeline.save(tmp_path / "t"))["findings"][0]
    assert (top["fix"], top["recurring"]) == ("overlap-host-work", True)
