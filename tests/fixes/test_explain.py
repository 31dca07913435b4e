"""--explain says why each fix was or was not reported. Times are in us."""

import re
import sqlite3
from contextlib import closing

import pytest

from harness import RECORDINGS, ROOT, finding, fixes, gpugap, prose, report
from sampled import library, own, save, stretch
from timelines import Timeline, repeat

UPLOAD = "HtoD (Pageable -> Device)"
UNUSED = "The trace has nothing to edit for "


def lines(path, *options):
    explanations = report(path, "--explain", *options)["explanations"]
    return [line["text"] for line in explanations if line["topic"] == "fixes"]


def about(fix, path, *options):
    return [line for line in lines(path, *options) if line.startswith((f"{fix}:", f"{fix},"))]


def changed(timeline, path, sql):
    gpugap("export", timeline.save(path.with_suffix(".json")), "-o", path)
    with closing(sqlite3.connect(path)) as store, store:
        store.execute(sql)
    return path


def queries(pause, query):
    """Each step waits for a kernel of 500 us, pauses, and asks the driver a slow question."""

    def step(timeline, now):
        timeline.launch(now, now + 7, 500)
        timeline.call("cudaDeviceSynchronize", now + 6, 505)
        timeline.call("cudaGetDeviceProperties", now + 511 + pause, query)

    return repeat(step, 511 + pause + query)


def test_a_reported_fix_has_the_figures_of_its_finding(trace):
    queries(0, 300).save(trace)
    found = finding(report(trace), "cache-query")
    assert found["saving_ns"] / 20 == pytest.approx(285_000, abs=500)
    assert about("cache-query", trace) == ["cache-query: reported. It saves 285 us a step (36%)."]


def test_a_fix_that_is_reported_after_a_deeper_one_names_it(trace):
    (line,) = about("remove-sync", queries(60, 300).save(trace))
    assert line.startswith("remove-sync: reported.")
    assert "counted after cache-query, which removes the same time; alone it saves" in line


def test_a_fix_that_a_deeper_one_leaves_too_little_names_it(trace):
    (line,) = about("remove-sync", queries(0, 300).save(trace))
    assert line.startswith("remove-sync: not reported. It is counted after cache-query")
    assert line.endswith("a step, which is under 2% of a step.")


def test_a_small_gain_is_given(trace):
    assert about("cache-query", queries(60, 8).save(trace)) == [
        "cache-query: not reported. The replay gains 7.60 us a step, which is under 2% of a step."
    ]


def test_a_busy_gpu_leaves_too_little_to_try(trace):
    def step(timeline, now):
        timeline.launch(now, now + 7, 4990)
        timeline.call("cudaDeviceSynchronize", now + 6, 4993)

    (line,) = about("remove-sync", repeat(step, 5000).save(trace))
    assert "a step of idle time, which is too little to try it" in line


def test_a_fix_that_is_not_about_idle_time_says_what_it_lacks(trace):
    def step(timeline, now):
        timeline.copy("cudaMemcpyAsync", now, 4, now + 7, 50, "HtoD (Pinned -> Device)", 10**6)
        timeline.launch(now + 5, now + 57, 940)

    (line,) = about("overlap-copies", repeat(step, 1000).save(trace))
    assert "only copies for 5% of the time and computes for 94%; the fix needs 10% and 2%" in line


def test_one_allocation_does_not_recur(trace):
    timeline = Timeline()
    timeline.launch(0, 7, 10, "first")
    timeline.call("cudaMalloc", 20, 900)
    timeline.launch(930, 937, 10, "second")
    (line,) = about("reuse-allocation", timeline.save(trace))
    assert "not reported. It concerns 900 us of idle time that does not recur" in line


def after_start_up(start_up):
    """The steps begin at 0, after a start-up of 5 ms."""
    timeline = queries(60, 8)
    timeline.launch(-5000, -4993, 10, "first")
    start_up(timeline)
    return timeline


def test_what_the_steps_have_must_be_large_to_count_outside_them_too(trace):
    def start_up(timeline):
        timeline.call("cudaDeviceSynchronize", -4994, 14)
        timeline.launch(-4200, -4193, 4150, "second")

    steps, rest = about("remove-sync", after_start_up(start_up).save(trace))
    assert steps.startswith("remove-sync: reported.")
    assert rest.startswith("remove-sync, outside the steps: not reported.")
    assert rest.endswith("of idle time, which is under 10% of the window.")


def test_a_small_saving_outside_any_loop_is_a_one_off(trace):
    def start_up(timeline):
        for number, now in enumerate((-4900, -4600, -4300)):
            timeline.copy("cudaMemcpy", now, 290, now + 5, 280, UPLOAD, 10**6 + number)

    (line,) = about("pin-memory", after_start_up(start_up).save(trace))
    assert re.search(r"not reported. It saves \d+ us only once, which is under 10%", line)


def test_the_wait_before_a_stall_is_not_blamed(trace):
    timeline = Timeline()
    timeline.launch(0, 7, 500, "first")
    timeline.call("cudaDeviceSynchronize", 6, 505)
    timeline.call("cudaGetLastError", 90_000, 1)
    captured = "INSERT INTO extent SELECT 1000000, 101000000, min(id), 'captured' FROM thread"
    (line,) = about("remove-sync", changed(timeline, trace, captured))
    assert "is the stall, which the wait before it did not cause" in line


def test_a_gain_that_is_the_tracers_is_told_apart(trace):
    def step(timeline, now):
        for n in range(50):
            timeline.call("cudaLaunchKernel", now + n * 57.6, 17.6)
            timeline.work("kernel", f"k{n}", now + n * 57.6 + 17.6, 47.5)

    prices = "UPDATE recording SET call_cost_ns = 250, operation_cost_ns = 850"
    (line,) = about("use-graph", changed(repeat(step, 2880), trace, prices))
    assert line.startswith("use-graph: not reported.")
    assert "as traced, but without the tracer's cost only" in line


def test_of_two_forms_of_a_fix_the_lesser_is_accounted_for(trace):
    timeline = Timeline()
    timeline.launch(0, 7, 10, "first")
    timeline.call("cuModuleLoadData", 20, 3000)
    timeline.launch(3030, 3037, 10, "second")
    timeline.launch(13_000, 13_007, 10, "third")
    compiling = [own("main"), library("cupy", "_compile_module_with_cache")]
    better, lesser = about(
        "warm-up", save(timeline, [stretch(3040, 13_000, "running", compiling)], trace)
    )
    assert better.startswith("warm-up: reported. It saves up to")
    assert "It saves 3.00 ms, and another form of the same fix saves at least as much" in lesser


def test_work_behind_a_producer_is_counted_after_it(trace):
    def step(timeline, now):
        timeline.launch(now, now + 10, 985)
        timeline.call("cudaStreamSynchronize", now + 950, 50)

    samples = []
    for now in range(0, 200_000, 10_000):
        samples.append(stretch(now + 1000, now + 2000, "lock", [own("fetch")]))
        samples.append(stretch(now + 2000, now + 10_000, "running", [own("augment")]))
    (line,) = about("overlap-host-work", save(repeat(step, 10_000), samples, trace))
    assert line.endswith("if no producer sets the pace; so it is counted after feed-faster.")


def test_idle_time_with_no_call_to_edit_is_told(trace):
    timeline = Timeline()
    timeline.launch(0, 7, 100, "first")
    timeline.call("cudaLaunchHostFunc", 6, 2)
    timeline.launch(10, 900, 10, "second")
    (line,) = about("move-callback", timeline.save(trace), "--from", "50us")
    assert line.endswith("It concerns 793 us of idle time, but has no call to edit.")


@pytest.mark.parametrize("name", ["sort-reduce/default", "gap-zoo/reuse-allocation.pool"])
def test_every_fix_is_accounted_for_and_the_report_stays_the_same(name):
    path = RECORDINGS / f"{name}.gpugap"
    sources = "".join(source.read_text() for source in (ROOT / "analyzers/fixes").glob("*.c"))
    *each, last = lines(path)
    assert last.startswith(UNUSED)
    unused = set(re.split(", | and ", last.removeprefix(UNUSED).rstrip(".")))
    told = [(re.split("[:, ]", line)[0], ": reported." in line) for line in each]
    # batch-operations is the report of use-graph's trial where no graph is possible.
    tried = set(re.findall(r'\.id = "(.*)"', sources)) - {"batch-operations"}
    assert {fix for fix, _ in told} ^ unused == tried
    plain, explained = report(path), report(path, "--explain")
    assert sorted(fix for fix, is_reported in told if is_reported) == sorted(fixes(plain))
    assert explained["findings"] == plain["findings"] and not plain.get("explanations")
    assert "How the fixes were chosen" in prose(path, "--explain")
