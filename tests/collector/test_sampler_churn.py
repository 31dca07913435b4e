"""The sampler at its highest rate, while things vanish under it.

GPUGAP_CHURN_SECONDS makes each run longer.
"""

import os

import pytest

from double import FAKE, PYTHONS, build, needs_plain_build
from harness import GPUGAP, ROOT, figure, gpugap, query, run
from planted import like_docker

SECONDS = float(os.environ.get("GPUGAP_CHURN_SECONDS", "0.5"))


@needs_plain_build
@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("kind", ["threads", "forks", "libraries", "code", "shutdown", "waits"])
def test_the_program_is_unharmed(trace, python, kind):
    command = [python, ROOT / "tests/collector/churn.py", FAKE, kind, SECONDS]
    done = gpugap("record", "--sample-rate=10000", "-o", trace, *command, timeout=3 * SECONDS + 300)
    assert figure(done, "rounds") >= 1
    assert query(trace, "SELECT complete FROM recording") == [(1,)]
    named = "SELECT DISTINCT s.function FROM samples JOIN sample_stacks s USING (stack)"
    assert (kind,) in query(trace, named)


@needs_plain_build
@pytest.mark.parametrize("python", PYTHONS)
def test_workers_that_fork_exec_and_are_killed_are_unharmed(trace, python):
    command = [python, ROOT / "tests/collector/churn.py", FAKE, "workers", 2 * SECONDS]
    done = gpugap("record", "--sample-rate=10000", "-o", trace, *command, timeout=6 * SECONDS + 300)
    print(done.stdout, query(trace, "SELECT count(DISTINCT pid), count(*) FROM worker_samples"))
    assert figure(done, "rounds") >= 1
    assert query(trace, "SELECT complete FROM recording") == [(1,)]
    assert query(trace, "SELECT 1 FROM worker_samples")


def churn_without_perf(trace, kind, seconds):
    start = [*like_docker(trace.parent), GPUGAP]
    if "ok: a CPU timer" not in run(*start, "doctor").stdout:
        pytest.skip("this kernel's CPU timers may interrupt system calls, so none is used")
    program = build("churn.c", trace.parent / "churn", "-g", "-pthread")
    command = [*start, "record", "--sample-rate=10000", "-o", trace, program, kind, seconds]
    assert figure(run(*command, timeout=3 * seconds + 60), "rounds") >= 1
    return query(trace, "SELECT count(*) FROM samples WHERE state = 'running' AND stack")[0][0]


@pytest.mark.parametrize("kind", ["waits", "threads", "forks", "libraries"])
def test_the_cpu_timer_interrupts_nothing(trace, kind):
    assert churn_without_perf(trace, kind, 2 * SECONDS) > 0
    assert query(trace, "SELECT complete FROM recording") == [(1,)]
