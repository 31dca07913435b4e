"""NVTX's payload calls, through NVIDIA's own headers, on the CUPTI test double."""

import pytest

from double import TOOLKIT, build
from harness import gpugap, query
from own_clock import wait_until
from paused import PausedJob, start_capture


def build_with_nvtx(name, folder):
    if not (TOOLKIT / "include/nvtx3/nvToolsExtPayload.h").exists():
        pytest.skip("no CUDA toolkit with NVTX's payload calls")
    return build(f"{name}.c", folder / name, "-g", f"-I{TOOLKIT}/include")


def test_each_range_closes_where_it_should_and_has_its_name(trace, tmp_path):
    gpugap("record", "-o", trace, build_with_nvtx("payloads", tmp_path))
    launches_inside = query(
        trace,
        "SELECT name, count(*) FROM ranges AS r JOIN calls AS c"
        " ON c.start_ns BETWEEN r.start_ns AND r.end_ns WHERE domain = 'library'"
        " GROUP BY r.start_ns ORDER BY r.start_ns",
    )
    assert launches_inside == [
        ("popped with a payload", 1),
        ("renamed", 1),
        ("started", 1),
        ("outer", 9),
        ("payload", 1),
        ("to the end", 1),
        ("cut", 1),
        ("pointer", 1),
        ("widé", 1),
        ("too small", 1),
        ("handle", 1),
        ("no message", 1),
        ("a wrong schema", 1),
    ]


EXCHANGES = """
    SELECT n.text, substr(g.text, 16), min(number), max(number), bytes, peer, rank, size
    FROM exchange JOIN name n ON n.id = name JOIN name g ON g.id = communicator
    GROUP BY name, communicator, peer ORDER BY min(start_ns)"""


@pytest.fixture
def nccl_calls(tmp_path):
    return build_with_nvtx("nccl_calls", tmp_path)


def test_nccl_calls_keep_their_communicator_peer_size_and_line(trace, nccl_calls):
    gpugap("record", "-o", trace, nccl_calls, input="")
    assert query(trace, EXCHANGES) == [
        ("ncclAllReduce", "a", 1, 20, 4096, -1, 2, 4),
        ("ncclSend", "a", 1, 1, 16, 1, 2, 4),
        ("ncclSend", "a", 1, 1, 32, 3, 2, 4),
        ("ncclAllReduce", "b", 0, 0, 8, -1, -1, 0),
    ]
    assert query(trace, "SELECT count(*) FROM calls WHERE api LIKE '%Launch%' AND line") == [(23,)]


def test_nothing_is_read_from_another_librarys_payloads(trace, nccl_calls):
    gpugap("record", "-o", trace, nccl_calls, "mine", input="")
    assert query(trace, EXCHANGES) == []


def test_a_paused_job_goes_on_counting_its_nccl_calls(trace, nccl_calls):
    def one_more_is_saved():
        rounds.append(job.ask(""))
        return any(spool.stat().st_size > 20_000 for spool in trace.parent.glob("*/*.spool"))

    with PausedJob(nccl_calls) as job:
        rounds = [job.line()]
        with start_capture(job, trace) as capture:
            wait_until(one_more_is_saved)
            job.finish()
            assert capture.wait(timeout=60) == 0
    _, _, first, last, *rest = next(row for row in query(trace, EXCHANGES) if row[4] == 4096)
    assert first > 20 and last == 20 * len(rounds) and rest == [4096, -1, 2, 4]
