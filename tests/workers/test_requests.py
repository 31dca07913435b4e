"""Telling a server from a starved loop, on made-up traces."""

import contextlib
import itertools
import json
import random
import sqlite3

import pytest

from harness import fixes, gpugap, prose, report
from made_workers import (
    EVENT_LOOP,
    FETCHES,
    SERVES,
    SERVICE,
    STEP,
    TIMED_OUT,
    WAIT,
    listener,
    producer,
    starved,
)
from sampled import libc, library, own, save
from timelines import Timeline


def arrivals(mean, count=40):
    chance = random.Random(mean)
    pauses = [SERVICE + 8000 + int(chance.expovariate(1 / mean)) for _ in range(count)]
    return list(itertools.accumulate(pauses, initial=0))


def requests(trace, *options):
    return report(trace, *options)["devices"][0]["requests"]


@pytest.mark.parametrize("pid", [1, 2], ids=["a thread", "a front end"])
def test_the_wait_for_requests_is_reported_and_no_part_of_a_step(trace, pid):
    starts = arrivals(30_000)
    result = report(starved(trace, listener(starts, pid), starts=starts))
    (device,) = result["devices"]
    assert "feed-faster" not in fixes(result) and not device["requests"]["is_guess"]
    assert device["host_states"]["request"] == pytest.approx(
        (starts[-1] - 40 * SERVICE) * 1000, rel=0.02
    )
    assert device["iterations"]["median_ns"] == pytest.approx(SERVICE * 1000, rel=0.05)
    assert device["busy_ns"] + sum(device["causes"].values()) == device["window_ns"]
    assert sum(device["host_states"].values()) == device["causes"]["host"]
    assert sum(phase["idle_ns"] for phase in device["phases"]) == device["idle_ns"]


def test_the_gate_and_a_saved_report_are_about_service(trace, tmp_path):
    busy, calm = arrivals(5000), arrivals(200_000)
    saved = tmp_path / "baseline.json"
    starved(tmp_path / "busy.gpugap", listener(busy), starts=busy)
    gpugap("report", tmp_path / "busy.gpugap", "-o", saved)
    assert report(saved)["devices"] == json.loads(saved.read_text())["devices"]
    starved(trace, listener(calm), starts=calm)
    gpugap("check", trace, "--baseline", saved, "--rule", "idle <= 10%")
    gpugap("check", trace, "--rule", "request <= 50%", status=1)


@pytest.mark.parametrize(
    "other",
    [
        listener(range(0, STEP * 30, STEP), signs=FETCHES),
        listener([0, STEP * 30]),
        listener(range(0, STEP * 30, STEP), early=STEP - SERVICE - 1500),
    ],
    ids=["a download", "a port that nobody calls", "a notebook that sends each step's output"],
)
def test_a_starved_loop_is_no_server(trace, other):
    result = report(starved(trace, other))
    assert fixes(result)[0] == "feed-faster" and not result["devices"][0]["requests"]


def slow_loop(trace, *others):
    return starved(trace, *others, starts=range(0, 100_000_000, 10_000_000))


def test_a_port_that_is_probed_in_the_middle_of_long_waits_makes_no_server(trace):
    assert not requests(slow_loop(trace, listener(range(6_000_000, 100_000_000, 10_000_000))))


@pytest.mark.parametrize("period", [101_000, 230_000, 410_000])
def test_heartbeats_make_no_server_though_most_waits_end_soon_after_one(trace, period):
    starts = range(0, 10_000_000, 333_000)
    result = report(starved(trace, listener(range(0, 10_000_000, period), 2), starts=starts))
    assert fixes(result)[0] == "feed-faster" and not result["devices"][0]["requests"]


def test_nor_do_they_hide_one(trace):
    starts = arrivals(300_000)
    beats = listener(range(0, starts[-1], 101_000), 2, tid=6)
    assert requests(starved(trace, listener(starts, 2), beats, starts=starts))


def test_a_long_batching_window_may_pass_over_many_requests(trace):
    starts = range(0, 5_000_000, 120_000)
    waits = [(t - 99_000, t - 1000, 1000, 1, "peer-read", [], TIMED_OUT, 1, 0) for t in starts[1:]]
    coming = listener(range(0, 5_000_000, 13_000))
    starved(trace, coming, waits, starts=starts, wakes=100_000)
    assert requests(trace)["hold_ns"] == pytest.approx(100e6, rel=0.1)


@pytest.mark.parametrize(
    ("function", "file"), [("get", "_private/worker.py"), ("_create_iterator", "data/iterator.py")]
)
def test_a_wait_for_rays_tasks_is_none_for_requests(trace, tmp_path, function, file):
    def requests_with(path, frame):
        starts, wait = arrivals(30_000), [own("main", 9), frame, libc("pthread_cond_timedwait")]
        return requests(starved(path, listener(starts, 2), starts=starts, wait=wait))

    assert requests_with(tmp_path / "other.gpugap", library("ray", "serve"))
    assert not requests_with(trace, (function, f"/site-packages/ray/{file}", 9, "", "ray"))


def test_a_front_end_may_work_on_a_request_for_long(trace):
    starts = range(0, 100_000_000, 10_000_000)
    decoding = [
        (start - 2_999_000, start - 500, 1000, 6, "running", [own("decode", 3)], 0, 2, 1)
        for start in starts[1:]
    ]
    assert requests(slow_loop(trace, listener(starts, 2, early=3_000_000), decoding))


@pytest.mark.parametrize("pid", [1, 2], ids=["in a rank", "in a launcher"])
def test_pytorchs_store_makes_no_server(trace, tmp_path, pid):
    def requests_with(path, *library):
        starts, stack = arrivals(30_000), [("uv__io_poll", "", 0, *library), libc("epoll_pwait")]
        return requests(starved(path, listener(starts, pid, stack=stack), starts=starts))

    assert requests_with(tmp_path / "other.gpugap", "libuv.so.1", "uv")
    assert not requests_with(trace, "libtorch_cpu.so", "torch")


def test_nor_does_a_launchers_port(trace):
    starts = arrivals(30_000)
    assert requests(starved(trace, listener(starts, 2), starts=starts))
    with contextlib.closing(sqlite3.connect(trace)) as store, store:
        name = store.execute("INSERT INTO name VALUES (NULL, 'mpirun')").lastrowid
        store.execute("UPDATE process SET program = ? WHERE pid = 2", [name])
    assert not requests(trace)


def with_autograd(trace, starts, wait, stack):
    """A helper makes most of the calls, and rests at `stack` while the main thread waits."""
    timeline, samples = Timeline(), []
    for now, after in itertools.pairwise(starts):
        timeline.launch(now + 1, now + 10, 900)
        for part in range(1, 4):
            timeline.launch(now + 1000 * part, now + 10 + 1000 * part, 900, thread=2)
        samples += [
            (now + 500, now + SERVICE - 500, 1000, 1, "running", [own("main", 10)]),
            (now + SERVICE + 500, after - 500, 1000, 1, "lock", wait(after - now)),
            (now + SERVICE + 500, after - 500, 1000, 2, "lock", stack),
        ]
    return save(timeline, samples, trace, listener(starts))


def test_a_wait_for_other_ranks_on_a_helper_thread_is_none_for_requests(trace, tmp_path):
    def requests_with(path, function):
        stack = [(function, "", 0, "libtorch_cpu.so", "torch"), libc("pthread_cond_wait")]
        return requests(with_autograd(path, arrivals(30_000), lambda _: WAIT, stack))

    assert requests_with(tmp_path / "idle.gpugap", "torch::autograd::ReadyQueue::pop")
    assert not requests_with(trace, "c10d::Reducer::finalize_backward")


def test_waits_are_told_apart_by_the_main_threads_lines_though_a_helper_calls_more(trace):
    starts = [*arrivals(30_000), 9_000_000, 9_020_000]

    def wait(length):
        return [own("reload", 33)] if length > 1_000_000 else WAIT

    with_autograd(trace, starts, wait, [libc("pthread_cond_wait")])
    with contextlib.closing(sqlite3.connect(trace)) as store, store:
        store.execute("UPDATE worker_sample SET end_ns = 5e9 WHERE end_ns - start_ns > 1e9")
    assert 1e9 < requests(trace)["idle_ns"] < 2e9


def test_a_front_end_that_works_all_through_the_waits_starves_the_gpu(trace):
    starts = range(0, STEP * 30, STEP)
    result = report(starved(trace, listener(starts, 2), producer(2, own("tokenize", 15))))
    assert fixes(result)[0] == "feed-faster"
    assert result["findings"][0]["sites"][0]["behind"][0]["line"] == 15


@pytest.mark.parametrize(("sign", "length"), [(TIMED_OUT, 6_000_000), (0, 0)])
def test_a_wait_of_one_length_holds_work_back_only_if_it_times_out(trace, sign, length):
    starts = arrivals(30_000)
    seen = [(t - 5000, t - 1000, 1000, 1, "peer-read", [], sign, 1, 0) for t in starts[1:]]
    starved(trace, listener(starts, early=6000), seen, starts=starts, wakes=6000)
    assert requests(trace)["hold_ns"] == pytest.approx(length, rel=0.1)
    assert ("holds each batch back at app.py:9" in prose(trace)) == bool(sign)


def test_an_event_loop_is_guessed_at_only_where_its_waits_are_uneven(trace, tmp_path):
    starved(trace, starts=arrivals(30_000), wait=EVENT_LOOP)
    assert requests(trace)["is_guess"] and "--ignore-gaps-over" in prose(trace)
    assert not requests(trace, "--ignore-gaps-over", "1s")
    even = starved(tmp_path / "even.gpugap", wait=EVENT_LOOP)
    assert not requests(even) and "--ignore-gaps-over" in prose(even)


def test_an_event_loop_that_fetches_is_not_guessed_at(trace):
    starts = arrivals(30_000)
    starved(trace, listener(starts, tid=1, signs=FETCHES), starts=starts, wait=EVENT_LOOP)
    assert not requests(trace)


def test_a_server_that_also_fetches_is_one(trace):
    starts = arrivals(30_000)
    starved(trace, listener(starts, tid=1, signs=FETCHES | SERVES), starts=starts, wait=EVENT_LOOP)
    assert not requests(trace)["is_guess"]


def test_a_server_that_stalls_while_requests_come_is_not_awaiting_them(trace):
    coming, stall = arrivals(30_000, 80), 1_000_000
    starts = [time for time in coming if not 500_000 < time < 500_000 + stall]

    def wait(length):
        return [own("reload", 33)] if length > stall * 0.9 else WAIT

    result = report(starved(trace, listener(coming), starts=starts, wait=wait))
    assert result["devices"][0]["requests"]
    assert result["findings"][0]["sites"][0]["line"] == 33


def test_with_a_thread_for_each_request_a_step_is_all_its_work(trace):
    starts = arrivals(30_000)
    before = [
        (start - 6500, start - 500, 1000, 100 + number, "running", [own("serve", 7)], 0, 1, 0)
        for number, start in enumerate(starts)
        if number
    ]
    accepting = listener(starts, tid=1, early=7000)
    result = report(starved(trace, accepting, before, starts=starts, threads=True))
    steps = result["devices"][0]["iterations"]
    assert steps["count"] == pytest.approx(len(starts), abs=2)
    assert steps["median_ns"] == pytest.approx((SERVICE + 7000) * 1000, rel=0.1)
    assert result["findings"][0]["sites"][0]["line"] == 7
