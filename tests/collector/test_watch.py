"""`gpugap watch` on the CUPTI test double. A step of "train" takes 19 ms."""

import contextlib
import os
import re
import signal
import subprocess

import pytest

from double import PUPPET, kernels
from harness import GPUGAP, ROOT, codes, gpugap, line_of, query, report, run
from own_clock import sleep, wait_until
from process_tree import children

pytestmark = pytest.mark.own_clock
STALL = line_of(ROOT / "tests/collector/puppet.c", "the stall")
# A stall lies between two calls of train(). Stacks that happen to show so end the loop there.
BY_KERNEL = ["--step", "work"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "scratch"


def command(script, *options):
    return [GPUGAP, "watch", *options, "--", PUPPET, "init", *script.split()]


@contextlib.contextmanager
def start(script, *options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command(script, *options), text=True, **pipes) as job:
        try:
            yield job
        finally:
            job.terminate()


def saved(folder):
    return sorted(folder.glob("*.gpugap"), key=os.path.getmtime)


def test_an_even_job_saves_nothing_and_keeps_its_output_and_status(tmp_path, scratch):
    done = run(*command("train:300 hello exit:7"), status=7)
    assert (done.stdout, done.stderr) == ("hello\n", "")
    assert not saved(tmp_path) and not list(scratch.iterdir())


@pytest.mark.parametrize("after", [200, 3], ids=["in the middle", "at the end"])
def test_a_slow_step_is_saved_with_its_line_and_typical_steps(tmp_path, after):
    done = run(*command(f"train:450 stall:600 train:{after}"))
    (trace,) = saved(tmp_path)
    device = report(trace)["devices"][0]
    assert device["slow_steps"]["sites"][0]["line"] == STALL
    assert device["slow_steps"]["extra_ns"] == pytest.approx(600e6, rel=0.05)
    assert 2.6e9 < device["window_ns"] < 8.5e9
    assert f"puppet.c:{STALL}" in done.stderr and trace.name in done.stderr


@pytest.mark.parametrize(
    ("troubles", "options", "count"),
    [
        ("stall:400 stall:400", "", 1),
        ("stall:400 stall:400", "--cooldown 1s", 2),
        ("stall:400 stall:900", "", 2),
        ("stall:400 sleep:400", "", 2),
        ("stall:400 sleep:400", "--max-saves 1", 1),
        ("stall:400", "--slow-by 1s", 0),
        ("stall:400", "--slow-factor 50", 0),
    ],
)
def test_what_is_saved_is_limited(tmp_path, troubles, options, count):
    script = " ".join(f"train:130 {trouble}" for trouble in troubles.split())
    run(*command(f"{script} train:20", "--silence", "2s", *options.split()))
    assert len(saved(tmp_path)) == count


def test_a_slow_start_is_no_slow_step(tmp_path):
    run(*command("train:3 stall:900 train:2 stall:3000 train:100", "--silence", "2s"))
    assert not saved(tmp_path)


def test_a_hang_is_saved_once_and_while_it_lasts(tmp_path):
    with start("train:200 stall:9000000", "--silence", "2s") as job:
        assert "has finished nothing" in job.stderr.readline()
        assert "saved that in" in job.stderr.readline()
        sleep(8)
    (trace,) = saved(tmp_path)
    result = report(trace)
    assert result["gaps"][0]["host"][0]["line"] == STALL and kernels(trace) > 100


def test_ranks_of_one_launcher_are_saved_together(tmp_path):
    def rank(number, script):
        words = command(script, "-o", "rank%q{RANK}.gpugap")
        return f"RANK={number} WORLD_SIZE=2 {' '.join(map(str, words))} &"

    run("bash", "-c", f"{rank(0, 'train:700')} {rank(1, 'train:400 stall:600 train:270')} wait")
    (trace,) = saved(tmp_path)
    devices = report(trace)["devices"]
    assert [(d["rank"], d["slow_steps"]["count"]) for d in devices] == [(0, 0), (1, 1)]


def test_the_past_is_saved_on_request_and_old_pieces_go(trace, scratch):
    with start("train:700 ready train:1000000", "--keep", "4s") as job:
        assert job.stdout.readline() == "ready\n"
        gpugap("capture", job.pid, "--last", "3s", "-o", trace)
        assert wait_until(lambda: all("+" in piece.name for piece in scratch.glob("*/*.spool")))
    ((span,),) = query(trace, "SELECT max(end_ns) - min(start_ns) FROM operations")
    assert span == pytest.approx(3e9, rel=0.1)
    assert query(trace, "SELECT 1 FROM sample_stacks WHERE function = 'train'")


def test_the_job_outlives_a_killed_gpugap_and_its_folder_goes(scratch):
    with start("train:100 ready serve") as job:
        assert job.stdout.readline() == "ready\n"
        job.send_signal(signal.SIGKILL)
        job.wait()
        wait_until(lambda: not list(scratch.iterdir()))
        assert job.communicate("train:200\nalive\n")[0] == "alive\n"
    assert not list(scratch.iterdir())


def test_an_output_that_cannot_be_written_is_refused_before_the_job_starts():
    done = run(*command("started", "-o", "absent/slow.gpugap"), status=125)
    assert not done.stdout and "absent" in done.stderr


def together(*scripts, options=()):
    ranks = [f"RANK={rank} {PUPPET} init {script} &" for rank, script in enumerate(scripts)]
    return run(GPUGAP, "watch", *options, "--", "bash", "-c", " ".join([*ranks, "wait"]))


@pytest.mark.parametrize(
    ("stall", "words"), [("stall:2500 train:50", "a step took"), ("stall:6000", "finished nothing")]
)
def test_one_process_may_stall_while_another_works(tmp_path, stall, words):
    done = together("train:450", f"train:100 {stall}", options=["--silence", "3s", *BY_KERNEL])
    (said,) = (line for line in done.stderr.splitlines() if words in line)
    assert f"puppet.c:{STALL}" in said and len(saved(tmp_path)) == 1


@pytest.mark.parametrize("steps", range(76, 160, 12))
def test_a_stall_just_before_a_process_ends_is_saved_whenever_the_checks_come(tmp_path, steps):
    options = ["--silence", "3s", "--keep", "1s", *BY_KERNEL]
    done = together("train:450", f"train:{steps} stall:2500 train:8", options=options)
    assert "a step took" in done.stderr and "fault" not in done.stderr and len(saved(tmp_path)) == 1


def test_so_is_one_at_the_end_of_a_scripts_only_process(tmp_path):
    script = f"{PUPPET} init train:100 stall:2500 train:8; {PUPPET} sleep:9000"
    done = run(GPUGAP, "watch", "--keep", "2s", *BY_KERNEL, "--", "bash", "-c", script)
    assert "a step took" in done.stderr and len(saved(tmp_path)) == 1


def test_one_that_ends_or_never_had_a_loop_is_not_silent(tmp_path):
    together("train:450", "train:60", "launch:1 sleep:8000", options=["--silence", "1s"])
    assert not saved(tmp_path)


def test_training_is_no_slow_step_of_an_evaluation():
    done = run(*command("train:300 " + "solve:1 sleep:20 " * 150 + "train:400"))
    assert not re.search(r"took [4-9]\.\d+ s", done.stderr), done.stderr


def test_another_profiler_is_named_and_is_no_hang(tmp_path):
    done = run(*command("train:100 take-over " + "solve:1 sleep:20 " * 300, "--silence", "2s"))
    assert "another profiler" in done.stderr and not saved(tmp_path)


def test_what_was_noted_in_a_piece_that_is_gone_is_still_told(tmp_path):
    script = "call:cudaMallocManaged train:450 stall:900 train:10"
    run(*command(script, "--silence", "2s", "--keep", "1s"))
    assert "unified-memory" in codes(report(*saved(tmp_path)))


@pytest.mark.parametrize("before", ["", "train:400 "], ids=["from the start", "after a loop"])
def test_steps_that_go_unjudged_for_lack_of_room_are_told_of(before):
    done = run(*command(before + "launch:1400 sleep:20 " * 350, "--max-size", "8MiB"))
    assert "deleted before they could be judged" in done.stderr
    assert "larger --max-size" in done.stderr


def test_room_for_too_few_steps_to_show_a_loop_is_told_of():
    done = run(*command("launch:4000 sleep:900 " * 20, "--max-size", "8MiB", "--silence", "2s"))
    (said,) = done.stderr.splitlines()
    assert "no steps were found" in said and "--max-size may hold too few" in said


def test_room_is_not_blamed_for_what_went_because_it_was_old():
    script = f"{PUPPET} init {'launch:1 sleep:2500 ' * 4}; {PUPPET} init launch:1 sleep:5000"
    done = run(GPUGAP, "watch", "--keep", "1s", "--silence", "2s", "--", "bash", "-c", script)
    (said,) = done.stderr.splitlines()
    assert "no steps were found" in said and "--max-size" not in said


def test_the_spools_of_ended_processes_go_though_there_is_no_loop(scratch):
    script = f"{PUPPET} init launch:1; sleep 6; ls {scratch}/*/"
    done = run(GPUGAP, "watch", "--keep", "1s", "--silence", "1s", "--", "bash", "-c", script)
    assert done.stdout and not re.search(r"-\d+-\d+\.spool", done.stdout)


def test_the_death_of_the_process_that_watches_is_told():
    with start("train:10 ready serve") as job:
        assert job.stdout.readline() == "ready\n"
        os.kill(children(job.pid)[0], signal.SIGKILL)
        assert "the job goes on" in job.stderr.readline()
        assert job.communicate("alive\n")[0] == "alive\n" and job.returncode == 0
