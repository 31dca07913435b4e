"""Unmodified frameworks and launchers, on a GPU. They start slowly, so all are run at once."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import GPUGAP, PROGRAMS, codes, gpu_program, gpugap, line_of, query, report, run

LOOP, FRAMEWORKS = PROGRAMS / "torch_loop.py", PROGRAMS / "frameworks.py"
COMMANDS = {
    **{mode: [LOOP, mode] for mode in ("item", "graph", "compile", "loader", "profiler")},
    **{name: [FRAMEWORKS, name] for name in ("jax", "cupy", "triton", "numba", "nccl", "forked")},
    "torchrun": [
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--nproc-per-node=2",
        LOOP,
        "ranks",
    ],
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frameworks")
    options = {"status": None, "env": {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}}
    with ThreadPoolExecutor(2 * len(COMMANDS)) as pool:
        return {
            name: (
                pool.submit(run, sys.executable, *command, **options),
                pool.submit(
                    gpugap, "record", "-o", folder / name, sys.executable, *command, **options
                ),
                folder / name,
            )
            for name, command in COMMANDS.items()
        }


@pytest.mark.parametrize("name", COMMANDS)
def test_it_records_whole_and_changes_nothing(runs, name):
    plain, traced, trace = runs[name]
    assert plain.result().returncode == 0, plain.result().stderr
    assert (traced.result().returncode, traced.result().stdout) == (0, plain.result().stdout)
    result = report(trace)
    assert result["trace"]["complete"] and result["trace"]["lost_records"] == 0
    assert len(result["devices"]) == (2 if name == "torchrun" else 1)
    for device in result["devices"]:
        assert device["operations"] >= 20 and device["causes"]["unknown"] == 0
    assert "untimed-work" not in codes(result)


@pytest.mark.parametrize(
    ("name", "script", "mark"),
    [
        ("item", LOOP, "the read-back"),
        *((name, FRAMEWORKS, f"{name} reads back") for name in ("cupy", "triton", "numba")),
    ],
)
def test_a_site_is_the_users_python_line(runs, name, script, mark):
    sites = [site for site in report(runs[name][2])["sites"] if site["count"] >= 19]
    assert (script.name, line_of(script, mark)) in {
        (Path(s["file"]).name, s["line"]) for s in sites
    }
    assert name != "item" or "aten::item" in {site["via"] for site in sites}


def test_graph_replays_are_operations(runs):
    assert query(runs["graph"][2], "SELECT count(*) FROM operations WHERE kind = 'graph'") == [
        (20,)
    ]


def test_a_forked_worker_loses_no_record(runs):
    assert query(runs["forked"][2], "SELECT count(*) FROM copies") == [(20,)]


def test_nccls_ranges_close(runs):
    ranges = query(runs["nccl"][2], "SELECT name, end_ns FROM ranges WHERE domain = 'NCCL'")
    ((last_copy,),) = query(runs["nccl"][2], "SELECT max(start_ns) FROM copies")
    (end,) = (end for name, end in ranges if name.startswith("ncclCommInitRank"))
    assert end < last_copy


def test_torchruns_ranks_share_one_trace(runs):
    trace = runs["torchrun"][2]
    assert query(trace, "SELECT rank FROM process WHERE rank >= 0 ORDER BY 1") == [(0,), (1,)]
    assert query(trace, "SELECT count(DISTINCT pid) FROM kernels") == [(2,)]


def test_mpiruns_ranks_are_a_device_each(tmp_path):
    name = tmp_path / "rank%q{OMPI_COMM_WORLD_RANK}.gpugap"
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    run(*launcher, GPUGAP, "record", "-o", name, "--", gpu_program("mortal"), "exit", "0.5")
    assert [report(tmp_path / f"rank{n}.gpugap")["devices"][0]["rank"] for n in (0, 1)] == [0, 1]
    assert [device["operations"] for device in report(tmp_path)["devices"]] == [550, 550]


def test_crosscheck_passes_for_pytorch(runs):
    done = gpugap(
        "crosscheck", "--format", "json", "--", sys.executable, LOOP, "item", "20", "2048"
    )
    long = [row for row in json.loads(done.stdout)["kernels"] if row["a"]["time_ns"] > 20_000]
    print(long)
    assert long
    for kernel in long:
        assert kernel["a"]["time_ns"] == pytest.approx(kernel["b"]["time_ns"], rel=0.03)
