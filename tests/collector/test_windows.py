"""What a recording is judged on: the time that was recorded, and the life of the process."""

import subprocess

import pytest

from double import PUPPET, kernels, record
from harness import GPUGAP, ROOT, codes, failures, fixes, gpugap, line_of, prose, report
from own_clock import sleep
from paused import PausedJob

pytestmark = pytest.mark.own_clock
STALL = f"puppet.c:{line_of(ROOT / 'tests/collector/puppet.c', '/* the stall */')} load_batch"
SECOND = 10**9


def capture(trace, script, duration="3s"):
    """The capture begins between half a second and a second after the script's "ready"."""
    with PausedJob(PUPPET, "init", *script.split()) as job:
        assert job.line() == "ready"
        return job.capture(trace, duration=duration)


def assert_stalls(trace, least, seconds):
    (device,) = report(trace)["devices"]
    assert device["window_ns"] == pytest.approx(seconds * SECOND, rel=0.01)
    assert device["causes"]["host"] > least * SECOND and not device["healthy"]
    headline, _, rest = gpugap("report", trace).stdout.partition("\n")
    assert "stalled for" in headline and "Healthy" not in rest and "happens once" not in rest
    assert STALL in " ".join(rest.partition("What to fix")[0].split())
    assert report(trace)["findings"][0]["sites"][0]["own"]["function"] == "load_batch"


@pytest.mark.parametrize(
    "script",
    [
        "ready train:75 stall:100000",
        "ready stall:3000 train:5000",
        "ready train:60 stall:2000 train:5000",
    ],
    ids=["end", "start", "middle"],
)
def test_a_stall_in_a_capture_counts_and_its_line_is_named(trace, script):
    capture(trace, script)
    assert_stalls(trace, 1.5, 3)
    (failed,) = failures(trace, "--rule", "idle <= 10%")
    assert failed["sites"][0]["function"] == "load_batch"
    gpugap("report", trace, "-o", trace.with_suffix(".json"))
    assert prose(trace).startswith(prose(trace.with_suffix(".json")))


def test_its_line_is_named_even_if_no_kernel_ran(trace, tmp_path):
    capture(trace, "launch:1 ready stall:100000", "1s")
    assert kernels(trace) == 0
    assert_stalls(trace, 0.99, 1)
    assert "never used CUDA" not in prose(trace)
    assert "stalled" in gpugap("check", trace, "--rule", "count sync <= 0", status=3).stdout
    for form in ("html", "markdown", "json"):
        gpugap("report", trace, "--format", form, "-o", tmp_path / form)
    gpugap("gaps", trace)
    gpugap("diff", trace, trace)
    gpugap("export", trace, "-o", tmp_path / "perfetto.json")


def test_a_stall_at_the_end_of_a_duration_counts(trace):
    record(trace, "init train:50 stall:3000", "--duration", "3s")
    assert_stalls(trace, 1.5, 3)


@pytest.mark.parametrize(("ending", "status"), [("exit:0", 0), ("signal:15", 143)])
def test_so_does_one_after_which_the_program_ends_within_its_duration(trace, ending, status):
    record(trace, f"init train:50 stall:2000 {ending}", "--duration", "10s", status=status)
    assert_stalls(trace, 1.5, 3)


def test_a_duration_that_is_partly_without_cuda_says_so(trace):
    record(trace, "stall:2000 init train:150", "--duration", "3s")
    assert "short-window" in codes(report(trace)) and "Healthy within the window" in prose(trace)


def test_the_last_sync_before_a_stall_is_not_blamed_for_it(trace):
    record(trace, f"init {'long-kernel:20 sync ' * 50} stall:2500", "--duration", "3s")
    assert fixes(report(trace)) == ["overlap-host-work"]


def test_a_capture_of_a_busy_job_is_healthy(trace):
    result = capture(trace, "ready train:5000", "1s")
    (device,) = result["devices"]
    assert device["healthy"] and device["stall_ns"] is None and result["trace"]["process"] is None
    assert result["trace"]["window_choice"]["kind"] == "recorded"


def test_long_steps_and_a_slow_start_are_no_stalls(trace):
    steps = "stall:500 long-kernel:10 " * 8
    assert capture(trace, f"ready {steps} pause", "2s")["devices"][0]["stall_ns"] is None
    record(trace, "init stall:1000 train:80", "--duration", "2s", "--force")
    assert report(trace)["devices"][0]["stall_ns"] is None


def test_a_kernel_from_before_the_capture_is_unknown_time_and_not_idle(trace):
    result = capture(trace, "long-kernel:2500 ready sleep:1000 train:5000")
    (device,) = result["devices"]
    assert device["doubtful_ns"] > 1.4 * SECOND > 10 * device["causes"]["host"]
    assert "untraced-work" in codes(result) and result["findings"] == []
    gpugap("check", trace, "--rule", "idle <= 10%", status=3)
    gpugap("check", trace, "--rule", "count copy <= 0")


def test_so_is_a_wait_that_began_before_it_and_its_line_is_named(trace):
    (device,) = capture(trace, "ready hang", "1s")["devices"]
    assert device["doubtful_ns"] > 0.9 * SECOND
    assert "idle for at most" in prose(trace) and "The host was at" in prose(trace)


def test_a_whole_run_says_how_long_its_process_took(trace):
    record(trace, "sleep:2000 init sleep:300 train:5 sleep:700")
    result = report(trace)
    process, window = result["trace"]["process"], result["devices"][0]["window_ns"]
    parts = [
        process[f"{key}_ns"] / SECOND for key in ("before_cuda", "before_window", "after_window")
    ]
    assert parts == pytest.approx([2, 2.3, 0.7], abs=0.05)
    assert process["wall_ns"] == process["before_window_ns"] + window + process["after_window_ns"]
    assert "The process took 3.1" in prose(trace) and "Healthy within the window" in prose(trace)
    gpugap("report", trace, "-o", trace.with_suffix(".json"))
    assert report(trace.with_suffix(".json"))["trace"]["process"] == process


@pytest.mark.parametrize(
    ("script", "status", "reason"),
    [
        ("init managed train:20", 0, "managed memory"),
        ("init train:20 sleep:1000 signal:9", 137, "missing from the trace"),
        ("init train:20 stall:2000 signal:15", 143, "If it hung"),
    ],
)
def test_healthy_is_not_said_where_the_trace_cannot_show_it(trace, script, status, reason):
    record(trace, script, status=status)
    assert not report(trace)["devices"][0]["healthy"]
    assert "Healthy" not in prose(trace) and reason in prose(trace)


def test_nor_in_a_capture_of_a_job_that_allocated_managed_memory_before_it(trace):
    result = capture(trace, "call:cudaMallocManaged ready train:5000", "1s")
    assert "unified-memory" in codes(result) and not result["devices"][0]["healthy"]


def test_a_failure_after_the_duration_leaves_the_gate_undecided(trace):
    saved, script = trace.with_suffix(".json"), ["init", "train:10", "sleep:2000", "exit:1"]
    gpugap("run", "-o", trace, "--report", saved, "--duration=200ms", PUPPET, *script, status=1)
    for path in (trace, saved):
        assert "failed" in gpugap("check", path, "--rule", "count copy <= 0", status=3).stdout


def test_ending_the_job_after_its_duration_is_no_failure(trace):
    command = [GPUGAP, "record", "-o", trace, "--duration", "200ms", PUPPET, "init", "train:10"]
    with subprocess.Popen([*command, "pause"]) as recorder:
        sleep(2)
        recorder.terminate()
    gpugap("check", trace, "--rule", "count copy <= 0")
