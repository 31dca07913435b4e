"""Programs with child graphs and copy nodes survive tracing, on a GPU, every time."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PROGRAMS, codes, gpu_program, gpugap, query, report

RUNS = 20


@pytest.mark.parametrize(
    ("name", "output", "graphs", "at_once"),
    [("jax_graphs", "finished\n", 50, 10), ("child_graphs", "2400\n", 200, 4)],
)
def test_it_runs_every_time_and_its_graphs_are_recorded(tmp_path, name, output, graphs, at_once):
    script = PROGRAMS / f"{name}.py"
    command = [sys.executable, script] if script.exists() else [gpu_program(name)]
    traces = [tmp_path / str(number) for number in range(RUNS)]

    # Only the first run compiles, which takes far longer than the graphs do.
    env = {
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "JAX_COMPILATION_CACHE_DIR": tmp_path / "cache",
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": 0,
    }

    def record(trace):
        return gpugap("record", "-o", trace, "--", *command, env=env).stdout

    with ThreadPoolExecutor(at_once) as pool:
        assert [record(traces[0]), *pool.map(record, traces[1:])] == [output] * RUNS
    for trace in traces:
        result = report(trace)
        assert result["trace"]["complete"] and "untimed-work" not in codes(result)
        ((launched,),) = query(trace, "SELECT count(*) FROM calls WHERE api LIKE '%GraphLaunch'")
        ((recorded,),) = query(trace, "SELECT count(*) FROM operations WHERE kind = 'graph'")
        assert recorded == launched >= graphs
