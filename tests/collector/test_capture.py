"""Paused jobs and their captures, on the CUPTI test double."""

import os
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

import pytest

from double import (
    ASLEEP,
    AWAKE,
    COLLECTOR,
    FAKE,
    ON,
    PUPPET,
    kernels,
    needs_plain_build,
    puppet,
    wait_for_records,
)
from harness import GPUGAP, ROOT, codes, gpugap, line_of, query, report, run
from own_clock import now_ns, sleep, wait_until
from paused import LONG, PausedJob, start_capture
from process_tree import children

pytestmark = pytest.mark.own_clock
SOURCE = ROOT / "tests/collector/puppet.c"
OLD_CUPTI = {"FAKE_VERSION": 130000}


def span(trace):
    return query(trace, "SELECT min(start_ns), max(start_ns) FROM operations")[0]


def test_a_paused_job_leaves_cupti_untouched_and_nothing_behind(tmp_path):
    with puppet(cwd=tmp_path, env={"TMPDIR": tmp_path}) as job:
        sleep(0.5)
        assert job.ask("state") == "state: untouched"
        job.tell("exit:7")
        assert job.finish(7) == (
            "",
            f"gpugap: paused; to record it, run 'gpugap capture {job.pid}'\n",
        )
    assert not list(tmp_path.iterdir())


def test_each_capture_is_whole_by_itself(tmp_path):
    with puppet("register:early init") as job:
        for number, name in enumerate(["early", "early", "between"]):
            trace, before = tmp_path / f"{number}.gpugap", now_ns()
            result = job.capture(trace)
            assert result["trace"]["complete"] and result["devices"][0]["name"] == "Fake GPU"
            assert result["trace"]["command"] == "puppet"
            first, last = span(trace)
            assert before < first and last - first <= 300e6 and kernels(trace) > 5
            assert query(trace, "SELECT DISTINCT name FROM kernels") == [("relax(float*)",)]
            assert query(trace, "SELECT DISTINCT name, domain FROM ranges") == [
                (name, "own domain")
            ]
            lines = query(trace, "SELECT DISTINCT line FROM calls WHERE api = 'cudaMalloc'")
            assert lines == [(line_of(SOURCE, "the inlined allocation"),)]
            assert query(trace, "SELECT count(*) FROM calls WHERE api = 'cudaGetDevice'") == [(0,)]
            assert query(trace, "SELECT 1 FROM sample_stacks WHERE function = 'serve'")
            assert job.ask("state") == ASLEEP
            if number == 1:
                job.tell("register:between")
        assert job.finish()[1].count("\n") == 1


@needs_plain_build
@pytest.mark.real_time
def test_python_is_sampled_in_every_capture(tmp_path):
    script = tmp_path / "job.py"
    script.write_text(
        "import ctypes, select, sys\n"
        "fake = ctypes.CDLL(sys.argv[1])\n"
        "fake.fake_init()\n"
        "print('ready', flush=True)\n"
        "while not select.select([0], [], [], 0)[0]:\n"
        "    fake.fake_launch(10), fake.fake_sync()\n"
        "    sum(range(200_000))\n"
    )
    with PausedJob(sys.executable, script, FAKE) as job:
        assert job.line() == "ready"
        for number in range(3):
            trace = tmp_path / f"{number}.gpugap"
            with start_capture(job, trace) as capture:
                wait_for_records(trace)
                capture.terminate()
                capture.communicate()
            assert (7,) in query(trace, "SELECT line FROM samples WHERE file LIKE '%job.py'")


def test_captures_do_not_use_up_threads_descriptors_or_memory(tmp_path):
    with puppet() as job:
        pid = children(job.pid)[-1]

        def holds_nothing():
            counts = [len(os.listdir(f"/proc/{pid}/{part}")) for part in ("task", "fd")]
            return counts == [2, 3] and "perf_event" not in Path(f"/proc/{pid}/maps").read_text()

        for _ in range(3):
            job.capture(tmp_path / "again.gpugap", "--force", duration="100ms")
            assert wait_until(holds_nothing)


def test_all_its_processes_are_recorded_over_the_same_stretch(trace):
    ranks = f"exec 3<&0; for r in 0 1 2; do RANK=$r {PUPPET} init ready serve <&3 & done; wait"
    with PausedJob("sh", "-c", ranks) as job:
        assert [job.line() for _ in range(3)] == ["ready"] * 3
        assert job.capture(trace, duration="1s")["trace"]["complete"]
        job.finish()
    spans = query(trace, "SELECT min(start_ns), max(start_ns) FROM calls GROUP BY pid")
    assert len(spans) == 3 and max(first for first, _ in spans) < min(last for _, last in spans)
    assert max(last for _, last in spans) - min(first for first, _ in spans) < 1.1e9


def test_a_process_that_starts_cuda_during_a_capture_joins_it(trace):
    with PausedJob("sh", "-c", f"echo ready; read go; exec {PUPPET} init solve:7") as job:
        job.line()
        with start_capture(job, trace) as capture:
            wait_until(Path(f"{trace}.spool").exists)
            sleep(2)
            job.tell("go")
            assert "the job has ended" in capture.communicate(timeout=60)[1]
    assert kernels(trace) == 7 and report(trace)["trace"]["complete"]


@pytest.mark.parametrize(
    ("ending", "is_whole"), [("exit:0", True), ("_exit:0", True), ("signal:9", False)]
)
def test_a_job_that_ends_during_a_capture_leaves_its_trace(trace, ending, is_whole):
    with puppet() as job, start_capture(job, trace) as capture:
        wait_for_records(trace)
        job.tell(ending)
        assert capture.wait(timeout=60) == 0
    assert kernels(trace) > 5 and report(trace)["trace"]["complete"] == is_whole


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_capture_with_a_report_and_spares_the_job(trace, number):
    with puppet() as job, start_capture(job, trace) as capture:
        wait_for_records(trace)
        capture.send_signal(number)
        output, errors = capture.communicate(timeout=60)
        assert "puppet on Fake GPU" in output and "the job goes on" in errors
        assert job.ask("state") == ASLEEP


def test_the_job_goes_back_to_sleep_when_its_capture_is_killed(trace):
    with puppet() as job, start_capture(job, trace, "2s") as capture:
        wait_for_records(trace)
        capture.kill()
        wait_until(lambda: job.ask("state") == ASLEEP)
    assert report(f"{trace}.spool")["devices"][0]["operations"] > 5


@pytest.mark.parametrize("ending", ["exit:7", "_exit:7"])
def test_a_program_may_end_while_cupti_starts(trace, ending):
    with puppet(env={"FAKE_SLOW_START": 1}) as job, start_capture(job, trace) as capture:
        assert job.line() == "starting"
        job.tell(ending)
        assert job.finish(7)[1].count("\n") == 1
        assert "the job ended before it launched any" in capture.communicate(timeout=60)[1]


def test_an_interrupt_while_cupti_starts_blames_nobody(trace):
    with puppet(env={"FAKE_SLOW_START": 1}) as job, start_capture(job, trace) as capture:
        assert job.line() == "starting"
        capture.send_signal(signal.SIGINT)
        assert "the capture was interrupted" in capture.communicate(timeout=60)[1]
        assert job.capture(trace, "--force")["trace"]["complete"]
        assert job.finish()[1].count("\n") == 1


def test_a_capture_outlasts_a_killed_gpugap_and_not_the_program(trace, tmp_path):
    with puppet(env={"TMPDIR": tmp_path}) as job, start_capture(job, trace) as capture:
        wait_for_records(trace)
        job.process.kill()
        assert job.ask("sleep:500\nstate") == AWAKE
        job.finish(-signal.SIGKILL)
        assert "the job has ended" in capture.communicate(timeout=60)[1]


@pytest.mark.parametrize("env", [{}, OLD_CUPTI], ids=["new", "old"])
@pytest.mark.parametrize("duration", ["700ms", "3s"])
def test_records_that_cupti_holds_back_are_fetched_at_the_end(trace, env, duration):
    with puppet("init withhold:1", env=env) as job:
        assert job.capture(trace, duration=duration)["trace"]["complete"]
    assert span(trace)[1] - span(trace)[0] > (2e9 if duration == "3s" else 0.3e9)


def test_a_tool_that_takes_the_records_keeps_them_until_the_next_capture(trace):
    with puppet() as job, start_capture(job, trace, "6s") as capture:
        wait_for_records(trace)
        job.tell("take-over")
        assert "incomplete: another profiler" in capture.communicate(timeout=60)[1]
        assert job.ask("state") == ON
        assert job.capture(trace, "--force")["trace"]["complete"] and kernels(trace) > 5
        assert job.ask("state") == "state: calls hooks"  # the other tool's records of calls stay on
    assert query(trace, "SELECT count(*) - count(DISTINCT correlation) FROM calls") == [(0,)]


def test_a_sync_that_outlasts_the_capture_is_no_sign_of_another_tool(trace):
    with puppet() as job, start_capture(job, trace, "5s") as capture:
        wait_for_records(trace)
        job.tell("sleep:1500\nhang")
        assert capture.wait(timeout=60) == 0
    assert report(trace)["trace"]["complete"]


def test_more_names_than_are_kept_cost_only_names(tmp_path):
    with puppet("register-many:40000 init") as job:
        for trace in (tmp_path / "first", tmp_path / "second"):
            result = job.capture(trace)
            assert result["devices"][0]["name"] == "Fake GPU" and "lost-ranges" in codes(result)


def test_one_capture_at_a_time_and_a_killed_one_gives_way(trace, tmp_path):
    with puppet() as job, start_capture(job, tmp_path / "first") as first:
        wait_for_records(tmp_path / "first")
        assert job.ask("state") == AWAKE
        assert "is being captured" in gpugap("capture", job.pid, "-o", trace, status=2).stderr
        first.kill()
        first.wait()
        assert job.capture(trace)["trace"]["complete"] and kernels(trace) > 5


def test_max_size_ends_a_capture_and_not_the_next(trace):
    with puppet() as job:
        job.capture(trace, "--max-size", "64KiB", duration=LONG)
        assert 0 < kernels(trace) < 300
        assert job.capture(trace, "--force")["trace"]["complete"] and kernels(trace) > 5


def test_a_process_that_does_not_wake_is_named(trace):
    one = f"{PUPPET} init ready serve:slowly <&3 &"
    both = f"exec 3<&0; {one} {one} echo $!; wait"
    with PausedJob("sh", "-c", both, options=["--sample-rate=0"]) as job:
        stopped = int(min(job.line() for _ in range(3)))
        sleep(0.3)
        os.kill(stopped, signal.SIGSTOP)
        try:
            done = gpugap("capture", job.pid, "-o", trace, "--duration", "300ms")
        finally:
            os.kill(stopped, signal.SIGCONT)
        assert f"incomplete: process {stopped} did not wake" in done.stderr and kernels(trace) > 1
        sleep(0.5)
        assert job.finish()[1].count("\n") == 1


def test_a_process_that_is_slow_to_finish_is_waited_for(trace):
    with PausedJob("sh", "-c", f"echo $$; exec {PUPPET} init ready serve:slowly") as job:
        pid = int(job.line())
        with start_capture(job, trace, "10s") as capture:
            wait_for_records(trace)
            os.kill(pid, signal.SIGSTOP)
            sleep(22)
            os.kill(pid, signal.SIGCONT)
            assert f"waiting for process {pid} to hand over" in capture.communicate(timeout=60)[1]
            assert report(trace)["trace"]["complete"]


def test_a_process_that_never_finishes_is_not_said_to_have_crashed(trace):
    with puppet(serve="serve:slowly") as job, start_capture(job, trace, "10s") as capture:
        wait_for_records(trace)
        job.tell("stick")
        said = capture.communicate(timeout=60)[1]
        assert "is alive, but did not hand over" in said and "crash" not in said


def test_graphs_of_any_age_are_recorded_by_their_nodes_and_the_report_says_so(trace, tmp_path):
    with puppet("init call:cudaGraphCreate", "serve:graphs") as job:
        with start_capture(job, trace) as capture:
            wait_for_records(trace)
            assert job.ask("call:cudaGraphCreate\nstate") == AWAKE
            capture.terminate()
            assert "graphs are recorded by their nodes" in capture.communicate(timeout=60)[0]
        assert "graph-nodes" in codes(job.capture(tmp_path / "second"))
        job.finish()
    for path in (trace, tmp_path / "second"):
        assert query(path, "SELECT 1 FROM kernels WHERE name = 'node'")


def test_a_capture_has_the_calls_that_a_recording_has(trace, tmp_path):
    recorded = tmp_path / "recorded"
    gpugap("record", "-o", recorded, "sh", "-c", f"sleep 0.3 | {PUPPET} init serve")
    with puppet() as job:
        job.capture(trace)
    calls = "SELECT DISTINCT api, tid = pid, line FROM calls ORDER BY 1, 3"
    assert query(trace, calls) == query(recorded, calls)
    launches = (
        "SELECT min(c.end_ns - c.start_ns), max(c.end_ns - o.start_ns), count(*)"
        " FROM calls c JOIN operations o USING (correlation)"
    )
    ((shortest, latest, count),) = query(trace, launches)
    assert shortest > 0 > latest and count >= kernels(trace) - 1 > 5


def test_work_that_outlasts_a_capture_is_told_of(trace):
    with puppet("init withhold:1") as job, start_capture(job, trace, "3s") as capture:
        wait_for_records(trace)
        job.tell("endless")
        assert capture.wait(timeout=60) == 0
    assert "untimed-work" in codes(report(trace))


def test_an_old_cupti_keeps_tracing_gpu_work_and_the_report_says_so(tmp_path):
    with puppet(env=OLD_CUPTI) as job:
        for trace in (tmp_path / "first", tmp_path / "second"):
            assert "still-tracing" in codes(job.capture(trace)) and kernels(trace) > 5
            assert job.ask("state") == AWAKE
            assert span(trace)[1] - span(trace)[0] <= 300e6
        job.finish()


@pytest.mark.parametrize(
    ("env", "action", "reason"),
    [
        ({"FAKE_TAKEN": 1}, "ready", "another profiler"),
        ({"FAKE_NO_HOOKS": 1}, "ready", "no longer reports calls"),
        ({}, "fail", "CUPTI has shut itself down"),
    ],
)
def test_a_job_that_cannot_be_traced_says_why_at_each_capture(trace, env, action, reason):
    with puppet(env=env) as job:
        if not env:
            job.capture(trace)
        job.tell(action)
        for _ in range(2):
            options = ["-o", trace, "--force", "--duration", LONG]
            assert reason in gpugap("capture", job.pid, *options, status=2).stderr
        job.finish()


@needs_plain_build
def test_a_job_with_no_cupti_says_so_when_cuda_starts():
    script = f"from ctypes import *; CDLL('{COLLECTOR}').InitializeInjection(); CDLL('').usleep(1)"
    with PausedJob(sys.executable, "-c", script, env={"GPUGAP_CUPTI": "/absent.so"}) as job:
        assert "cannot be captured: GPUGAP_CUPTI is not a libcupti" in job.finish()[1]


def test_a_job_that_has_not_started_cuda_is_told_apart_from_an_idle_one(tmp_path):
    for script, reason in [("ready", "has started CUDA"), ("init ready", "launched none")]:
        with PausedJob(PUPPET, *script.split(), "pause") as job:
            job.line()
            done = gpugap("capture", job.pid, "--duration", "300ms", cwd=tmp_path)
            assert reason in done.stderr and ("stalled" in done.stdout) == ("init" in script)


def test_traces_are_named_after_the_program_or_the_jobs_output(tmp_path):
    (tmp_path / "kept").mkdir()
    for options in ([], ["-o", "job-%q{RANK}.gpugap"]):
        with puppet(options=options, cwd=tmp_path / "kept", env={"RANK": 3}) as job:
            for _ in range(2):
                gpugap("capture", job.pid, "--duration", "100ms", cwd=tmp_path)
    names = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.gpugap*")}
    assert names == {"puppet.gpugap", "puppet-2.gpugap", "kept/job-3.gpugap", "kept/job-3-2.gpugap"}


@pytest.mark.sees_all_jobs
def test_a_job_is_found_alone_or_by_a_process_in_it_or_above_it(tmp_path):
    def processes(*pids):
        trace = tmp_path / "found.gpugap"
        gpugap("capture", *pids, "-o", trace, "--force", "--duration", "200ms", env={"TMPDIR": "/"})
        return {pid for (pid,) in query(trace, "SELECT DISTINCT pid FROM calls")}

    remedy = "no paused job on this host; start it with 'gpugap record --paused"
    assert remedy in gpugap("capture", status=2, cwd=tmp_path).stderr
    with puppet() as one:
        (first,) = processes()
        with puppet() as other:
            (second,) = processes(other.pid)
            assert processes(first) == {first} != {second}
            assert processes(os.getpid()) == processes(one.pid, second) == {first, second}
            listing = gpugap("capture", status=2).stderr
            assert f"{one.pid} (" in listing and f"{other.pid} (puppet)" in listing


def test_a_process_that_outlives_its_launcher_can_be_captured(trace):
    daemon = f"exec 3<&0; {PUPPET} init ready serve <&3 & echo $!; sleep 1"
    with PausedJob("sh", "-c", daemon) as job:
        pid = min(job.line(), job.line())
        sleep(1.5)
        gpugap("capture", pid, "-o", trace, "--duration", "300ms")
        job.finish()
    assert kernels(trace) > 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["capture", os.getpid()], "is no part of a paused job"),
        (["capture", 2**22 + 1], "there is no process"),
        (["capture", "10s"], "'10s' is no pid"),
        (["capture", "--", "./app"], "capture runs no command"),
        (["capture", "--duration", "0s"], "that would record nothing"),
        (["record", "--paused", "-o", "out/", "true"], "name the trace itself"),
        (["record", "--paused", "--duration", "1s", "true"], "to 'gpugap capture'"),
        (["record", "--paused", "-o", "absent/a.gpugap", "true"], "cannot write absent/a.gpugap"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_gets_its_remedy(tmp_path, arguments, message):
    done = gpugap(*arguments, status=2 if arguments[0] == "capture" else 125, cwd=tmp_path)
    assert message in done.stderr and not list(tmp_path.iterdir())


def test_an_existing_trace_is_refused_before_the_job_is_woken(trace):
    trace.write_text("mine")
    with puppet() as job:
        assert "pass --force" in gpugap("capture", job.pid, "-o", trace, status=2).stderr
        assert job.ask("state") == "state: untouched" and trace.read_text() == "mine"


def ask_by_hand(folder, spools, now):
    """As a capture does."""
    os.symlink(f"{now} {now} {now + 10**11} {2**40} {spools}", folder / "request")


@pytest.mark.parametrize(("mode", "state"), [(0o700, AWAKE), (0o770, "state: untouched")])
def test_a_request_is_heeded_only_in_a_folder_closed_to_others(tmp_path, mode, state):
    with puppet(env={"TMPDIR": tmp_path}) as job:
        (folder,) = tmp_path.iterdir()
        assert folder.stat().st_mode & 0o777 == 0o700
        folder.chmod(mode)
        ask_by_hand(folder, tmp_path, now_ns())
        sleep(2)
        assert job.ask("state") == state


@needs_plain_build
@pytest.mark.real_time
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run a job as another user")
def test_no_other_user_can_wake_it_not_even_root():
    nobody = {"user": 65534, "group": 65534}
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o777)
        for source, place in [
            (GPUGAP, "bin"),
            (COLLECTOR, "libexec/gpugap"),
            (PUPPET, ""),
            (FAKE, ""),
        ]:
            (home / place).mkdir(parents=True, exist_ok=True)
            shutil.copy(source, home / place)
        program, env = home / "bin/gpugap", {"TMPDIR": home, "LD_LIBRARY_PATH": home}
        command = [home / "puppet", "init", "ready", "serve"]
        with PausedJob(*command, program=program, env=env, cwd=home, **nobody) as job:
            assert job.line() == "ready"
            for other in ({}, {"user": 65533, "group": 65534}):
                done = run(program, "capture", job.pid, status=2, cwd=home, **other)
                assert "is another user's" in done.stderr
            ask_by_hand(next(home.glob("gpugap-*")), home, time.time_ns())
            sleep(1)
            assert job.ask("state") == "state: untouched"
            run(program, "capture", "--duration", "300ms", cwd=home, **nobody)
        assert report(home / "puppet.gpugap")["devices"][0]["name"] == "Fake GPU"
