"""Twenty captures of each of several running jobs, which share the GPU."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PROGRAMS, codes, gpu_program, gpugap, line_of, query, report
from paused import JAX_SETTINGS, PausedJob, long_job

CAPTURES = 20
MODES = [
    "torch",
    "torch-graph",
    "jax",
    "launches",
    "old-graph",
    "new-graphs",
    "waiting",
    "long-kernel",
]


def capture_often(mode, folder):
    """Returns each trace with its report, and the job's last words."""
    count = CAPTURES // 4 if mode == "long-kernel" else CAPTURES  # each waits for its kernel
    with PausedJob(*long_job(mode), env=JAX_SETTINGS) as job:
        assert job.line() == "ready"
        traces = [folder / f"{mode}-{number}.gpugap" for number in range(count)]
        return {trace: job.capture(trace, duration="300ms") for trace in traces}, job.finish()


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    gpu_program("long_job")
    folder = tmp_path_factory.mktemp("captures")
    with ThreadPoolExecutor(len(MODES)) as pool:
        return {mode: pool.submit(capture_often, mode, folder) for mode in MODES}


@pytest.mark.parametrize("mode", MODES)
def test_the_job_is_unharmed(jobs, mode):
    _, (output, errors) = jobs[mode].result()
    assert output == "wrong 0\n" and errors.count("gpugap:") == 1


@pytest.mark.parametrize("mode", MODES)
def test_each_capture_is_whole(jobs, mode):
    for trace, result in jobs[mode].result()[0].items():
        assert result["trace"]["complete"]
        assert mode == "long-kernel" or "untimed-work" not in codes(result)
        (device,) = result["devices"]
        assert device["name"].startswith("NVIDIA") and device["operations"] > 10
        assert query(trace, "SELECT 1 FROM samples") and query(trace, "SELECT 1 FROM call_stacks")


@pytest.mark.parametrize("mode", ["torch-graph", "jax", "old-graph", "new-graphs"])
def test_graphs_are_seen_however_old(jobs, mode):
    for trace in jobs[mode].result()[0]:
        launches = "SELECT correlation FROM calls WHERE api LIKE '%GraphLaunch' ORDER BY start_ns"
        launched = query(trace, launches)
        seen = set(query(trace, "SELECT correlation FROM operations"))
        # The last round may still have been queued at the end.
        assert len(launched) > 10 and seen.issuperset(launched[:-10])


@pytest.mark.parametrize("mode", MODES)
def test_work_has_its_launch_and_trivial_calls_are_left_out(jobs, mode):
    for trace in jobs[mode].result()[0]:
        calls = set(query(trace, "SELECT correlation FROM calls"))
        work = sorted(set(query(trace, "SELECT correlation FROM operations")))
        # The first may have been queued before the capture began.
        assert len(work) > 10 and calls.issuperset(work[len(work) // 2 :])
        assert not query(trace, "SELECT 1 FROM calls WHERE api LIKE 'cudaGet%Error'")


def test_each_capture_of_pytorch_names_its_line_and_its_ranges(jobs):
    line = line_of(PROGRAMS / "long_job.py", "the read-back")
    for trace in jobs["torch"].result()[0]:
        assert query(trace, f"SELECT 1 FROM calls WHERE file LIKE '%long_job.py' AND line = {line}")
        assert query(trace, "SELECT 1 FROM ranges WHERE name = 'step'")


@pytest.mark.parametrize("mode", ["launches", "old-graph"])
def test_a_delay_is_spent_dormant_and_then_sees_all(trace, mode):
    shell = 'sleep 9 | "$@"'
    limits = ["--delay", "6s", "--duration", "500ms"]
    done = gpugap("record", "-o", trace, *limits, "--", "sh", "-c", shell, "sh", *long_job(mode))
    result = report(trace)
    assert done.stdout == "ready\nwrong 0\n" and result["trace"]["complete"], result["warnings"]
    assert 450e6 < result["devices"][0]["window_ns"] < 550e6
    assert ("graph-nodes" in codes(result)) == (mode == "old-graph")
    assert query(trace, "SELECT 1 FROM samples") and query(trace, "SELECT 1 FROM call_stacks")


def test_a_limit_ends_a_flood_of_graph_nodes(trace):
    command = ["sh", "-c", 'sleep 5 | "$@"', "sh", *long_job("old-graph")]
    done = gpugap("record", "-o", trace, "--graph-nodes", "--duration", "2s", "--", *command)
    result = report(trace)
    assert done.stdout == "ready\nwrong 0\n" and result["trace"]["complete"], result["warnings"]
    assert "limited" in codes(result) and result["devices"][0]["operations"] > 10_000
