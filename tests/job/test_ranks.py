"""Several ranks: what counts as communication, which files are one GPU, and who is late."""

import json

import pytest

from harness import codes, finding, fixes, gpugap, report
from made_jobs import ALL_REDUCE
from timelines import Timeline


def rank(computes=500, exchange=ALL_REDUCE, pause=0, start=0):
    """Five steps of 1 ms: a pause in Python, a kernel, and an exchange that takes the rest."""
    timeline = Timeline()
    for now in range(start, start + 5000, 1000):
        if pause:
            timeline.span("python_function", "data.py(7): decode", now, pause - 20)
        timeline.launch(now + pause - 12, now + pause, computes, "gemm")
        rest = 1000 - pause - computes
        timeline.launch(now + pause - 6, now + 1000 - rest, rest, exchange)
    return timeline


def save(folder, name, timeline, number=None):
    head = {} if number is None else {"distributedInfo": {"rank": number}}
    (folder / f"{name}.json").write_text(json.dumps(json.loads(timeline.text()) | head))


@pytest.mark.parametrize(
    ("kernel", "communicates"),
    [
        (ALL_REDUCE, True),
        ("void vllm::cross_device_reduce_2stage<__half, 8>(vllm::RankData*)", True),
        ("void (anonymous namespace)::two_shot_all_reduce_kernel<float, 16>(float**)", True),
        ("void deep_ep::internode_ll::dispatch<true, 7168>(void*)", True),
        ("void barrier_on_stream_kernel_threadgroup<(threadgroup_t)1>(int, int)", True),
        ("nvshmemi_proxy_rma_entrypoint_blocking", True),
        ("void scale<ncclFloat>(float*)", False),
        ("void moe::dispatch<int>(int*)", False),
    ],
)
def test_communication_is_known_by_the_kernels_own_name(trace, kernel, communicates):
    result = report(rank(exchange=kernel).save(trace))
    assert result["devices"][0]["comm_only_ns"] == 2_500_000 * communicates
    assert ("overlap-communication" in fixes(result)) == communicates


def test_comm_names_more_kernels(trace, tmp_path):
    rank(exchange="void app::halo_exchange<3>(float*)").save(trace)
    result = report(trace, "--comm", "halo_*", "--comm", "typo")
    assert result["devices"][0]["comm_only_ns"] == 2_500_000
    (unused,) = (w for w in result["warnings"] if w["code"] == "unused-option")
    assert "typo" in unused["message"]
    gpugap("report", trace, "-o", tmp_path / "saved.json")
    assert (
        "needs the trace"
        in gpugap("report", tmp_path / "saved.json", "--comm", "x", status=2).stderr
    )


@pytest.mark.parametrize(("computes", "saving"), [(300, 1500), (800, 1000)])
def test_overlap_hides_no_more_than_there_is_of_either(trace, computes, saving):
    found = finding(report(rank(computes).save(trace)), "overlap-communication")
    assert (found["saving_ns"], found["basis"]) == (1000 * saving, "bound")


def test_a_little_communication_is_healthy(trace):
    assert fixes(report(rank(950).save(trace))) == []


@pytest.mark.parametrize(
    ("late", "why"), [(rank(900), "GPU work"), (rank(300, pause=600), "data.py:7 decode")]
)
def test_the_straggler_is_named_with_what_it_does(tmp_path, late, why):
    for number, timeline in enumerate([rank(300), late, rank(300)]):
        save(tmp_path, number, timeline, number)
    straggler = report(tmp_path)["straggler"]
    assert straggler["device"] == 1 and why in straggler["reason"]


def test_copying_is_not_computing(tmp_path):
    timeline = Timeline()
    for now in range(0, 5000, 1000):
        timeline.copy("cudaMemcpyAsync", now - 20, 5, now, 950, "HtoD (Pinned -> Device)", 10**8)
        timeline.launch(now - 10, now + 950, 50)
    for number in (0, 1):
        save(tmp_path, number, timeline, number)
    header, row = gpugap("report", tmp_path).stdout.splitlines()[1:3]
    assert header.split()[2:5] == ["computing", "copying", "communicating"]
    assert row.split()[6:9] == ["5%", "95%", "0%"]


def test_captures_of_one_rank_are_one_device_with_no_time_between(tmp_path):
    for number in (0, 1):
        save(tmp_path, f"{number}-extend", rank(900), number)
        save(tmp_path, f"{number}-decode", rank(500, start=100_000), number)
    result = report(tmp_path)
    assert [(d["rank"], d["window_ns"], d["idle_ns"]) for d in result["devices"]] == [
        (0, 10_000_000, 0),
        (1, 10_000_000, 0),
    ]
    assert result["straggler"]["device"] is None


def test_files_that_overlap_in_time_are_not_one_process(tmp_path):
    save(tmp_path, "a", rank())
    save(tmp_path, "b", rank(start=2000))
    assert len(report(tmp_path)["devices"]) == 2


def test_a_merged_file_keeps_each_ranks_gpu_apart(trace):
    merged = Timeline()
    for owner, timeline in (("[TP10]", rank(900)), ("[TP02]", rank(300, start=500))):
        merged.events += [event | {"pid": f"{owner} {event['pid']}"} for event in timeline.events]
    devices = report(merged.save(trace))["devices"]
    assert [(d["rank"], d["id"], d["comm_only_ns"]) for d in devices] == [
        (0, 0, 3_500_000),
        (1, 0, 500_000),
    ]
    gpugap("export", trace, "-o", trace.with_suffix(".stored"))
    assert len(report(trace.with_suffix(".stored"))["devices"]) == 2


@pytest.mark.parametrize(("number", "status"), [(None, 0), (1, 3)])
def test_a_file_with_no_gpu_work_is_named_and_only_a_ranks_stops_the_gate(tmp_path, number, status):
    front = Timeline()
    front.span("cpu_op", "aten::add", 0, 5)
    save(tmp_path, "worker", rank(), 0)
    save(tmp_path, "front-end", front, number)
    result = report(tmp_path)
    assert any(w["message"].startswith("front-end.json: ") for w in result["warnings"])
    assert ("no-gpu-work" in codes(result)) == bool(status)
    gpugap("check", tmp_path, "--baseline", tmp_path / "worker.json", status=status)
