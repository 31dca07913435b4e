"""How host time is shared among samples, and what that does to savings, on made-up timelines."""

import json
import re

import pytest

from harness import FIXTURES, codes, finding, fixes, gpugap, query, report
from sampled import libc, library, looks, own, save, standard, stretch
from timelines import HOSTILE, Timeline

STEPS = 200


def synced_loop(busy, idle, steps=STEPS, sync_from=20):
    """Each step launches, waits for that, and then leaves the GPU idle."""
    timeline = Timeline()
    for now in range(0, steps * (busy + idle), busy + idle):
        timeline.launch(now, now + 10, busy - 15)
        timeline.call("cudaStreamSynchronize", now + sync_from, busy - sync_from)
    return timeline


def in_each_gap(busy, idle, activity, stack):
    period = busy + idle
    return [stretch(n * period + busy, (n + 1) * period, activity, stack) for n in range(STEPS)]


def share(result, fix):
    saving = sum(f["saving_ns"] for f in result["findings"] if f["fix"] == fix)
    return saving / result["devices"][0]["window_ns"]


def by_function(result):
    host = result["devices"][0]["causes"]["host"]
    return {site["function"]: site["idle_ns"] / host for site in result["host_sites"]}


@pytest.mark.parametrize(("busy", "idle"), [(9000, 6000), (2730, 300)])
def test_only_what_runs_in_gaps_is_charged_whether_they_are_long_or_short(trace, busy, idle):
    def doing(time):
        into = time % (busy + idle) - busy
        return "running", [own("hot" if into < 0 else "parse" if into < idle / 3 else "decode")]

    timeline = synced_loop(busy, idle, 1000, sync_from=busy - 50)
    result = report(save(timeline, looks(doing, 1000 * (busy + idle)), trace))
    assert by_function(result) == pytest.approx({"decode": 2 / 3, "parse": 1 / 3}, abs=0.07)
    (device,) = result["devices"]
    assert device["host_states"]["running"] == device["causes"]["host"]


def test_a_few_looks_do_not_stand_for_a_long_silence(trace):
    samples = looks(lambda _: ("running", [own("start")]), 50_000)
    result = report(save(synced_loop(1000, 9000), samples, trace))
    (device,) = result["devices"]
    assert device["host_states"]["running"] == pytest.approx(45e6, rel=0.1)
    assert sum(device["host_states"].values()) == device["causes"]["host"]
    assert finding(result, "overlap-host-work")["sites"] == []
    assert "unseen-host-time" in codes(result)


def test_few_samples_are_said_to_be_few(trace):
    samples = looks(lambda _: ("running", [own("decode")]), 15_000)
    result = report(save(synced_loop(1000, 2000, steps=5), samples, trace))
    assert "rests on only 8 samples" in finding(result, "overlap-host-work")["evidence"]


@pytest.mark.parametrize(
    ("activity", "inside", "fix", "keeps_its_end"),
    [
        ("lock", [libc("futex")], "feed-faster", True),
        ("peer-read", [libc("read")], "feed-faster", True),
        ("peer-write", [libc("write")], "write-behind", True),
        ("blocked", [], "overlap-host-work", True),
        ("unseen", [library("torch", "_try_get_data")], "feed-faster", True),
        ("running", [], "overlap-host-work", False),
        ("sleep", [libc("usleep")], "overlap-host-work", False),
        ("blocked", [libc("ioctl")], "overlap-host-work", False),
        ("file-read", [libc("read")], "feed-faster", False),
        ("file-write", [libc("fsync")], "write-behind", False),
        ("running", [library("torch", "save")], "write-behind", False),
        ("gc", [], "tame-gc", False),
        ("gil", [], "free-gil", False),
        ("cpu", [], "add-cpu", False),
        ("lock", [library("torch", "backward")], "overlap-host-work", False),
        ("file-read", [library("python", "_find_and_load")], "overlap-host-work", False),
        ("peer-read", [standard("subprocess.py", "run")], "feed-faster", False),
        ("peer-read", [standard("http/client.py", "getresponse")], "feed-faster", False),
        ("peer-read", [standard("asyncio/runners.py", "run")], "feed-faster", True),
        ("lock", [libc("do_system")], "feed-faster", False),
        ("running", [library("numpy", "load")], "feed-faster", False),
    ],
)
def test_each_holdup_has_its_fix_and_only_a_wait_for_a_peer_keeps_its_end(
    trace, activity, inside, fix, keeps_its_end
):
    samples = in_each_gap(1000, 3000, activity, [own("step", 7), *inside])
    result = report(save(synced_loop(1000, 3000), samples, trace))
    assert fixes(result)[0] == fix and share(result, fix) == pytest.approx(0.75, abs=0.02)
    assert result["findings"][0]["sites"][0]["own"]["line"] == 7
    # The other fixes are nearer the root than the sync, and leave it nothing.
    gains = fix == "overlap-host-work" and not keeps_its_end
    assert share(result, "remove-sync") == pytest.approx(0.245 if gains else 0, abs=0.01)
    says_so = "sets the pace" in result["findings"][0]["evidence"]
    assert says_so == (fix == "feed-faster" and keeps_its_end)


def waits_and_works(trace, wait, work):
    """The GPU is busy for the first 1,000 us of a step. The wait is from and to such times."""
    period = wait[1] + work
    samples = [
        part
        for now in range(0, STEPS * period, period)
        for part in (
            stretch(now + wait[0], now + wait[1], "lock", [own("fetch")]),
            stretch(now + wait[1], now + period, "running", [own("augment")]),
        )
    ]
    timeline = synced_loop(1000, period - 1000, sync_from=950)
    return report(save(timeline, samples, trace))


def test_a_short_wait_comes_first_and_does_not_hide_long_work(trace):
    result = waits_and_works(trace, (1000, 2000), 8000)
    assert fixes(result) == ["feed-faster", "overlap-host-work"]
    work = result["findings"][1]
    assert work["after"] == "feed-faster" and "If a producer sets the pace" in work["evidence"]
    assert share(result, "overlap-host-work") == pytest.approx(0.8, abs=0.02)
    saved = trace.with_name("saved.json")
    gpugap("report", trace, "-o", saved)
    assert fixes(report(saved)) == fixes(result)


def test_a_long_wait_stands_alone(trace):
    assert fixes(waits_and_works(trace, (1000, 9000), 1000)) == ["feed-faster"]


def test_a_wait_under_a_busy_gpu_does_not_hide_long_work(trace):
    (work,) = waits_and_works(trace, (50, 900), 9100)["findings"]
    assert work["fix"] == "overlap-host-work" and work["basis"] == "bound" and not work["after"]
    assert "if that sets the pace" in work["evidence"]


@pytest.mark.parametrize(
    ("activity", "stack", "words"),
    [
        ("peer-read", [own("step"), standard("subprocess.py", "run")], "ask for it a step ahead"),
        (
            "peer-read",
            [own("step"), standard("asyncio/base_events.py", "_run_once")],
            "which await",
        ),
        ("lock", [own("step"), libc("pthread_mutex_lock")], "holds that mutex"),
        ("file-read", [library("torch", "fetch"), own("__getitem__")], "has no workers"),
        ("running", [own("step"), libc("std::endl")], "std::endl flushes"),
    ],
)
def test_advice_follows_the_stack(trace, activity, stack, words):
    result = report(save(synced_loop(1000, 3000), in_each_gap(1000, 3000, activity, stack), trace))
    assert words in result["findings"][0]["advice"]


def test_what_is_left_after_another_fix_names_that_fix(trace):
    samples = in_each_gap(2000, 3000, "running", [own("log")])
    result = report(save(synced_loop(2000, 3000), samples, trace))
    assert fixes(result) == ["remove-sync", "overlap-host-work"]
    left = result["findings"][1]
    assert left["after"] == "remove-sync" and 'on top of "Remove a sync"' in left["evidence"]
    steps = result["devices"][0]["iterations"]["count"]
    assert left["saving_ns"] / steps == pytest.approx(1e6, rel=0.1)


def test_a_lock_taken_in_passing_sets_no_pace(trace):
    samples = [
        stretch(4000 * n + 1500, 4000 * n + 1620, "lock", [own("log")]) for n in range(STEPS)
    ]
    result = report(save(synced_loop(1000, 3000), samples, trace))
    assert share(result, "remove-sync") == pytest.approx(0.245, abs=0.01)


def test_two_holdups_share_a_gap_and_its_saving(trace):
    samples = [
        part
        for now in range(0, STEPS * 4000, 4000)
        for part in (
            stretch(now + 1000, now + 3000, "gc", [own("step")]),
            stretch(now + 3000, now + 4000, "file-write", [own("log")]),
        )
    ]
    result = report(save(synced_loop(1000, 3000), samples, trace))
    assert share(result, "tame-gc") == pytest.approx(0.5, abs=0.02)
    assert share(result, "write-behind") == pytest.approx(0.25, abs=0.02)
    assert "overlap-host-work" not in fixes(result)


def test_a_wait_for_a_cpu_inside_a_sync_counts(trace):
    timeline = Timeline()
    for now in range(0, STEPS * 4000, 4000):
        timeline.launch(now, now + 10, 990)
        timeline.call("cudaStreamSynchronize", now + 20, 3970)
    samples = [stretch(4000 * n + 500, 4000 * n + 3980, "cpu", [own("step")]) for n in range(STEPS)]
    result = report(save(timeline, samples, trace))
    (device,) = result["devices"]
    assert device["cpu_wait_ns"] == (STEPS - 1) * 2_980_000 and device["host_states"]["cpu"] == 0
    assert fixes(result) == ["add-cpu"] and share(result, "add-cpu") == pytest.approx(
        0.74, abs=0.02
    )


def test_a_helper_thread_is_placed_by_the_main_one(trace):
    timeline, samples = Timeline(), []
    timeline.call("cudaGetDevice", 0, 1)
    engine = ("Engine::run", "", 0, "libtorch_cpu.so", "torch")
    for now in range(0, STEPS * 4000, 4000):
        timeline.launch(now, now + 10, 990, thread=2)
        samples += [
            stretch(now + 10, now + 3000, "running", [own("prepare", 3)]),
            stretch(now + 3000, now + 4010, "lock", [own("train", 5), libc("futex")]),
            stretch(now + 10, now + 3000, "lock", [engine, libc("futex")], thread=2),
            stretch(now + 3000, now + 4000, "running", [engine], thread=2),
        ]
    result = report(save(timeline, samples, trace))
    assert [(row["state"], [f["function"] for f in row["stack"]]) for row in result["host"]] == [
        ("running", ["prepare"]),
        ("running", ["Engine::run", "train"]),
    ]
    assert fixes(result) == ["overlap-host-work"]


def test_evidence_goes_by_package_and_names_the_users_line_first(trace):
    def doing(time):
        inner = [library("metrics", "update"), library("torch", "cat")] if time % 3 else []
        return "running", [own("step", 20), library("trainer", "log"), *inner]

    result = report(save(synced_loop(1000, 9000), looks(doing, STEPS * 10_000), trace))
    found = finding(result, "overlap-host-work")
    shares = re.search(r": (\d+)% in metrics and (\d+)% in trainer\.", found["evidence"])
    assert list(map(int, shares.groups())) == pytest.approx([200 / 3, 100 / 3], abs=1)
    assert "app.py:20 step > metrics core.py:9 update" in gpugap("report", trace).stdout


def test_the_list_is_cut_after_95_percent_and_the_folded_stacks_are_whole(trace, tmp_path):
    samples = looks(lambda time: ("running", [own(f"f{time % 997}")]), STEPS * 10_000)
    result = report(save(synced_loop(1000, 9000), samples, trace))
    times, host = [row["idle_ns"] for row in result["host"]], result["devices"][0]["causes"]["host"]
    assert times == sorted(times, reverse=True) and 0.95 * host <= sum(times) < 0.96 * host
    gpugap("export", trace, "-o", tmp_path / "idle.folded")
    lines = (tmp_path / "idle.folded").read_text().splitlines()
    assert sum(int(line.rpartition(" ")[2]) for line in lines) == host and len(lines) > len(times)


def test_a_name_stays_one_frame_of_one_folded_line(trace):
    save(synced_loop(1000, 3000), in_each_gap(1000, 3000, "gc", [own(f"a;b {HOSTILE}")]), trace)
    (line,) = gpugap("export", trace, "--format", "folded", "-o", "-").stdout.splitlines()
    frame, rest = line.split(";")
    assert frame.startswith("a,b =1+1") and "\x1b" not in frame and rest.startswith("[gc] ")


def test_diff_has_rows_for_host_code_unless_one_side_has_no_samples(tmp_path):
    def side(name, idle, line):
        samples = in_each_gap(1000, idle, "gc", [own("step", line)]) if line else []
        return save(synced_loop(1000, idle), samples, tmp_path / name)

    before, after, unsampled = side("a", 3000, 7), side("b", 500, 9), side("c", 3000, 0)
    (row,) = json.loads(gpugap("diff", before, after, "--format", "json").stdout)["host"]
    assert row["name"] == "gc: step in app.py" and not row["within_noise"]
    assert row["change_ns"] == -2_500_000 * (STEPS - 1)
    assert json.loads(gpugap("diff", unsampled, after, "--format", "json").stdout)["host"] == []


def test_the_views_give_states_and_stacks(trace):
    samples = in_each_gap(1000, 3000, "file-write", [own("save", 4), libc("fsync")])
    save(synced_loop(1000, 3000), samples, trace)
    sql = (
        "SELECT state, s.depth, s.function, s.line, sum(duration_ns) FROM samples "
        "JOIN sample_stacks s USING (stack) GROUP BY 1, 2"
    )
    assert query(trace, sql) == [("io", 0, "fsync", 0, 600e6), ("io", 1, "save", 4, 600e6)]


@pytest.mark.parametrize("name", ["report-1.json", "trace-1.gpugap", "spool-1"])
def test_what_was_saved_without_samples_is_all_unseen(name):
    result = report(FIXTURES / "formats" / name)
    (device,) = result["devices"]
    assert device["host_states"]["unseen"] == device["causes"]["host"] > 0 and result["host"] == []


@pytest.mark.parametrize(
    ("frames", "again", "once"),
    [
        ([library("jax", "backend_compile")], "JAX_EXPLAIN_CACHE_MISSES", "JAX_COMPILATION_CACHE"),
        ([library("cupy", "_compile_module_with_cache")], "as an argument", "CUPY_CACHE_DIR"),
        (
            [library("torch", "backward"), library("torch", "compile_fx_inner")],
            "as an argument",
            "TORCHINDUCTOR_CACHE_DIR",
        ),
    ],
)
@pytest.mark.parametrize("activity", ["running", "lock", "gc"])
def test_compiling_is_warm_up_whatever_the_compiler_waits_for(trace, frames, again, once, activity):
    stack = [own("step"), *frames]
    samples = in_each_gap(1000, 9000, activity, stack)
    found = report(save(synced_loop(1000, 9000), samples, trace))["findings"][0]
    assert (found["fix"], found["recurring"]) == ("warm-up", True) and again in found["advice"]
    timeline = synced_loop(1000, 10)
    timeline.launch(900_000, 900_010, 100, "other")
    samples = [stretch(STEPS * 1010, 900_000, activity, stack)]
    result = report(save(timeline, samples, trace.with_name("once.gpugap")))
    found = finding(result, "warm-up")
    assert not found["recurring"] and once in found["advice"]
