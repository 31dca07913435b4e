"""The collector's own logic, against the CUPTI test double."""

import os
import resource
import signal
import subprocess

import pytest

from double import COLLECTOR, FAKE, PUPPET, kernels, record
from harness import GPUGAP, ROOT, codes, figure, gpugap, line_of, prose, query, report, run
from own_clock import wait_until

pytestmark = pytest.mark.own_clock
SOURCE = ROOT / "tests/collector/puppet.c"


def test_work_calls_and_status_are_recorded_and_trivial_calls_are_not(trace):
    done = record(trace, "init solve:5 hello exit:7", status=7, env={"RANK": 3, "SECRET": "s3cr3t"})
    assert done.stdout == "hello\n"
    assert query(trace, "SELECT count, name FROM kernels_by_time") == [(5, "relax(float*)")]
    assert dict(query(trace, "SELECT api, count FROM calls_by_time")) == {
        "cudaMalloc": 5,
        "cudaLaunchKernel": 5,
        "cudaStreamSynchronize": 10,
    }
    result = report(trace)
    assert (result["trace"]["exit_status"], result["trace"]["complete"]) == (7, True)
    assert (result["devices"][0]["name"], result["devices"][0]["rank"]) == ("Fake GPU", 3)
    assert os.listdir(trace.parent) == [trace.name] and b"s3cr3t" not in trace.read_bytes()


def test_each_call_gets_its_own_line_through_inlining(trace):
    record(trace, "init solve:50")
    sites = query(trace, "SELECT function, line, count(*) FROM calls WHERE line GROUP BY 2")
    assert sites == [
        ("take_scratch", line_of(SOURCE, "the inlined allocation"), 50),
        ("solve", line_of(SOURCE, "the first sync") - 1, 12),
        ("solve", line_of(SOURCE, "the first sync"), 50),
        ("solve", line_of(SOURCE, "the second sync"), 50),
    ]


def test_without_debug_information_a_site_is_a_function_and_a_module(trace, tmp_path):
    run("strip", "--strip-debug", "-o", tmp_path / "bare", PUPPET)
    library = {"LD_LIBRARY_PATH": FAKE.parent}
    gpugap("record", "-o", trace, tmp_path / "bare", "init", "solve:3", env=library)
    places = {(site["file"], site["function"], site["module"]) for site in report(trace)["sites"]}
    assert places == {("", "solve", "bare")}


def test_call_sites_can_be_turned_off(trace):
    record(trace, "init solve:3", "--no-call-sites")
    assert query(trace, "SELECT DISTINCT function FROM calls") == [("",)]


def test_ranges_may_begin_before_cuda_and_stay_open(trace):
    record(trace, "push:outer push:early pop init push:inner launch:3 pop")
    names = query(trace, "SELECT name FROM ranges ORDER BY start_ns")
    assert names == [("outer",), ("early",), ("inner",)]
    assert report(trace, "--range", "outer")["devices"][0]["operations"] == 3


def test_a_child_forked_before_cuda_has_its_own_recording_and_one_forked_after_has_none(trace):
    record(trace, "push:a pop fork:4 init push:a launch:2 pop init launch:3 fork:2 push:b pop")
    assert query(trace, "SELECT count(*) FROM kernels GROUP BY pid ORDER BY 1") == [(2,), (3,)]
    assert query(trace, "SELECT name, count(*) FROM ranges GROUP BY 1") == [("a", 2)]
    assert [device["operations"] for device in report(trace)["devices"]] == [5]
    assert report(trace)["trace"]["complete"]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGABRT])
def test_a_death_leaves_what_was_flushed_marked_incomplete(trace, number):
    record(trace, f"init launch:10 sleep:1500 signal:{number.value}", status=128 + number)
    assert kernels(trace) == 10 and not report(trace)["trace"]["complete"]
    gpugap("check", trace, "--rule", "idle <= 100%", status=3)


def test_ctrl_c_is_passed_on_and_still_gives_the_trace(trace):
    command = [GPUGAP, "record", "-o", trace, PUPPET, "init", "launch:4", "sleep:1500", "ready"]
    with subprocess.Popen(
        [*command, "pause"],
        stdout=subprocess.PIPE,
        # A shell's background job, as CI may be, starts with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGINT)
    assert recorder.returncode == 128 + signal.SIGINT and kernels(trace) == 4


def test_the_spool_of_a_killed_gpugap_is_a_trace_and_is_not_overwritten(trace):
    record(trace, "init launch:4 signal-parent:9 launch:2", status=-9)
    assert report(f"{trace}.spool")["devices"][0]["operations"] == 6
    assert "gpugap report" in record(trace, "init", status=125).stderr


@pytest.mark.parametrize(("version", "launches"), [(130001, 100_000), (24, 90_000)])
def test_records_that_find_no_buffer_are_counted_as_lost(trace, version, launches):
    record(trace, f"init withhold:1 launch:{launches}", env={"FAKE_VERSION": version})
    result = report(trace)
    ((kept,),) = query(trace, "SELECT (SELECT count(*) FROM call) + count(*) FROM operation")
    assert result["trace"]["lost_records"] == 2 * launches - kept > 0
    gpugap("check", trace, "--rule", "idle <= 100%", status=3)


def test_cupti_is_flushed_after_a_flood_of_graph_nodes_and_not_during_it(trace):
    done = record(trace, "init flood sleep:1500 signal:9", "--graph-nodes", status=128 + 9)
    assert figure(done, "flushes") <= 2  # of ten
    assert query(trace, "SELECT count(*) FROM operation") == [(500_000,)]


@pytest.mark.parametrize(("work", "stays_on"), [("graph sleep:2500", True), ("flood", False)])
def test_a_limit_switches_off_only_a_flood_of_graph_nodes(trace, work, stays_on):
    done = record(trace, f"init {work} sleep:500 state", "--graph-nodes", "--duration", "700ms")
    assert ("work" in done.stdout) == stays_on and report(trace)["trace"]["complete"]


@pytest.mark.parametrize(
    ("script", "env", "code"),
    [
        ("init launch:2 done", {"FAKE_TAKEN": 1}, "other-profiler"),
        ("init launch:2 take-over launch:2 done", {}, "other-profiler"),
        ("init launch:2 done", {"CUDA_INJECTION64_PATH": "/no/tool.so"}, "other-profiler"),
        ("init launch:2 fail launch:2 done", {}, "cupti-failed"),
    ],
)
def test_trouble_with_cupti_is_one_line_and_never_stops_the_program(trace, script, env, code):
    done = record(trace, script, env=env)
    assert done.stdout == "done\n" and len(done.stderr.splitlines()) == 1
    assert code in codes(report(trace)) and not report(trace)["trace"]["complete"]


def test_a_spool_that_cannot_grow_ends_the_recording_and_not_the_program(tmp_path):
    done = run(
        *[PUPPET, "init", "launch:5000", "sleep:600", "done"],
        env={"CUDA_INJECTION64_PATH": COLLECTOR, "GPUGAP_SPOOL": tmp_path},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert done.stdout == "done\n" and len(done.stderr.splitlines()) == 1
    result = report(tmp_path)
    assert result["devices"][0]["operations"] > 500 and not result["trace"]["complete"]


def test_an_overhead_is_recorded_and_under_the_leak_checker_its_details_are_freed(trace):
    record(trace, "init full-queue full-queue launch:1")
    assert query(trace, "SELECT kind FROM overhead") == [("queue-full",)] * 2


def test_a_program_may_close_every_descriptor(trace):
    record(trace, "init launch:2 sleep:300 close-all launch:2")
    assert kernels(trace) == 4


def test_delay_and_duration_give_the_trace_while_the_program_goes_on(trace):
    script = ["init", "launch:1", "sleep:2000", "launch:2", "sleep:2000", "launch:4", "pause"]
    limits = ["--delay", "1.5s", "--duration", "2s"]
    with subprocess.Popen([GPUGAP, "record", "-o", trace, *limits, PUPPET, *script]) as recorder:
        wait_until(trace.exists)
        assert recorder.poll() is None
        recorder.terminate()
    assert kernels(trace) == 2 and report(trace)["trace"]["complete"]


def test_a_program_that_ends_just_after_its_limit_is_known_to_be_cut(trace):
    record(trace, "init launch:1 sleep:400 launch:1", "--duration", "200ms")
    assert kernels(trace) == 1 and "limited" in codes(report(trace))


def test_max_size_ends_the_recording(trace):
    assert record(trace, "init launch:20000 done", "--max-size", "200kB").stdout == "done\n"
    assert 1000 < kernels(trace) < 2000 and "limited" in codes(report(trace))


def test_a_process_that_outlives_the_command_is_waited_for(trace):
    shell = f"{PUPPET} init launch:1 sleep:1500 launch:1 >/dev/null 2>&1 & sleep 1"
    gpugap("record", "-o", trace, "sh", "-c", shell)
    assert kernels(trace) == 2


@pytest.mark.parametrize(("variable", "operations"), [("WORKER", [4]), ("RANK", [2, 2])])
def test_recordings_that_overlap_on_one_gpu_are_one_timeline_unless_they_are_ranks(
    tmp_path, variable, operations
):
    command = [GPUGAP, "record", "-o", tmp_path / f"%q{{{variable}}}", PUPPET, "init", "launch:1"]
    ranks = [
        subprocess.Popen([*command, "sleep:1500", "launch:1"], env={**os.environ, variable: rank})
        for rank in "01"
    ]
    assert [rank.wait() for rank in ranks] == [0, 0]
    assert [device["operations"] for device in report(tmp_path)["devices"]] == operations


@pytest.mark.parametrize("ending", ["launch:1", "signal:6"])
def test_a_fault_says_that_tracing_may_be_the_cause_even_if_the_program_aborts(trace, ending):
    script = f"init launch:2 sleep:600 fault call:cudaStreamSynchronize {ending}"
    done = record(trace, script, status=None)
    assert "Tracing may be the cause: run the program a few times without" in done.stderr
    fault, kernel = (w["message"] for w in report(trace)["warnings"] if w["code"] == "device-fault")
    assert "cudaErrorLaunchFailure" in fault and "before the fault is kernel." in kernel


@pytest.mark.parametrize(("status", "is_fault"), [(226, True), (721, True), (2, False)])
def test_only_a_sticky_error_is_a_fault(trace, status, is_fault):
    record(trace, "init launch:2 fault call:cudaStreamSynchronize", env={"FAKE_FAULT": status})
    assert ("device-fault" in codes(report(trace))) == is_fault


def test_a_fault_names_the_kernels_that_had_not_finished(trace):
    record(trace, "init solve:2 endless fault call:cudaStreamSynchronize signal:6", status=134)
    assert "before the fault is endless." in prose(trace)


@pytest.mark.parametrize(("number", "doubted"), [(signal.SIGABRT, True), (signal.SIGTERM, False)])
def test_only_a_crash_may_be_blamed_on_tracing(trace, number, doubted):
    record(trace, f"init launch:1 signal:{number.value}", status=128 + number)
    (failed,) = (w for w in report(trace)["warnings"] if w["code"] == "program-failed")
    assert ("tracing is the cause" in failed["message"]) == doubted


@pytest.mark.parametrize(
    ("script", "options", "warned"),
    [
        ("init launch:1", [], False),
        ("init managed launch:1", [], True),
        ("init managed sleep:1500 launch:1", ["--delay", "1s"], True),
    ],
)
def test_managed_memory_brings_a_warning_about_its_migrations(trace, script, options, warned):
    record(trace, script, *options)
    assert ("unified-memory" in codes(report(trace))) == warned
