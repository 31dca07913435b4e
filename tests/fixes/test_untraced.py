"""The program without the tracer, on timelines that can be worked out by hand and on real ones."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from harness import FIXTURES, RECORDINGS, codes, finding, fixes, gpugap, prose, report, unpack
from timelines import repeat

STEPS, LAUNCHES = 20, 50
CALL, OPERATION, REFERENCE_LAUNCH = 250, 850, 4400  # ns
COLD = 0.13


def priced(timeline, folder, call=CALL, operation=OPERATION):
    """The timeline as if gpugap had recorded it."""
    path = folder / "t.gpugap"
    gpugap("export", timeline.save(folder / "t.json"), "--format", "sqlite", "-o", path, "--force")
    with closing(sqlite3.connect(path)) as database, database:
        update = "UPDATE recording SET call_cost_ns = ?, operation_cost_ns = ?"
        database.execute(update, (call, operation))
    return path


def launches(lead=1, launch=4.4, kernel=2):
    """Each launch comes after `lead` us of the program's own, and the GPU waits for it."""

    def step(timeline, now):
        for n in range(LAUNCHES):
            at = now + n * (lead + launch)
            timeline.call("cudaLaunchKernel", at, launch)
            timeline.work("kernel", f"k{n}", at + launch, kernel)

    period = LAUNCHES * (lead + launch)
    return repeat(step, round(period), STEPS)


def cost_of_a_launch(trace):
    steps = report(trace)["devices"][0]["iterations"]
    return steps["tracing_ns"] / steps["count"] / LAUNCHES


@pytest.mark.parametrize(
    ("lead", "launch", "expected"),
    [
        (1, 4.4, CALL + OPERATION + COLD * 1000),
        (10, 4.4, CALL + OPERATION + COLD * 10_000),
        (60, 4.4, CALL + OPERATION + COLD * 4 * REFERENCE_LAUNCH),
        (1, 8.8, 2 * (CALL + OPERATION) + COLD * 1000),
        (2, 44, 4 * (CALL + OPERATION) + COLD * 2000),
    ],
    ids=["tight", "cooling", "cold", "slow host", "no host is so slow"],
)
def test_a_launch_costs_more_on_a_slow_host_and_after_more_host_code(
    tmp_path, lead, launch, expected
):
    trace = priced(launches(lead, launch), tmp_path)
    assert cost_of_a_launch(trace) == pytest.approx(expected, rel=0.02)


def test_tracing_adds_nothing_under_a_busy_gpu(tmp_path):
    def step(timeline, now):
        timeline.launch(now / 50, 10 + now, 499)

    trace = priced(repeat(step, 500, STEPS), tmp_path)
    assert report(trace)["devices"][0]["tracing_ns"] < 10_000
    assert "traced" not in prose(trace)


def test_the_text_leads_with_untraced_figures_and_json_keeps_both(tmp_path):
    """A step is 50 launches of 14.4 us, and 2.4 us of each is the tracer's."""
    trace = priced(launches(lead=10), tmp_path)
    text = prose(trace)
    assert "a step takes 600 us, and the GPU is idle for 83% of it" in text
    assert "Recording made a step about 20% slower: it took 719 us" in text
    result = report(trace)
    (device,), graph = result["devices"], finding(result, "use-graph")
    assert device["tracing_basis"] == "estimated"
    assert device["tracing_ns"] / 2 < device["tracing_uncertainty_ns"] < device["window_ns"] / 3
    # The graph drops the launches, and so what they cost to record.
    assert graph["saving_ns"] - graph["untraced_saving_ns"] == pytest.approx(
        device["tracing_ns"], rel=0.05
    )
    assert graph["saving_low_ns"] < graph["untraced_saving_ns"] < graph["saving_high_ns"]
    low, high = map(int, re.search(r"saves (\d+) to (\d+) us a step", text).groups())
    assert (low, high) == pytest.approx(
        (graph["saving_low_ns"] / STEPS / 1000, graph["saving_high_ns"] / STEPS / 1000), abs=10
    )
    unpriced = report(tmp_path / "t.json")
    assert graph["saving_ns"] == finding(unpriced, "use-graph")["saving_ns"]


def test_a_gap_that_only_the_tracer_opens_is_no_finding(tmp_path):
    """Untraced, a launch each 48 us, not 57.6, would keep up with these kernels."""
    trace = priced(launches(lead=40, launch=17.6, kernel=47.5), tmp_path)
    assert fixes(report(tmp_path / "t.json")) == ["use-graph"]
    assert fixes(report(trace)) == []
    assert "most of the idle time is the tracer's" in prose(trace)


def test_a_saving_that_is_no_launchs_stays_whole(tmp_path):
    def step(timeline, now):
        timeline.call("cudaMalloc", now, 400)
        timeline.launch(now + 401, now + 408, 300)
        timeline.call("cudaDeviceSynchronize", now + 407, 303)
        timeline.call("cudaFree", now + 711, 200)

    trace = priced(repeat(step, 912, STEPS), tmp_path)
    found = finding(report(trace), "reuse-allocation")
    assert found["untraced_saving_ns"] == pytest.approx(found["saving_ns"], rel=0.005)
    assert "uncertain" not in prose(trace)


def test_an_upload_that_waits_for_its_stream_gives_back_its_price_too(tmp_path):
    def step(timeline, now):
        for at in range(now, now + 8 * LAUNCHES, 8):
            timeline.copy("cudaMemcpy", at, 7.5, at + 9, 1, "HtoD (Pageable -> Device)", 4)

    cost = cost_of_a_launch(priced(repeat(step, 8 * LAUNCHES, STEPS), tmp_path))
    assert OPERATION * 0.95 <= cost <= CALL + OPERATION + COLD * 500


def bursts():
    """Ten launches 6 us apart; then ten, each after 60 us of host code."""

    def step(timeline, now):
        for n in range(20):
            at = now + 6 * n + 60 * max(0, n - 9)
            timeline.call("cudaLaunchKernel", at, 4.4)
            timeline.work("kernel", f"k{n}", at + 4.4, 2)

    return repeat(step, 780, STEPS)


def test_what_is_gained_in_an_ignored_gap_is_neither_the_tracers_nor_saved(tmp_path):
    result = report(priced(bursts(), tmp_path), "--ignore-gaps-over", "30us")
    (device,) = result["devices"]
    gaps = STEPS * 9
    assert device["idle_ns"] == pytest.approx(gaps * 4000, rel=0.01)
    assert device["tracing_ns"] == pytest.approx(gaps * (CALL + OPERATION + COLD * 1600), rel=0.02)
    in_a_graph = 300
    saving = finding(result, "use-graph")["saving_ns"]
    assert saving == pytest.approx(gaps * (4000 - in_a_graph), rel=0.02)


def test_a_gpu_that_is_idle_without_the_tracer_too_is_not_said_to_be_idle_through_it():
    text = prose(RECORDINGS / "sort-reduce/cached.gpugap", "--from", "115948us", "--to", "116356us")
    assert "idle for 61% of" in text and "Nothing to fix" not in text
    assert re.search(r"The cause 'launch' holds \d+% of the time, as traced", text)


def test_a_share_of_the_run_is_of_a_length_that_the_text_gives():
    path = RECORDINGS / "struct-sort/direct-float4.gpugap"
    text = prose(path, "--range", "measure")
    length = float(re.search(r"\((\d+) us without recording\)", text)[1])
    most, share = re.search(r"to (\d+) us, once \(\d+-(\d+)%", text).groups()
    assert 100 * float(most) / length == pytest.approx(int(share), abs=1)


def test_several_devices_are_untraced_together_or_not_at_all(tmp_path):
    traces = []
    for lead in (10, 11):
        (tmp_path / str(lead)).mkdir()
        traces.append(tmp_path / f"{lead}.json")
        gpugap("report", priced(launches(lead), tmp_path / str(lead)), "-o", traces[-1])

    def check_shared_range(text):
        found = [finding(report(path), "use-graph") for path in traces]
        low, high = min(f["saving_low_ns"] for f in found), max(f["saving_high_ns"] for f in found)
        assert f"on 2 of 2, saving {low // 10**6} to {high // 10**6 + 1} ms each" in text

    text = prose(*traces)
    assert text.startswith("2 devices: idle 84% (87% as traced, as in the table)")
    check_shared_range(text)
    traces[1] = tmp_path / "foreign.json"
    gpugap("report", tmp_path / "11/t.json", "-o", traces[1])
    text = prose(*traces)
    assert text.startswith("2 devices: idle 87% as traced")
    check_shared_range(text)


@pytest.mark.parametrize("price", [-1, 10**6, 2**62])
def test_whatever_the_prices_the_tracer_has_at_most_the_idle_time(tmp_path, price):
    (device,) = report(priced(launches(), tmp_path, price, abs(price)))["devices"]
    assert 0 <= device["tracing_ns"] <= device["idle_ns"]
    assert 0 <= device["untraced_saving_ns"] <= device["window_ns"] - device["tracing_ns"]


@pytest.mark.parametrize(
    "trace",
    ["nsys/sort-reduce-default-1.sqlite", "pytorch/torch-slow-loader.json.gz", "xla/marked"],
)
def test_another_tools_share_is_unknown_and_its_savings_are_as_traced(trace):
    result = report(FIXTURES / trace)
    (device,) = result["devices"]
    assert (device["tracing_ns"], device["tracing_basis"]) == (None, None)
    assert {f["untraced_saving_ns"] for f in result["findings"]} == {None}
    assert "the tracer's share of them is unknown" in prose(FIXTURES / trace)


def test_a_saved_report_tells_what_its_trace_does(tmp_path):
    trace = unpack(FIXTURES / "corpus/gcn.gpugap.xz", tmp_path / "t")
    gpugap("report", trace, "-o", tmp_path / "saved.json")
    assert "With recording, a step took" in prose(trace)
    assert prose(trace).startswith(prose(tmp_path / "saved.json"))


def test_a_version_1_report_has_only_traced_figures_and_tells_those():
    saved = FIXTURES / "formats/report-1.json"
    (before,), (device,) = json.loads(saved.read_text())["devices"], report(saved)["devices"]
    assert device["tracing_ns"] == before["tracing_ns"] > 0
    assert (device["tracing_basis"], device["untraced_saving_ns"]) == (None, None)
    assert "Tracing added ~" in prose(saved) and "as traced" not in prose(saved)


@pytest.mark.parametrize(
    "path", sorted((RECORDINGS / "gap-zoo").glob("*.gpugap")), ids=lambda path: path.stem
)
def test_the_untraced_figures_of_a_real_recording_fit_in_its_time(path):
    result = report(path, "--range", "measure")
    (device,) = result["devices"]
    left = device["window_ns"] - device["tracing_ns"]
    assert device["busy_ns"] <= left <= device["window_ns"]
    assert 0 <= (device["iterations"]["tracing_ns"] or 0) <= device["tracing_ns"]
    for found in result["findings"]:
        assert 0 < found["untraced_saving_ns"] <= device["untraced_saving_ns"] <= left


def test_a_launch_bound_recording_warns_that_its_tables_are_as_traced():
    result = report(RECORDINGS / "gap-zoo/use-graph.gpugap", "--range", "measure")
    assert "tracing-cost" in codes(result)
