"""Real jobs: the corpus's, other tools' traces of one, and public ones."""

import gzip
import json
import lzma

import pytest

import jobs
from harness import CASES, FIXTURES, fixes, gpugap, prose, report, unpack

JOBS = FIXTURES / "jobs"
FAILING = CASES.parent / "failing"
MEASURED = json.loads((JOBS / "measured.json").read_text())


def copy_ranks(folder, to):
    if not folder.exists():
        pytest.skip("the public traces are absent; they lie beside GPUGAP_PUBLIC_TRACES")
    for path in folder.iterdir():
        content = path.read_bytes()
        (to / path.name.removesuffix(".xz")).write_bytes(
            lzma.decompress(content) if path.suffix == ".xz" else content
        )
    return to


def step_saving_ms(result):
    return result["findings"][0]["job_saving_ns"] / result["job"]["steps"] / 1e6


@pytest.mark.parametrize("fault", jobs.FAULTS)
@pytest.mark.parametrize("kind", jobs.KINDS)
def test_the_first_finding_has_the_rank_the_line_and_the_gain(trace, kind, fault):
    unpack(JOBS / f"{kind}-{fault}.gpugap.xz", trace)
    assert abs(jobs.judge(trace, kind, fault, MEASURED)) < jobs.tolerance(kind, fault)


def test_the_heartbeats_that_reach_torchruns_store_make_no_rank_a_server(trace):
    """Unlike the others, this recording has the launcher's threads."""
    result = report(unpack(JOBS / "nccl-collection-with-launcher.gpugap.xz", trace))
    assert [device["requests"] for device in result["devices"]] == [None, None]
    assert result["job"]["steps"] == 40 and fixes(result)[0] == "tame-gc"


def test_a_wait_is_followed_through_other_groups(trace):
    jobs.judge_stages(unpack(JOBS / "stages.gpugap.xz", trace))


def test_the_first_screen_says_who_waits_where_and_what_to_change(trace):
    text = prose(unpack(JOBS / "nccl-each-batch.gpugap.xz", trace))
    assert text.startswith("ddp.py, 2 ranks on NVIDIA H200: a step takes")
    assert "make 6 all-reduces a step" in text and "model.no_sync()" in text
    assert "8 16.8 MB" in text and "ncclAllReduce at ddp.py:41" in text


@pytest.mark.parametrize(
    ("folder", "rank", "function"),
    [
        (JOBS / "nccl-nsys", 1, None),
        (JOBS / "nccl-pytorch", 1, "clean_records"),
        (FAILING / "ranks/nccl", 1, "clean_records"),
        (FAILING / "ranks/gloo", 1, "clean_records"),
        (FAILING / "ranks/mpi4py", 2, "summarise"),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_one_ranks_host_code_holds_up_the_job(tmp_path, folder, rank, function):
    """Untraced, mending it gained 89 to 97% of the step."""
    result = report(copy_ranks(folder, tmp_path))
    first = result["findings"][0]
    assert first["ranks"] == [rank] and result["straggler"]["device"] == rank
    assert next((site["function"] for site in first["sites"]), None) == function
    assert 0.88 < step_saving_ms(result) * 1e6 / result["job"]["step_ns"] < 0.98


@pytest.mark.parametrize(
    ("name", "straggler", "fix", "ranks", "saving_ms"),
    [
        ("balanced", None, "overlap-communication", [0, 1, 2, 3], 1),
        ("start-skew", None, "overlap-communication", [0, 1, 2, 3], 1),
        ("rotating", None, "overlap-host-work", [0, 1, 2, 3], 8),
        ("slow-gpu", 2, "balance-ranks", [2], 4),
        ("slow-link", None, "overlap-communication", [0, 1, 2, 3], 5),
        ("pipeline", None, "fill-pipeline", [0, 1, 2, 3], 5.7),
        ("eager-send", 1, "fill-pipeline", [0, 1], 2.25),
        ("gloo", 2, "balance-ranks", [2], 8),
        ("fused-flashinfer", 2, "balance-ranks", [2], 4),
    ],
)
def test_made_up_jobs_with_known_answers(tmp_path, name, straggler, fix, ranks, saving_ms):
    result = report(copy_ranks(FAILING / "ranks/made" / name, tmp_path))
    assert result["straggler"]["device"] == straggler
    assert [(f["fix"], f["ranks"]) for f in result["findings"]] == [(fix, ranks)]
    assert step_saving_ms(result) == pytest.approx(saving_ms, abs=result["job"]["step_ns"] / 5e7)


def test_nobody_is_blamed_for_a_rank_that_was_not_traced(tmp_path):
    result = report(copy_ranks(FAILING / "ranks/made/untraced-culprit", tmp_path))
    assert result["job"]["missing_ranks"] == [2, 3, 4, 5, 6, 7]
    assert result["straggler"]["device"] is None and not result["findings"]


def test_ranks_that_take_turns_on_a_gpu_are_told_so(tmp_path):
    result = report(copy_ranks(FAILING / "public/tealeaf-shared-gpu", tmp_path))
    assert fixes(result) == ["stop-sharing-gpu"] and result["straggler"]["device"] is None


def test_one_rank_of_an_mpi_job_is_seen_to_wait_at_its_line(public, trace):
    unpack(FAILING / "public/tealeaf-mpi.gpugap.xz", trace)
    assert "waits for others, longest at comms.cpp:38 via MPI_Allreduce" in prose(trace)
    assert "overlap-host-work" not in fixes(report(trace))


def test_a_lone_ranks_waits_count_together_though_each_is_small(public):
    trace = public / "nsys/2022.2-mpi-backtrace.sqlite"
    assert "For 16% of the time, the GPU idles while this rank waits for others, longest at" in (
        prose(trace)
    )


def test_a_lone_rank_that_mostly_communicates_is_told_so_before_its_findings(public):
    late, waiting = (prose(public / f"kineto/dlrm-8ranks/rank{n}.json.gz") for n in (7, 1))
    assert "For 59% of the time, the GPU only communicates" in waiting.split("1. Read")[0]
    assert "not traced" not in late


def test_the_waiting_of_eight_ranks_is_what_their_kernels_lengths_say(public):
    """With no clock: a collective's shortest kernel is its transfer, and the rest is waiting."""
    lengths = []
    for path in sorted((public / "kineto/dlrm-8ranks").iterdir()):
        events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
        kernels = [e for e in events if e.get("cat") == "kernel" and e["name"].startswith("nccl")]
        lengths.append([e["dur"] for e in sorted(kernels, key=lambda e: (e["name"], e["ts"]))])
    waits = [sum(collective) - 8 * min(collective) for collective in zip(*lengths, strict=True)]
    job = report(public / "kineto/dlrm-8ranks")["job"]
    assert (job["collectives"], job["unmatched"]) == (len(waits), 0)
    start_up = max(waits)
    assert job["wait_ns"] / 1000 == pytest.approx(sum(waits) - start_up, rel=0.03)


def test_reports_that_ranks_saved_merge_into_the_same_job(tmp_path):
    traces, saved = tmp_path / "traces", tmp_path / "saved"
    for folder in (traces, saved):
        folder.mkdir()
    for path in copy_ranks(JOBS / "nccl-pytorch", traces).iterdir():
        gpugap("report", path, "-o", saved / f"{path.name}.json")
    whole = report(traces)
    assert report(saved) == whole and whole["rank_logs"] == []
    assert report("-", input=json.dumps(whole)) == whole
