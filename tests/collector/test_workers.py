"""Sampling from the command's own process, on the CUPTI test double. These assert what is seen."""

import sys

import pytest

from double import FAKE, PYTHONS, needs_plain_build, record
from harness import GPUGAP, ROOT, codes, line_of, query, report, run
from paused import PausedJob
from planted import like_docker, refusing
from worker_corpus import FOLDER, run_with_clients

pytestmark = needs_plain_build
PRODUCERS, DOUBLE = FOLDER / "producers.py", {"PLANTED_DOUBLE": FAKE}
LINES = "SELECT DISTINCT s.function, s.line FROM worker_samples JOIN sample_stacks s USING (stack)"
HOLDERS = "SELECT s.function, s.line FROM samples JOIN sample_stacks s ON s.stack = holder_stack"
MAKE = ("make_item", line_of(PRODUCERS, "planted: make"))


def record_case(trace, *command, load=None, start=()):
    run_with_clients([*start, GPUGAP, "record", "-o", trace, *command, "slow"], load, DOUBLE)
    if not start and codes(report(trace)) & {"no-worker-samples", "no-schedstat-file"}:
        pytest.skip("this machine hides other processes")


@pytest.mark.parametrize("case", ["early", "fork", "spawn", "forkserver", "thread"])
def test_a_python_workers_line_is_seen_in_a_container(trace, tmp_path, case):
    record_case(trace, sys.executable, PRODUCERS, case, start=like_docker(tmp_path))
    lines = query(trace, LINES)
    # A thread that keeps the GIL may stay ahead, and is then waited for only as its holder.
    assert MAKE in lines or (case == "thread" and MAKE in query(trace, HOLDERS))
    assert "from_producer" not in dict(lines), "a forked worker kept its parent's frames"
    assert case == "thread" or query(trace, "SELECT 1 FROM worker_samples WHERE wrote")


@pytest.mark.parametrize("python", PYTHONS[1:])
def test_each_interpreter_is_read_from_outside(trace, python):
    record_case(trace, python, PRODUCERS, "spawn")
    assert MAKE in query(trace, LINES)


@pytest.mark.parametrize("case", ["thread", "process"])
def test_a_native_producers_line_is_seen(trace, tmp_path, case):
    source, program = FOLDER / "producer.cu", tmp_path / "producer"
    links = ["-x", "none", FAKE, f"-Wl,-rpath,{FAKE.parent}", "-pthread"]
    run("c++", "-O2", "-g", f"-I{ROOT}", "-x", "c++", source, *links, "-o", program)
    record_case(trace, program, case)
    assert query(trace, "SELECT 1 FROM worker_samples WHERE state = 'running'")
    if "no-perf-events" not in codes(report(trace)):
        assert ("make_item", line_of(source, "planted: make")) in query(trace, LINES)


@pytest.mark.parametrize("kind", ["asyncio", "threads", "front"])
def test_a_servers_sockets_and_timeouts_are_seen(trace, kind):
    record_case(trace, sys.executable, FOLDER / "server.py", kind, load="light")
    assert query(trace, "SELECT max(serves), max(timed_out) FROM worker_samples") == [(1, 1)]


SLOW_LISTS = """#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
static long used(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
int socket(int family, int type, int protocol) {
    for (long start = used(); family == AF_NETLINK && used() < start + 25;) {}
    return syscall(SYS_socket, family, type, protocol);
}"""


def test_a_new_connection_is_soon_seen_served_where_listing_sockets_is_slow(trace, tmp_path):
    run("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "slow.so", input=SLOW_LISTS)
    start = ["env", f"LD_PRELOAD={tmp_path / 'slow.so'}"]
    record_case(trace, sys.executable, FOLDER / "server.py", "front", load="light", start=start)
    if codes(report(trace)) & {"no-worker-samples", "no-schedstat-file"}:
        pytest.skip("this machine hides other processes")
    assert query(trace, "SELECT 1 FROM worker_samples WHERE serves AND function GLOB 'recv*'")


def test_a_connection_that_is_never_answered_is_not_served(trace):
    record_case(trace, sys.executable, PRODUCERS, "listen", load="push")
    late = "SELECT DISTINCT serves FROM worker_samples ORDER BY start_ns DESC LIMIT 1"
    assert query(trace, late) == [(0,)]


def test_each_capture_has_the_workers(tmp_path):
    script = (
        f"import sys, threading; sys.path[:0] = ['{FOLDER}']; import producers as p; "
        "model = p.make_model(); p.STEPS = 1 << 30; items = p.from_producer('fork', False); "
        "threading.Thread(target=lambda: [model(None) for _ in items], daemon=True).start(); "
        "print('ready', flush=True); sys.stdin.read(); "
        "[child.kill() for child in p.multiprocessing.active_children()]"
    )
    with PausedJob(sys.executable, "-c", script, env=DOUBLE) as job:
        assert job.line() == "ready"
        for trace in (tmp_path / "first.gpugap", tmp_path / "second.gpugap"):
            assert job.capture(trace, duration="2s")["trace"]["complete"]
            assert MAKE in query(trace, LINES)
        job.finish()


@pytest.mark.parametrize("action", ["errno", "kill"])
@pytest.mark.parametrize("call", ["process_vm_readv", "socket"])
def test_what_is_refused_is_done_without(trace, tmp_path, action, call):
    record_case(trace, sys.executable, PRODUCERS, "fork", start=refusing(call, action, tmp_path))
    result = report(trace)
    assert result["trace"]["complete"]
    assert ("no-worker-samples" in codes(result)) == (call == "process_vm_readv")
    assert (MAKE in query(trace, LINES)) == (call == "socket")
    doctor = run(*refusing(call, action, tmp_path), GPUGAP, "doctor", status=None).stdout
    assert ("missing: leave to read" in doctor) == (call == "process_vm_readv")


@pytest.mark.parametrize(("script", "rate"), [("init launch:5000", 1000), ("init sleep:300", 0)])
def test_nothing_is_sampled_without_a_wait_or_a_rate(trace, script, rate):
    record(trace, script, "--sample-rate", rate)
    assert query(trace, "SELECT count(*) FROM worker_samples") == [(0,)]


def test_a_look_stands_for_all_the_time_since_the_last_where_looks_are_rare(trace):
    script = (
        f"import subprocess, sys; sys.path[:0] = ['{FOLDER}']; import producers as p; "
        "model = p.make_model(); "
        "spin = 'import time\\nend = time.time() + 5\\nwhile time.time() < end: pass'; "
        "subprocess.Popen([sys.executable, '-c', spin], stdout=-1).stdout.read(); model(None)"
    )
    record_case(trace, "--sample-rate", 2, sys.executable, "-c", script)
    assert query(trace, "SELECT max(weight_ns) FROM worker_sample")[0][0] > 350_000_000
