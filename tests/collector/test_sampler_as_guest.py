"""Programs that a sampler could crash or change, with perf events and with the CPU timer."""

import signal

import pytest

from double import PUPPET, build, needs_plain_build
from harness import GPUGAP, codes, query, report, run
from planted import refusing

pytestmark = needs_plain_build
RUNNING = "SELECT count(*) FROM samples WHERE state = 'running' AND stack"


def record_touchy(trace, kind, has_perf):
    start = [*([] if has_perf else refusing("perf_event_open", folder=trace.parent)), GPUGAP]
    if ("ok: perf events" if has_perf else "ok: a CPU timer") not in run(*start, "doctor").stdout:
        pytest.skip("this machine does not allow that way of sampling")
    program = build("touchy.c", trace.parent / "touchy", "-g", "-pthread", "-Wl,-z,now")
    done = run(*start, "record", "-o", trace, program, kind, cwd=trace.parent, status=None)
    if done.returncode == 77:
        pytest.skip("this kernel lacks what the program uses")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("has_perf", [True, False])
@pytest.mark.parametrize(
    "kind",
    [
        "handles_all",
        "waits_for_all",
        "sets_ids",
        "coroutine",
        "full_stack",
        "neighbour",
        "small_threads",
        "follows_descriptors",
    ],
)
def test_the_program_is_sampled_and_left_alone(trace, kind, has_perf):
    record_touchy(trace, kind, has_perf)
    assert query(trace, RUNNING)[0][0] > 5


@pytest.mark.parametrize("kind", ["ring_first", "ring_later", "ring_without_descriptor"])
def test_a_program_that_uses_io_uring_gets_no_more_signals(trace, kind):
    record_touchy(trace, kind, has_perf=False)
    assert (query(trace, RUNNING)[0][0] > 5) == (kind != "ring_first")
    assert "no-cpu-timer" in codes(report(trace))


def test_a_main_thread_that_has_ended_waits_for_nothing(trace):
    record_touchy(trace, "main_ends", has_perf=True)
    states = dict(
        query(trace, "SELECT state, sum(duration_ns) FROM samples WHERE tid = pid GROUP BY 1")
    )
    assert states["unseen"] > 10 * states.get("io", 0)


def test_a_library_is_known_by_a_relative_path_and_at_anothers_address(trace):
    (trace.parent / "plugins").mkdir()
    for name in ("unused", "used"):
        build(
            "plugin.c",
            trace.parent / f"plugins/{name}.so",
            "-g",
            "-shared",
            "-fPIC",
            f"-Dused={name}",
        )
    record_touchy(trace, "swaps_plugins", has_perf=True)
    sql = "SELECT s.function, count(*) FROM samples JOIN sample_stacks s USING (stack) GROUP BY 1"
    counts = dict(query(trace, sql))
    assert counts["used"] > 3 * counts.get("unused", 0)


def test_a_filter_that_the_command_itself_installs_gets_a_remedy(trace):
    command = [*refusing("process_vm_readv", "kill", trace.parent), PUPPET, "init", "sleep:500"]
    done = run(GPUGAP, "record", "-o", trace, *command, status=128 + signal.SIGSYS)
    assert "--sample-rate 0" in done.stderr
    run(GPUGAP, "record", "--force", "--sample-rate", "0", "-o", trace, *command)
