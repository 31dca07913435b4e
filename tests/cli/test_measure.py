"""run --measure: a second run, in which calls are only counted, times the steps."""

import json
import subprocess

import pytest

from double import PUPPET
from harness import FIXTURES, GPUGAP, gpugap, prose, query, report, unpack
from own_clock import wait_until

NO_INPUT = {"stdin": subprocess.DEVNULL}
pytestmark = pytest.mark.own_clock


def measure(trace, *command, **settings):
    return gpugap("run", "--measure", "-o", trace, "--", *command, **NO_INPUT | settings)


def twice(folder, first, second):
    """A command that does `second` when it is run again."""
    mark = folder / "ran"
    return "sh", "-c", f"if [ -e {mark} ]; then {second}; else touch {mark}; {first}; fi"


def test_the_second_run_leaves_a_mark_for_each_step_and_no_events(trace):
    done = measure(trace, PUPPET, "init", "solve:200")
    assert "once more" in done.stderr and "not timed" not in done.stderr
    assert query(trace, "SELECT count(*) FROM kernels") == [(200,)]
    assert query(trace, "SELECT count(*) >= 200 FROM untraced_mark") == [(1,)]
    assert [path.name for path in trace.parent.iterdir()] == [trace.name]


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        (f"{PUPPET} init solve:400", "the same work"),
        ("true", "the same work"),
        ("exit 7", "status 7"),
        (f"{PUPPET} init solve:200; {PUPPET} init solve:200", "one at a time"),
        (f"{PUPPET} init solve:100 sleep:5000 solve:100", "twice as slow"),
    ],
)
def test_a_second_run_that_differs_leaves_the_estimate(trace, tmp_path, second, reason):
    done = measure(trace, *twice(tmp_path, f"{PUPPET} init solve:200", second))
    assert "were not timed" in done.stderr and reason in done.stderr and "Idle time" in done.stdout
    assert report(trace)["devices"][0]["tracing_basis"] == "estimated"


def test_a_program_that_failed_is_not_run_again(trace, tmp_path):
    command = twice(tmp_path, f"{PUPPET} init solve:200; exit 3", f"touch {tmp_path}/again")
    assert "first run failed" in measure(trace, *command, status=3).stderr
    assert not (tmp_path / "again").exists()


@pytest.mark.real_time
def test_nor_is_one_that_was_told_to_end(trace, tmp_path):
    waits = f"trap 'exit 0' TERM; touch {tmp_path}/ready; while :; do sleep 0.05; done"
    command = twice(tmp_path, f"{PUPPET} init solve:200; {waits}", f"touch {tmp_path}/again")
    with subprocess.Popen(
        [GPUGAP, "run", "--measure", "-o", trace, "--", *command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **NO_INPUT,
    ) as job:
        wait_until((tmp_path / "ready").exists)
        job.terminate()
        assert "told to end" in job.communicate()[1]
    assert not (tmp_path / "again").exists()


@pytest.mark.parametrize(
    ("options", "settings", "remedy"),
    [
        (["--duration", "1s"], NO_INPUT, "leave out"),
        ([], NO_INPUT | {"env": {"WORLD_SIZE": "2"}}, "before the launcher"),
        ([], {"input": "300"}, "< /dev/null"),
    ],
)
def test_what_cannot_be_run_twice_is_refused_at_once(tmp_path, options, settings, remedy):
    command = ["run", "--measure", *options, "--", "touch", tmp_path / "ran"]
    assert remedy in gpugap(*command, status=125, **settings).stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["short_readback", "late_readback", "many_blocks", "cg_solver"])
def test_a_real_measurement_is_what_the_second_run_saw_of_itself(trace, name):
    kept = json.loads((FIXTURES / "corpus/measured.json").read_text())["programs"][name]
    (device,) = report(unpack(FIXTURES / f"corpus/{name}.gpugap.xz", trace))["devices"]
    steps = device["iterations"]
    step_ms = (steps["span_ns"] - steps["tracing_ns"]) / steps["count"] / 1e6
    assert step_ms == pytest.approx(kept["step_ms"]["counted"][0], rel=0.02)
    assert device["tracing_basis"] == "measured" and "timed in a second run" in prose(trace)
