"""Slow steps and drift, in made-up loops whose every microsecond is known."""

import json
import random

import pytest

from harness import gpugap, prose, report
from made_jobs import job
from sampled import looks, own, recording, save, standard
from timelines import Timeline

KERNEL = 2000


def training(steps=100, trouble=lambda timeline, now, step: 0, kernel=lambda step: KERNEL):
    """`trouble` comes first in each step, and returns the time that it takes."""
    timeline, now = Timeline(), 0
    for step in range(1, steps + 1):
        start, length = now + trouble(timeline, now, step), kernel(step)
        timeline.span("python_function", "train.py(30): forward", start + 1, 7)
        timeline.launch(start + 2, start + 10, length, "gemm", grid=[9999, 1, 1])
        timeline.call("cudaStreamSynchronize", start + 20, length - 5)
        timeline.span("user_annotation", "step", now, start + length + 19 - now)
        now = start + length + 20
    return timeline


def python(function, line, time):
    def trouble(timeline, now):
        timeline.span("python_function", f"train.py({line}): {function}", now + 0.5, time - 1)
        return time

    return trouble


def allocation(timeline, now):
    timeline.span("python_function", "train.py(12): grow", now + 0.5, 29_999)
    timeline.call("cudaMalloc", now + 1, 29_990)
    return 30_000


def evaluation(timeline, now):
    timeline.span("python_function", "train.py(14): evaluate", now + 1, 7)
    timeline.launch(now + 2, now + 10, 29_990, "softmax", grid=[9999, 1, 1])
    timeline.call("cudaStreamSynchronize", now + 20, 29_980)
    return 30_000


def at(steps, trouble):
    return lambda timeline, now, step: trouble(timeline, now) if step in steps else 0


def slow_steps(path):
    return report(path)["devices"][0]["slow_steps"]


@pytest.mark.parametrize(
    ("trouble", "kind", "line"),
    [
        (python("log", 10, 30_000), "host", 10),
        (allocation, "allocation", 12),
        (evaluation, "more-work", 14),
    ],
)
def test_the_extra_time_goes_to_its_cause_and_line(trace, trouble, kind, line):
    slow = slow_steps(training(trouble=at({40}, trouble)).save(trace))
    (step,), (site,) = slow["slowest"], slow["sites"]
    assert (slow["count"], step["step"], site["kind"], site["line"]) == (1, 40, kind, line)
    assert [slow["extra_ns"], site["extra_ns"]] == pytest.approx([30e6, 30e6], rel=0.01)
    assert "Step 40 takes 30.0 ms more than a typical one" in prose(trace)


def test_the_same_kernel_taking_longer_is_told_from_more_kernels(trace):
    training(kernel=lambda step: KERNEL * (20 if step == 70 else 1)).save(trace)
    (site,) = slow_steps(trace)["sites"]
    assert (site["kind"], site["name"], site["line"]) == ("slower-work", "gemm", 30)


def test_what_every_step_does_is_not_blamed_for_a_slow_one(trace):
    def trouble(timeline, now, step):
        loading = python("load", 8, 20_000)(timeline, now)
        return loading + at({50}, python("log", 10, 15_000))(timeline, now + loading, step)

    assert [s["line"] for s in slow_steps(training(trouble=trouble).save(trace))["sites"]] == [10]


def test_each_cause_has_its_own_period(trace):
    def trouble(timeline, now, step):
        logging = at(range(10, 200, 10), python("log", 10, 9000))(timeline, now, step)
        return logging + at(range(25, 200, 50), allocation)(timeline, now, step)

    sites = slow_steps(training(200, trouble).save(trace))["sites"]
    found = [(site["line"], site["steps"], site["period_steps"]) for site in sites]
    assert found == [(10, 19, 10), (12, 4, 50)]
    assert "every 10 steps" in prose(trace) and "every 50 steps" in prose(trace)


def test_steps_at_odd_distances_have_no_period(trace):
    slow = slow_steps(training(trouble=at({7, 19, 58, 64, 93}, allocation)).save(trace))
    assert (slow["count"], slow["period_steps"], slow["period_ns"]) == (5, None, None)
    assert "at no fixed period" in prose(trace)


def test_samples_tell_a_checkpoint(trace):
    timeline = training(trouble=at({40}, lambda timeline, now: 200_000))
    start, main = 39 * (KERNEL + 20), own("main", 5)

    def doing(time):
        saving = [own("main", 17), standard("pickle.py", "dump")]
        return ("file-write", saving) if start < time < start + 200_000 else ("running", [main])

    save(timeline, looks(doing, 400_000), trace)
    site = slow_steps(trace)["sites"][0]
    assert (site["kind"], (site["own"] or site)["line"]) == ("output", 17)


def test_jitter_and_a_slow_first_step_are_neither_slow_steps_nor_a_drift(trace):
    jitter = random.Random(1)
    training(200, at({1}, allocation), lambda _: jitter.randrange(1500, 2500)).save(trace)
    device = report(trace)["devices"][0]
    assert (device["slow_steps"]["count"], device["drift"]) == (0, None)
    assert "low step" not in prose(trace)


def test_a_drift_is_given_to_the_line_that_grows_and_makes_no_step_slow(trace):
    training(200, lambda line, now, step: python("total", 9, 200 + 30 * step)(line, now)).save(
        trace
    )
    device = report(trace)["devices"][0]
    drift = device["drift"]
    assert (device["slow_steps"]["count"], drift["sudden_step"]) == (0, None)
    assert drift["last_ns"] - drift["first_ns"] == pytest.approx(160 * 30e3, rel=0.02)
    assert [site["line"] for site in drift["sites"]] == [9]
    assert "little by little" in prose(trace)


def test_a_sudden_slowdown_names_its_step(trace):
    training(200, kernel=lambda step: KERNEL * (2 if step >= 130 else 1)).save(trace)
    drift = report(trace)["devices"][0]["drift"]
    assert (drift["sudden_step"], drift["sites"][0]["kind"]) == (130, "slower-work")
    assert "mostly at step 130" in prose(trace)


def test_in_a_job_the_late_rank_is_named_and_the_others_wait(tmp_path):
    folder = job(tmp_path / "job", lambda rank, step: 200_000 * ((rank, step) == (2, 20)), steps=40)
    kinds = [device["slow_steps"]["sites"][0]["kind"] for device in report(folder)["devices"]]
    assert kinds == ["rank", "rank", "host", "rank"]
    lead = prose(folder).split("Step 21 takes")
    assert "rank 2" in lead[0][-40:] and "data.py:7" in lead[1][:90]


def test_a_saved_report_keeps_them(trace, tmp_path):
    training(200, at({40, 80, 120}, allocation), lambda step: KERNEL + 20 * step).save(trace)
    saved = tmp_path / "saved.json"
    gpugap("report", trace, "-o", saved)
    device = json.loads(saved.read_text())["devices"][0]
    assert device["slow_steps"]["count"] == 3 and device["drift"]
    assert report(saved)["devices"][0] == device


@pytest.mark.parametrize(("other_line", "told"), [(30, 30), (31, 0)])
def test_a_launch_without_a_stack_gets_a_line_only_if_its_kernel_has_just_one(
    trace, other_line, told
):
    timeline = training(kernel=lambda step: KERNEL * (20 if step == 70 else 1))
    frames = [event for event in timeline.events if event["cat"] == "python_function"]
    frames[3]["name"] = f"train.py({other_line}): forward"
    timeline.events.remove(frames[69])
    (site,) = slow_steps(timeline.save(trace))["sites"]
    assert (site["name"], site["line"]) == ("gemm", told)


def test_a_call_that_had_no_cpu_is_not_blamed(tmp_path):
    assert slow_steps(recording("add-cpu", tmp_path))["sites"][0]["kind"] == "cpu"
