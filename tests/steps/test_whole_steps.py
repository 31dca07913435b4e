"""A few steps are judged whole, also before the first GPU work and after the last."""

import json
import re

import pytest

import made_jobs
import made_workers
from harness import FIXTURES, failures, finding, gpugap, prose, report, unpack
from timelines import Timeline

STEP, WORK = 12_000, 2_000


def profile(steps, lead=STEP - WORK - 100, first_lead=None, queued=0):
    """Each step has host code, a kernel, and host code for the rest of its time."""
    timeline = Timeline()
    for number in range(steps):
        now = number * STEP
        early = first_lead - lead if first_lead and number == 0 else 0
        timeline.span("user_annotation", f"ProfilerStep#{number}", now - early, STEP - 1 + early)
        launch = now + lead - (queued if number == 0 else 0)
        timeline.launch(launch, now + lead + 10, WORK, grid=[999, 1, 1])
    return timeline


def device_of(timeline, path, *options):
    return report(timeline.save(path / "t"), *options)["devices"][0]


@pytest.mark.parametrize("lead", [9900, 5000, 10], ids=["before", "around", "after"])
@pytest.mark.parametrize("steps", [1, 2, 3, 5])
def test_the_host_code_at_the_ends_is_part_of_the_steps(tmp_path, steps, lead):
    trace = profile(steps, lead).save(tmp_path / "t")
    words = prose(trace)
    assert "a step takes 12.0 ms, and the GPU is idle for 83% of it" in words
    assert "first to last GPU operation, widened to whole steps" in words
    device = report(trace)["devices"][0]
    assert not device["healthy"] and device["iterations"]["count"] == steps
    assert device["window_ns"] - device["widened_ns"] == ((steps - 1) * STEP + WORK) * 1000


@pytest.mark.parametrize("steps", [1, 2, 3, 5])
def test_a_slow_loader_saves_as_much_a_step_however_few_are_traced(tmp_path, steps):
    first = report(profile(steps).save(tmp_path / "t"))["findings"][0]
    assert first["fix"] == "overlap-host-work" and first["recurring"]
    assert first["saving_ns"] / steps == pytest.approx((STEP - WORK) * 1000, rel=0.02)


def test_with_many_steps_the_window_is_that_of_other_tools(tmp_path):
    device = device_of(profile(10), tmp_path)
    assert (device["window_ns"], device["widened_ns"]) == ((9 * STEP + WORK) * 1000, 0)


def unmarked(path, steps):
    """The host takes its time, and then has the GPU run three kernels."""
    timeline = Timeline()
    for now in range(0, steps * STEP, STEP):
        for part, (start, length) in enumerate([(0, 500), (500, 500), (1000, 1000)]):
            timeline.launch(
                now + part * 2, now + 10 + start, length, f"kernel{part}", grid=[999, 1, 1]
            )
    return timeline.save(path / f"unmarked{steps}")


@pytest.mark.parametrize("steps", [3, 5, 8, 20])
def test_steps_that_nothing_marks_have_the_gap_that_their_span_lacks(tmp_path, steps):
    trace = unmarked(tmp_path, steps)
    words, (device,) = prose(trace), report(trace)["devices"]
    assert "a step takes 12.0 ms, and the GPU is idle for 83% of it" in words
    assert "to 10.0 ms a step" in words
    assert float(re.search(r"waiting for ([\d.]+) ms a step", words)[1]) == pytest.approx(10, 0.01)
    assert device["window_ns"] == ((steps - 1) * STEP + WORK) * 1000
    gpugap("check", trace, "--rule", "idle <= 10.1ms per step")
    assert failures(trace, "--rule", "idle <= 9.9ms per step")
    assert compared_steps(trace, unmarked(tmp_path, 4)) == pytest.approx([STEP, STEP], abs=1)


def test_only_a_fix_of_the_gaps_between_steps_gains_by_the_one_that_is_lacking(tmp_path):
    timeline = Timeline()
    for now in range(0, 5 * STEP, STEP):
        timeline.launch(now, now + 10, 500, "first", grid=[999, 1, 1])
        timeline.call("cudaMalloc", now + 520, 2000)
        timeline.launch(now + 2530, now + 2540, 500, "second", grid=[999, 1, 1])
        timeline.call("cudaFree", now + 2545, 1)
    result = report(timeline.save(tmp_path / "t"))
    assert finding(result, "overlap-host-work")["outside_ns"] == pytest.approx(8.97e6, rel=0.01)
    assert finding(result, "reuse-allocation")["outside_ns"] == 0


def loader_between_ranges(steps):
    timeline = Timeline()
    for now in range(0, steps * STEP, STEP):
        timeline.span("user_annotation", "step", now, WORK + 100)
        timeline.launch(now + 1, now + 10, WORK, grid=[999, 1, 1])
    return timeline


@pytest.mark.parametrize(
    ("timeline", "options"),
    [
        (profile(10), []),
        (profile(6), ["--to", "200ms"]),
        (loader_between_ranges(3), []),
        (loader_between_ranges(10), []),
    ],
)
def test_so_have_marked_steps_where_the_window_lacks_it(tmp_path, timeline, options):
    words = prose(timeline.save(tmp_path / "t"), *options)
    assert "a step takes 12.0 ms, and the GPU is idle for 83% of it" in words
    assert "to 10.0 ms a step" in words


def test_a_lines_time_a_step_has_its_part_of_that_gap(tmp_path):
    trace = unmarked(tmp_path, 4)
    words = prose(
        made_workers.starved(tmp_path / "starved.gpugap", starts=range(0, 80_000, 20_000))
    )
    assert float(re.search(r"([\d.]+) ms io app.py:9", words)[1]) == pytest.approx(16, 0.01)
    assert failures(trace, "--rule", "unseen <= 9.9ms per step")


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_releases_report_of_five_unmarked_steps_has_that_gap(tmp_path, release):
    """0.1.0 did not save it, so there it comes from the median step."""
    saved = unpack(FIXTURES / f"formats/{release}/few-steps.json.xz", tmp_path / "old.json")
    assert "a step takes 12.0 ms" in prose(saved)


@pytest.mark.parametrize("outside", [-1, 2**63 - 1])
def test_a_saved_report_with_an_impossible_gap_is_refused(tmp_path, outside):
    saved = report(unmarked(tmp_path, 5))
    saved["devices"][0]["iterations"]["outside_ns"] = outside
    assert "save it again" in gpugap("report", "-", input=json.dumps(saved), status=2).stderr


def test_a_first_step_gains_no_more_than_the_usual_lead(tmp_path):
    device = device_of(profile(2, first_lead=900_000), tmp_path)
    assert device["window_ns"] == pytest.approx(2 * STEP * 1000, rel=0.001)


def test_work_that_queued_may_have_waited_for_work_from_before_the_trace(tmp_path):
    assert device_of(profile(1, queued=9000), tmp_path)["window_ns"] == WORK * 1000


def test_so_may_a_sync_before_the_first_work(tmp_path):
    timeline = profile(1)
    timeline.call("cudaStreamSynchronize", 10, 9870)
    device = device_of(timeline, tmp_path)
    assert device["healthy"] and device["widened_ns"] == 0


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_a_loader_that_runs_while_the_last_steps_work_goes_on_is_no_wait(tmp_path, steps):
    timeline = Timeline()
    for now in range(0, steps * STEP, STEP):
        timeline.span("user_annotation", f"ProfilerStep#{now}", now, STEP - 1)
        timeline.launch(now + 10_000, now + 10_010, STEP - 100, grid=[999, 1, 1])
    device = device_of(timeline, tmp_path)
    assert device["healthy"] and device["widened_ns"] == 0


@pytest.mark.parametrize("options", ["--from 9ms", "--to 30ms", "--ignore-gaps-over 1s"])
def test_a_window_that_the_user_has_set_is_not_widened(tmp_path, options):
    assert device_of(profile(2), tmp_path, *options.split())["widened_ns"] == 0


def test_the_window_stays_within_what_the_program_asked_to_profile(tmp_path):
    timeline = profile(2)
    timeline.call("cudaProfilerStart", 2000, 1)
    assert device_of(timeline, tmp_path)["window_ns"] == (2 * STEP - 1 - 2000) * 1000


def test_the_work_that_an_export_left_out_is_not_taken_for_idle_time(tmp_path):
    timeline = Timeline()
    for number in range(3):
        timeline.span("user_annotation", f"ProfilerStep#{number}", number * STEP, STEP - 1)
    for now in range(0, 3 * STEP, 1000):
        timeline.launch(now + 1, now + 10, 990, grid=[999, 1, 1])
    part = tmp_path / "part.gpugap"
    cut = ["--from", "20ms", "--to", "28ms"]
    gpugap("export", timeline.save(tmp_path / "t"), "--format", "sqlite", "-o", part, *cut)
    device = report(part)["devices"][0]
    assert device["healthy"] and device["widened_ns"] == 0


def loaded(path, loads, syncs=1):
    """Each step allocates, takes its time to load, launches, syncs and frees."""
    timeline, now = Timeline(), 0
    for load in loads:
        length = load + WORK + 10
        timeline.span("user_annotation", f"ProfilerStep#{now}", now, length)
        for call in range(5):
            timeline.call("cudaMalloc", now + 1 + 2 * call, 1)
        timeline.launch(now + load, now + load + 10, WORK, grid=[999, 1, 1])
        for call in range(syncs):
            timeline.call("cudaStreamSynchronize", now + load + 20 + 2 * call, 1)
        timeline.call("cudaFree", now + length - 50, 5)
        now += length
    return timeline.save(path / "-".join(map(str, [*loads, syncs])))


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_calls_at_the_ends_are_not_new_because_one_window_was_widened(tmp_path, steps):
    baseline, slower = loaded(tmp_path, steps * [50]), loaded(tmp_path, steps * [3000])
    assert [report(t)["devices"][0]["widened_ns"] > 0 for t in (baseline, slower)] == [False, True]
    gpugap("check", slower, "--baseline", baseline)
    (failed,) = failures(loaded(tmp_path, steps * [3000], syncs=4), "--baseline", baseline)
    assert "cudaStreamSynchronize" in failed["rule"]


def test_the_median_of_a_few_whole_steps_shows_what_a_spike_hides_in_their_mean(tmp_path):
    def side(load):
        return [loaded(tmp_path, [load, load, load + spike]) for spike in (0, 9000, 18_000)]

    (failed,) = failures(*side(8000), *(f"--baseline={trace}" for trace in side(6000)))
    assert "for the median step" in failed["message"]


def test_an_empty_range_that_the_profiler_leaves_at_the_end_is_no_step(tmp_path):
    timeline = Timeline()
    for number in range(3):
        timeline.span("user_annotation", f"ProfilerStep#{number}", number * 100, 99)
        timeline.launch(number * 100 + 1, number * STEP + 10, STEP, grid=[999, 1, 1])
    timeline.span("user_annotation", "ProfilerStep#3", 300, 20)
    assert "a step takes 12.0 ms" in prose(timeline.save(tmp_path / "t"))
    assert device_of(timeline, tmp_path)["iterations"]["count"] == 3


def compared_steps(*traces):
    step = json.loads(gpugap("diff", *traces, "--format", "json").stdout)["step"]
    return [step["before_ns"] / 1000, step["after_ns"] / 1000]


@pytest.mark.parametrize(("steps", "short", "long"), [(2, 820, 880), (3, 1590, 1690)])
def test_steps_are_compared_whole_though_one_side_alone_was_widened(tmp_path, steps, short, long):
    def side(load):
        return [loaded(tmp_path, steps * [load + more]) for more in range(3)]

    before, now = side(short), side(long)
    widened = [report(runs[0])["devices"][0]["widened_ns"] > 0 for runs in (before, now)]
    assert widened == [False, True]
    baselines = [f"--baseline={trace}" for trace in before]
    gpugap("check", *now, *baselines)
    assert [check["rule"] for check in failures(*side(2 * long), *baselines)] == [
        "time <= baseline"
    ]
    assert compared_steps(before[0], now[0]) == pytest.approx([short + 2010, long + 2010], abs=1)


def test_a_jobs_steps_are_compared_whole(tmp_path):
    few, many = (made_jobs.job(tmp_path / str(n), lambda *_: 20_000, steps=n) for n in (3, 7))
    assert compared_steps(few, many) == pytest.approx([24_240, 24_240], rel=0.001)


@pytest.mark.parametrize("steps", [1, 3, 7])
def test_a_jobs_steps_are_whole_too(tmp_path, steps):
    result = report(made_jobs.job(tmp_path / "job", lambda *_: 20_000, steps=steps))
    assert result["job"]["step_ns"] == pytest.approx(24_240e3, rel=0.01)
    first = result["findings"][0]
    assert first["sites"][0]["line"] == 7 and first["ranks"] == [0, 1, 2, 3]
    assert first["job_saving_ns"] / steps == pytest.approx(20e6, rel=0.02)


@pytest.mark.parametrize("steps", [1, 3])
def test_a_late_rank_is_named_in_a_few_steps(tmp_path, steps):
    result = report(made_jobs.job(tmp_path / "job", made_jobs.late(2, 20_000), steps=steps))
    assert result["job"]["step_ns"] == pytest.approx(24_240e3, rel=0.01)
    first = result["findings"][0]
    assert first["sites"][0]["line"] == 7 and first["ranks"] == [2]
    assert first["job_saving_ns"] / steps == pytest.approx(20e6, rel=0.02)
