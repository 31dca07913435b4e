"""A job above its traces: who waits for whom, what that costs, and how it is kept and compared."""

import json

import pytest

from harness import codes, failures, fixes, gpugap, prose, report
from made_jobs import TRANSFER, job, late, save_rank
from sampled import library, looks, own, save
from timelines import Timeline


def saving_us(result):
    return result["findings"][0]["job_saving_ns"] / result["job"]["steps"] / 1000


@pytest.mark.parametrize(
    "options",
    [{}, {"clock": lambda rank: 1_300_000 * rank}, {"lost": (2, 5)}, {"lost": (0, 5)}],
    ids=["plain", "clocks apart", "the late rank lost a kernel", "another did"],
)
def test_the_wait_is_charged_to_the_late_ranks_line(tmp_path, options):
    result = report(job(tmp_path, late(2), **options))
    found, whole = result["job"], 12 - ("lost" in options)
    assert (found["ranks"], found["collectives"], found["unmatched"]) == (
        4,
        whole,
        3 * (12 - whole),
    )
    assert (found["wait_ns"], found["transfer_ns"]) == (
        whole * 3 * 6_000_000,
        whole * 4000 * TRANSFER,
    )
    assert [(row["rank"], row["times_last"], row["doing"]) for row in found["late"]] == [
        (2, whole, "data.py:7 decode")
    ]
    assert result["findings"][0]["ranks"] == [2] and saving_us(result) == pytest.approx(
        6000, rel=0.01
    )
    assert not any(device["healthy"] for device in result["devices"])


def test_a_fix_on_a_rank_that_only_waits_saves_the_job_no_more_than_the_late_one_allows(tmp_path):
    result = report(job(tmp_path, lambda rank, step: {1: 5000, 2: 6000}.get(rank, 0)))
    assert result["findings"][0]["ranks"] == [1, 2]
    assert saving_us(result) == pytest.approx(6000, rel=0.01)


def test_a_stall_that_each_rank_has_once_is_one_finding(tmp_path):
    folder = job(tmp_path, lambda rank, step: 6000 * (rank == step), size=16, steps=16)
    result = report(folder)
    assert fixes(result) == ["overlap-host-work"] and result["straggler"]["device"] is None
    assert saving_us(result) == pytest.approx(6000, rel=0.02)
    assert "It stalls one rank after another" in prose(folder)


def test_a_balanced_job_is_healthy_and_one_late_start_makes_no_straggler(tmp_path):
    result = report(job(tmp_path, lambda rank, step: 9000 * ((rank, step) == (3, 0))))
    assert result["job"]["wait_ns"] == 0 and result["straggler"]["device"] is None
    assert all(f["job_saving_ns"] == 0 for f in result["findings"])


def test_if_all_traced_ranks_wait_nobody_is_blamed(tmp_path):
    folder = job(tmp_path, lambda rank, step: {1: 500, 3: 6000}.get(rank, 0), ranks=[0, 1])
    result = report(folder)
    assert result["job"]["missing_ranks"] == [2, 3] and result["straggler"]["device"] is None
    assert fixes(result) == [] and "Ranks 2 and 3 were not traced" in prose(folder)
    gpugap("check", folder, "--rule", "rank <= 10%", status=3)


def test_a_kernel_that_no_table_knows_is_suspected(tmp_path):
    folder = job(tmp_path, late(2), exchange="my_exchange")
    (warning,) = (w for w in report(folder)["warnings"] if w["code"] == "unknown-collective")
    assert "my_exchange" in warning["message"]
    assert report(folder, "--comm", "my_*")["straggler"]["device"] == 2


def test_jobs_that_were_merged_in_part_merge_again(tmp_path):
    whole = report(job(tmp_path / "all", late(2)))
    for number, ranks in enumerate(([0, 1], [2, 3])):
        part = job(tmp_path / str(number), late(2), ranks=ranks)
        gpugap("report", part, "-o", tmp_path / f"node{number}.json")
    assert report(tmp_path / "node0.json", tmp_path / "node1.json") == whole


@pytest.mark.parametrize(
    ("field", "at", "value"),
    [
        ("meetings", 3, 99),
        ("meetings", 1, -(2**62)),
        ("ties", 1, 7),
        ("ways", 1, 50),
        ("compute", 2, -5),
    ],
)
def test_a_damaged_log_is_refused(tmp_path, field, at, value):
    saved = report(job(tmp_path, ranks=[0]))
    saved["rank_logs"][0][field][at] = value
    assert "rank_logs" in gpugap("report", "-", input=json.dumps(saved), status=2).stderr


def test_a_report_with_no_log_says_so_among_other_ranks(tmp_path):
    saved = report(job(tmp_path / "one", ranks=[0])) | {"rank_logs": []}
    (job(tmp_path / "rest", ranks=[1, 2]) / "saved.json").write_text(json.dumps(saved))
    assert "no-rank-log" in codes(report(*(tmp_path / "rest").iterdir()))


@pytest.mark.parametrize("rule", ["rank <= 10%", "rank <= 2ms per step", "rank <= baseline"])
def test_a_rule_on_waiting_fails_at_the_late_ranks_line(tmp_path, rule):
    good, bad = job(tmp_path / "good"), job(tmp_path / "bad", late(2))
    options = ["--rule", rule, "--baseline", good, "--rule", "allow time"]
    gpugap("check", good, *options)
    (check,) = failures(bad, *options)
    assert "rank 2" in check["message"] and check["sites"][0]["line"] == 7


def test_a_diff_leads_with_the_jobs_step(tmp_path):
    sides = job(tmp_path / "bad", late(2)), job(tmp_path / "good")
    step, waiting, *_ = json.loads(gpugap("diff", *sides, "--format", "json").stdout)["totals"]
    assert (step["name"], step["within_noise"]) == ("the job's step", False)
    assert step["change_ns"] == pytest.approx(-6e6, rel=0.01)
    assert waiting["change_ns"] == pytest.approx(-4.5e6, rel=0.01)


def test_a_baseline_of_many_ranks_keeps_few_and_still_judges_all(tmp_path):
    def many(name, mallocs):
        return job(tmp_path / name, late(30), size=40, mallocs=mallocs)

    before = many("before", lambda rank: 2 * (rank == 0))
    gpugap("report", before, "-o", tmp_path / "baseline.json")
    saved = json.loads((tmp_path / "baseline.json").read_text())
    assert {call["device"] for call in saved["calls"]} == {0, 30}
    assert [device["like"] for device in saved["devices"][:3]] == [None, 30, 30]
    assert "rank 30" in prose(tmp_path / "baseline.json")
    gpugap("check", before, "--baseline", tmp_path / "baseline.json")
    after = many("after", lambda rank: rank in (0, 17))
    (check,) = failures(after, "--baseline", tmp_path / "baseline.json")
    assert "cudaMalloc" in check["rule"] and "rank 17" in check["message"]


def test_ranks_of_too_many_kinds_are_not_judged_by_another_kind(tmp_path):
    folder = job(tmp_path / "ranks", size=18, mallocs=lambda rank: rank)
    gpugap("report", folder, "-o", tmp_path / "saved.json")
    assert "were not compared" in " ".join(
        gpugap("check", folder, "--baseline", tmp_path / "saved.json").stdout.split()
    )
    gpugap("check", tmp_path / "saved.json", "--rule", "count cudaMalloc <= 16 per step", status=3)


def test_perfetto_gets_all_ranks_on_one_clock(tmp_path):
    folder = job(tmp_path / "ranks", late(2), clock=lambda rank: 1_300_000 * rank)
    gpugap("export", folder, "--format", "perfetto", "-o", tmp_path / "job.json")
    events = json.loads((tmp_path / "job.json").read_text())["traceEvents"]
    slices = [event for event in events if event.get("cat") == "collective"]
    transfers = [(e["ts"], e["pid"]) for e in slices if e["name"] == "transfer"]
    assert (len(set(transfers)), len({start for start, _ in transfers})) == (48, 12)
    assert {e["name"] for e in slices} == {"transfer", "waits for rank 2 GPU 0"}
    arrows = [event["id"] for event in events if event["ph"] == "s"]
    assert len(set(arrows)) == len(arrows) == 96


def test_a_sync_before_a_message_is_not_removable(trace):
    """Each step of 3 ms: a kernel, a sync, and the host's own work or a send."""

    def findings(stack, path):
        timeline = Timeline()
        for now in range(0, 120_000, 3000):
            timeline.launch(now, now + 10, 1480)
            timeline.call("cudaDeviceSynchronize", now + 10, 1490)
        samples = [s for s in looks(lambda _: ("running", stack), 120_000) if s[0] % 3000 > 1500]
        return report(save(timeline, samples, path))

    computing = findings([own("main"), own("pack")], trace)
    sending = findings([own("main"), library("mpi", "MPI_Send")], trace.with_name("sending.gpugap"))
    assert "remove-sync" in fixes(computing) and fixes(sending) == []
    states = sending["devices"][0]["host_states"]
    assert max(states, key=states.get) == "rank"


def test_ranks_that_never_meet_keep_their_own_findings(tmp_path):
    for rank in range(2):
        timeline = Timeline()
        for now in range(0, 20_000, 1000):
            timeline.launch(now, now + 10, 200 + rank)
        save_rank(tmp_path, timeline, rank, 2)
    result = report(tmp_path)
    assert result["job"]["collectives"] == 0
    assert {(*f["ranks"], f["job_saving_ns"]) for f in result["findings"]} == {(0, None), (1, None)}
