"""CUPTI is switched between the program's calls, on the test double."""

import pytest

from double import kernels, puppet, record
from own_clock import now_ns, wait_until
from paused import start_capture

pytestmark = pytest.mark.own_clock


def longest_launch(job):
    """Launches for two seconds, and returns the most seconds that one launch was held up."""
    longest = 0
    for _ in range(100):
        before = now_ns()
        assert job.ask("launch:1\nsleep:20\ndone") == "done"
        longest = max(longest, now_ns() - before)
    return longest / 1e9 - 0.02


def longest_launch_at_a_start(job, trace):
    with start_capture(job, trace) as capture:
        try:
            return longest_launch(job)
        finally:
            capture.terminate()
            capture.communicate()


@pytest.mark.parametrize(
    "copiers",
    ["copier:30", "copier:3 copier:4 copier:5", "copier:30 copier:37 copier:41 copier:150"],
    ids=["one", "short ones that overlap", "long ones that overlap"],
)
def test_no_switch_meets_a_copy_of_threads_that_do_little_else(tmp_path, copiers):
    with puppet(f"init {copiers}", env={"FAKE_SWITCH_MS": 20}) as job:
        for number in range(3):
            assert job.capture(tmp_path / f"{number}.gpugap")["trace"]["complete"]
        assert job.finish()[0] == "switched alone\n" * 6


def test_a_thread_that_is_stuck_in_a_copy_stops_no_capture(tmp_path):
    with puppet(env={"FAKE_SWITCH_MS": 20}) as job:
        job.capture(tmp_path / "before.gpugap")
        job.tell("copier:1000000")
        assert job.capture(tmp_path / "stuck.gpugap")["trace"]["complete"]
        assert kernels(tmp_path / "stuck.gpugap") > 5
        assert job.finish()[0] == "switched alone\n" * 2 + "switched in a copy\n" * 2


def test_no_launch_waits_for_another_threads_copy_while_a_quiet_moment_may_come(trace):
    with puppet("init copier:170") as job:
        assert longest_launch_at_a_start(job, trace) < 0.01


@pytest.mark.parametrize("stuck", [[], ["copier:1000000"]], ids=["alone", "beside a stuck copy"])
def test_a_switch_that_drags_on_holds_the_program_for_half_a_second_at_most(tmp_path, stuck):
    with puppet(env={"FAKE_SWITCH_MS": 3000}) as job:
        job.capture(tmp_path / "before.gpugap")
        assert [job.line(), job.line()] == ["switched alone"] * 2
        for action in stuck:
            job.tell(action)
        assert 0.45 < longest_launch_at_a_start(job, tmp_path / "slow.gpugap") < 0.55


@pytest.mark.parametrize("ending", ["exit:7", "_exit:7"])
def test_a_switch_waits_for_a_copy_while_the_program_ends(trace, ending):
    slow = {"FAKE_SWITCH_MS": 20}
    with puppet("init copier:170", env=slow) as job, start_capture(job, trace) as capture:
        wait_until(lambda: "untouched" not in job.ask("state"))
        job.tell(ending)
        assert job.finish(7)[0] == "switched alone\n"
        capture.communicate()


@pytest.mark.parametrize("ending", ["exit:7", "_exit:7"])
def test_cupti_is_not_started_in_a_program_that_ends_during_the_first_wait(trace, ending):
    with puppet(env={"FAKE_SWITCH_MS": 20}) as job, start_capture(job, trace) as capture:
        wait_until(lambda: "hooks" in job.ask("state"))
        job.tell(ending)
        assert job.finish(7)[0] == ""
        assert "ended" in capture.communicate()[1]


def test_the_switch_that_ends_a_flood_of_graph_nodes_meets_no_copy(trace):
    options = ["--graph-nodes", "--duration", "700ms"]
    script = "init copier:30 flood sleep:500"
    done = record(trace, script, *options, env={"FAKE_SWITCH_MS": 20})
    assert done.stdout.splitlines()[:2] == ["switched alone"] * 2
