"""Who ended a wait, and what mending their line saves, on made-up traces."""

import json

import pytest

from harness import finding, fixes, gpugap, prose, report
from made_workers import FETCHES, SERVICE, STEP, STEPS, WROTE, listener, producer, starved, worker
from sampled import libc, library, own, standard
from timelines import HOSTILE

SLOW = own("parse", 15)


def behind(result, fix="feed-faster"):
    return finding(result, fix)["sites"][0]["behind"]


def saving(result):
    return finding(result, "feed-faster")["saving_ns"] / result["devices"][0]["window_ns"]


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize(("percent", "gained"), [(60, 0.6), (95, 1 - SERVICE / STEP)])
def test_a_line_saves_its_share_of_the_step_until_the_gpu_is_fed(trace, count, percent, gained):
    result = report(starved(trace, *(producer(2 + n, SLOW, percent) for n in range(count))))
    first = behind(result)[0]
    assert (first["line"], first["share"]) == (15, pytest.approx(percent / 100, abs=0.03))
    assert saving(result) == pytest.approx(gained, abs=0.03)
    assert result["devices"][0]["saving_ns"] <= sum(f["saving_ns"] for f in result["findings"])
    assert first["saving_ns"] == finding(result, "feed-faster")["saving_ns"]


def test_work_spread_over_lines_is_for_more_workers(trace):
    result = report(starved(trace, producer(2, SLOW, 20)))
    assert saving(result) == pytest.approx(1 - SERVICE / STEP, abs=0.03)
    assert "More workers would help" in finding(result, "feed-faster")["evidence"]


@pytest.mark.parametrize(("cpus", "activity"), [(2, "running"), (8, "cpu")])
def test_more_workers_need_more_cpus(trace, cpus, activity):
    crew = [producer(pid, SLOW, activity=activity) for pid in (2, 3)]
    found = finding(report(starved(trace, *crew, cpus=cpus)), "feed-faster")
    assert "would not help" in found["evidence"] and "add workers" not in found["advice"]


def bystander(pid, activity="running", **options):
    return worker(pid, lambda _: (activity, [own("elsewhere", 70)], 0), **options)


@pytest.mark.parametrize("where", [{"pid": 9}, {"pid": 1, "tid": 9}, {"pid": 9, "parent": 77}])
def test_what_runs_and_hands_nothing_over_is_not_named(trace, where):
    result = report(starved(trace, producer(2, SLOW), bystander(**where)))
    assert behind(result)[0]["line"] == 15 and 70 not in [b["line"] for b in behind(result)]


def logger(pid, activity, **options):
    return worker(pid, lambda _: (activity, [own("log", 70)], WROTE), **options)


@pytest.mark.parametrize(
    "other",
    [logger(9, "running"), logger(1, "sleep", tid=9)],
    ids=["a busy child that logs", "a heartbeat"],
)
def test_a_silent_thread_ends_a_wait_on_a_lock(trace, other):
    result = report(starved(trace, producer(1, SLOW, tid=2, writes=False), other, state="lock"))
    assert behind(result)[0]["line"] == 15 and 70 not in [b["line"] for b in behind(result)]


def test_a_child_does_not_end_a_wait_on_a_download(trace):
    download = listener(range(0, STEP * STEPS, STEP), tid=1, signs=FETCHES)
    assert behind(report(starved(trace, download, logger(9, "running")))) == []


def test_a_pool_that_answers_in_parts_is_one(trace):
    def doing(time):
        return ("running", [SLOW], 0) if time > SERVICE else ("lock", [libc("futex")], WROTE)

    assert "feed-faster" not in fixes(
        report(starved(trace, worker(2, doing), wakes=8000, pause=3000))
    )


def test_a_sibling_that_hands_over_is_named(trace):
    assert behind(report(starved(trace, producer(2, SLOW, parent=77))))[0]["line"] == 15


def test_with_no_hand_over_the_report_says_that_it_guesses(trace):
    starved(trace, producer(2, SLOW, writes=False), bystander(9))
    assert "most likely for" in prose(trace)


def test_a_thread_that_only_sleeps_is_no_producer(trace):
    asleep = [(250, STEP * STEPS, 1000, 9, "sleep", [own("doze"), libc("nanosleep")], 0, 1, 0)]
    result = report(starved(trace, asleep))
    assert behind(result) == []
    assert "--ignore-gaps-over" in finding(result, "feed-faster")["advice"]


THREAD = standard("threading.py", "_bootstrap_inner")
POLLER = [("DoEpollWait", "", 0, "cygrpc.so", "grpc"), libc("epoll_wait")]


@pytest.mark.parametrize(
    "idling",
    [("peer-read", POLLER, FETCHES), ("sleep", [THREAD, library("ray", "tick"), libc("sleep")], 0)],
    ids=["a poller", "a timer"],
)
def test_a_librarys_idle_thread_in_a_worker_is_not_named(trace, idling):
    crew = [producer(pid, SLOW, 100, "sleep") for pid in (2, 3)]
    sides = [worker(pid, lambda _: idling, tid=10 + pid) for pid in (2, 3)]
    assert [line["line"] for line in behind(report(starved(trace, *crew, *sides)))] == [15]


def test_one_that_downloads_for_the_worker_is(trace):
    def waiting(time):
        return "lock", [own("produce", 2), libc("futex")], WROTE * (time < 1000)

    reading = "peer-read", [THREAD, library("fsspec", "fetch"), libc("recv")], FETCHES
    result = report(starved(trace, worker(2, waiting), worker(2, lambda _: reading, tid=12)))
    assert behind(result)[0]["package"] == "fsspec"


def test_a_pool_is_the_callers_own_work(trace):
    def doing(time):
        return ("running", [SLOW], 0) if time > SERVICE else ("lock", [libc("futex")], WROTE)

    result = report(starved(trace, worker(2, doing)))
    assert "feed-faster" not in fixes(result)
    assert behind(result, "overlap-host-work")[0]["line"] == 15


def test_workers_that_spend_the_waits_starting_are_restarted(trace):
    def generation(number):
        times = range(number * STEP + SERVICE + 250, (number + 1) * STEP + SERVICE, 1000)
        starting = [("<module>", "<string>", 1, "", "python"), own("<module>", 1)]
        settled = [("_bootstrap", "/usr/lib/python3.12/process.py", 1, "", "python"), SLOW]

        def doing(time):
            return "running", starting if SERVICE < time < 16_000 else settled, WROTE

        return worker(100 + number, doing, times=times)

    found = finding(report(starved(trace, *map(generation, range(STEPS)))), "feed-faster")
    assert "started anew" in found["evidence"] and "keep them" in found["advice"]
    assert found["saving_ns"] == pytest.approx(12_000_000 * (STEPS - 1), rel=0.1)


def test_the_exports_have_the_workers_stacks(trace):
    starved(trace, producer(2, own(HOSTILE, 15)))
    folded = gpugap("export", trace, "--format", "folded", "-o", "-").stdout.splitlines()
    assert (
        sum(int(line.split()[-1]) for line in folded)
        == report(trace)["devices"][0]["causes"]["host"]
    )
    assert any("[worker];produce (app.py:2);" in line for line in folded)
    assert "\x1b" not in "".join(folded) + gpugap("report", trace).stdout
    events = json.loads(gpugap("export", trace, "--format", "perfetto", "-o", "-").stdout)
    assert HOSTILE in {event.get("name") for event in events["traceEvents"]}
