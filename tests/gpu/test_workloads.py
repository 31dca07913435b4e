"""The bundled workloads and plain programs, on a GPU. Set GPUGAP_PREFIX to an installed tree."""

import json
import os
from pathlib import Path

import pytest

from harness import (
    NSYS_OPTIONS,
    PROGRAMS,
    ROOT,
    WORKLOADS,
    codes,
    figure,
    find_nsys,
    fixes,
    gpu_program,
    gpugap,
    line_of,
    query,
    report,
    run,
    top_cause,
)


def test_run_blames_thrusts_allocations_at_their_lines(trace):
    text = gpugap("run", "-o", trace, "--", WORKLOADS / "sort-reduce", "default").stdout
    assert "1. Reuse allocations" in "\n".join(text.splitlines()[:9])
    result = report(trace)
    assert result["trace"]["complete"] and result["trace"]["lost_records"] == 0
    assert top_cause(result) == "allocation"
    assert {call["api"] for call in result["calls"][:2]} == {"cudaMalloc", "cudaFree"}
    line = line_of(ROOT / "workloads/sort_reduce.cu", "thrust::sort(policy")
    sites = {(Path(s["file"]).name, s["line"], s["via"]) for s in result["findings"][0]["sites"]}
    assert ("sort_reduce.cu", line, "thrust::sort") in sites


@pytest.mark.parametrize("variant", ["cached", "cub"])
def test_the_cures_leave_no_allocation_time(trace, variant):
    gpugap("record", "-o", trace, "--", WORKLOADS / "sort-reduce", variant)
    device = report(trace, "--steady")["devices"][0]
    assert device["causes"]["allocation"] < 0.02 * device["idle_ns"]


def test_events_agree_with_the_trace_and_the_long_wait_gets_no_blame(trace):
    done = gpugap("record", "-o", trace, "--", WORKLOADS / "kernel-timing", "full")
    result = report(trace, "--range", "measure")
    assert result["work"][0]["total_ns"] / 1e6 == pytest.approx(figure(done, "event_ms"), rel=0.02)
    assert fixes(result) == ["fill-gpu"]  # its kernel is one thread that counts


def test_an_unchecked_launch_is_among_the_failed_calls(trace):
    gpugap("record", "-o", trace, "--", WORKLOADS / "kernel-timing", "failed-launch")
    assert [row["api"] for row in report(trace)["failures"]] == ["cudaLaunchKernel"]


def cupti_libraries():
    beside_nsys = Path(find_nsys() or ".").parent.glob("libcupti.so.12*")
    return ["", *beside_nsys]


@pytest.mark.parametrize("cupti", cupti_libraries(), ids=lambda path: Path(path).name or "default")
def test_every_kind_of_record_arrives(trace, cupti):
    gpugap("record", "-o", trace, "--", gpu_program("features"), env={"GPUGAP_CUPTI": cupti})
    assert query(trace, "SELECT name, blocks FROM kernels") == [("bump(int*)", 3)]
    assert query(trace, "SELECT direction, source, destination, bytes FROM copies ORDER BY 4") == [
        ("DtoH", "device", "pinned", 2000),
        ("DtoD", "device", "device", 3000),
        ("HtoD", "pageable", "device", 4000),
    ]
    others = "SELECT kind, count(*) FROM operations WHERE kind IN ('graph', 'memset') GROUP BY 1"
    assert query(trace, others) == [("graph", 2), ("memset", 1)]
    assert set(query(trace, "SELECT name, domain FROM ranges")) == {
        ("before cuda", ""),
        ("registered", "my domain"),
        ("wide é", ""),
    }
    assert query(trace, "SELECT api, status FROM calls WHERE status") == [("cudaMalloc", 2)]
    assert (8000, "device") in query(trace, "SELECT bytes, memory FROM allocation")
    links = dict(
        (api, (stream, event))
        for api, stream, event in query(
            trace,
            "SELECT api, stream_number, event_number FROM link JOIN calls USING (correlation)",
        )
    )
    (first,), (second,) = (
        query(trace, f"SELECT DISTINCT stream FROM operations WHERE kind = '{kind}'")[0]
        for kind in ("kernel", "graph")
    )
    event = links["cudaEventRecord"][1]
    assert links["cudaEventRecord"] == (first, event)
    assert links["cudaStreamWaitEvent"] == (second, event)
    assert links["cudaLaunchHostFunc"] == links["cudaStreamSynchronize"] == (second, -1)
    assert report(trace)["trace"]["complete"]


def test_graph_nodes_are_an_option(trace):
    gpugap("record", "--graph-nodes", "-o", trace, "--", gpu_program("features"))
    assert query(trace, "SELECT count(*) FROM kernels") == [(11,)]


def test_a_driver_api_program_has_its_launches_and_lines(trace):
    assert gpugap("record", "-o", trace, "--", gpu_program("driver_only")).stdout == "20\n"
    result = report(trace)
    assert {call["api"]: call["count"] for call in result["calls"]}["cuLaunchKernel"] == 20
    assert result["devices"][0]["causes"]["unknown"] == 0
    line = line_of(PROGRAMS / "driver_only.cpp", "cuCtxSynchronize")
    assert line in {site["line"] for site in result["sites"]}


@pytest.mark.parametrize(
    "command",
    [
        ["sort-reduce", "default"],
        ["struct-sort", "direct-array"],
        ["write-coalescing", "large-strided"],
        ["kernel-timing", "full"],
        ["sort-scaling", "sizes", "1000000"],
        ["gap-zoo", "reuse-allocation.streams"],
    ],
    ids=lambda command: command[0],
)
def test_crosscheck_passes(command):
    name, *arguments = command
    done = gpugap("crosscheck", "--format", "json", "--", WORKLOADS / name, *arguments)
    for kernel in json.loads(done.stdout)["kernels"]:
        print(kernel["name"], kernel["a"], kernel["b"])
        if kernel["a"]["time_ns"] > 20_000:
            assert kernel["a"]["time_ns"] == pytest.approx(kernel["b"]["time_ns"], rel=0.03)


def test_crosscheck_fails_for_two_programs(trace, tmp_path):
    gpugap("record", "-o", trace, "--", WORKLOADS / "sort-reduce", "default")
    run(find_nsys(), *NSYS_OPTIONS, tmp_path / "other", WORKLOADS / "sort-reduce", "cached")
    assert (
        "cudaMalloc:" in gpugap("crosscheck", trace, tmp_path / "other.nsys-rep", status=1).stdout
    )


def test_under_nsys_it_steps_aside_or_works(trace, tmp_path):
    inner = [os.environ["GPUGAP_PREFIX"] + "/bin/gpugap", "record", "-o", trace]
    done = run(find_nsys(), *NSYS_OPTIONS, tmp_path / "outer", *inner, gpu_program("features"))
    result = report(trace)
    print(done.stdout[-400:], done.stderr)
    if result["trace"]["complete"]:
        assert result["devices"][0]["operations"] == 7
    else:
        assert "other-profiler" in codes(result)
        assert (done.stdout + done.stderr).count("stepped aside") == 1


def test_the_demo_runs_live(tmp_path):
    text = gpugap("demo", "--keep", tmp_path / "new").stdout
    assert (tmp_path / "new/default.gpugap").exists()
    assert "live run" in text and "1. Reuse allocations" in text
