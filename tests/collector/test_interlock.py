"""CUPTI is switched between the program's calls, on the test double."""

import pytest

from double import kernels, puppet
from own_clock import now_ns
from paused import start_capture

pytestmark = pytest.mark.own_clock


@pytest.mark.parametrize("copiers", ["copier:30", "copier:3 copier:4 copier:5"])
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


def test_a_switch_that_drags_on_holds_the_program_for_half_a_second_at_most(trace):
    with puppet(env={"FAKE_SWITCH_MS": 3000}) as job, start_capture(job, trace) as capture:
        longest = 0
        for _ in range(20):
            before = now_ns()
            job.tell("launch:1\nsleep:100")
            assert job.ask("done") == "done"
            longest = max(longest, now_ns() - before)
        assert 0.3e9 < longest < 0.7e9
        assert job.line() == "switched alone"
        capture.terminate()
        capture.communicate()
