"""Each signal reaches the recorded program exactly once, whoever sends it and to whom."""

import contextlib
import fcntl
import os
import pty
import signal
import subprocess
import sys
import termios

import pytest

from double import PUPPET
from harness import GPUGAP, report
from own_clock import sleep, wait_until
from process_tree import children, state_of

pytestmark = pytest.mark.own_clock
CATCHABLE = sorted(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP})
MODES = {"record": ["record"], "paused": ["record", "--paused"], "run": ["run"]}
SERVER = [PUPPET, "init", "ready", "serve:slowly"]


def reset_signals():
    """A shell's background job, as CI may be, starts with some ignored."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def started(trace, command, mode="record", prepare=os.setpgrp, options=()):
    with subprocess.Popen(
        [GPUGAP, *MODES[mode], *options, "-o", trace, "--sample-rate=0", "--", *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        preexec_fn=lambda: (reset_signals(), prepare()),
    ) as job:
        try:
            assert job.stdout.readline() == "ready\n"
            yield job
            job.communicate()
        except BaseException:
            os.killpg(job.pid, signal.SIGKILL)
            raise


def catching(trace, *before, **options):
    return started(trace, [*before, PUPPET, "catch", "init", "ready", "serve:slowly"], **options)


def caught(job):
    """Since it was last asked."""
    sleep(0.5)
    print("done", file=job.stdin, flush=True)
    return [int(line) for line in iter(job.stdout.readline, "done\n")]


def to_each(pid, number):
    """As Slurm signals all of a step's processes."""
    for member in [pid, *children(pid)]:
        os.kill(member, number)
        sleep(0.01)


SENDERS = [os.kill, os.killpg, to_each]


@pytest.mark.parametrize("send", SENDERS)
@pytest.mark.parametrize("mode", MODES)
def test_every_signal_comes_once(trace, mode, send):
    few = [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGURG, signal.SIGRTMIN]
    with catching(trace, mode=mode) as job:
        for number in CATCHABLE if mode == "record" else few:
            send(job.pid, number)
            assert caught(job) == [number]
    assert job.returncode == 0


@pytest.mark.parametrize("send", SENDERS)
def test_it_comes_once_to_a_program_that_left_the_group(trace, send):
    with catching(trace, "setsid") as job:
        sleep(1)
        send(job.pid, signal.SIGTERM)
        assert caught(job) == [signal.SIGTERM]


def test_two_in_a_row_are_two_and_one_to_the_program_alone_is_one(trace):
    with catching(trace) as job:
        os.killpg(job.pid, signal.SIGRTMIN)
        os.kill(job.pid, signal.SIGRTMIN)
        assert caught(job) == [signal.SIGRTMIN] * 2
        os.kill(children(job.pid)[-1], signal.SIGINT)
        assert caught(job) == [signal.SIGINT]


def test_one_to_gpugap_and_then_to_its_group_as_timeout_sends_is_one(trace):
    with catching(trace) as job:
        os.kill(job.pid, signal.SIGINT)
        sleep(0.01)
        os.killpg(job.pid, signal.SIGINT)
        assert caught(job) == [signal.SIGINT]


def test_a_program_that_stops_its_own_group_stops_gpugap(trace):
    with started(trace, ["sh", "-c", "echo ready; kill -TSTP 0"]) as job:
        wait_until(lambda: state_of(job.pid) == "T")
        os.killpg(job.pid, signal.SIGCONT)
    assert job.returncode == 0


def test_a_terminals_keys_and_its_hangup_come_once(trace):
    keyboard, terminal = pty.openpty()

    def take_terminal():
        os.setsid()
        fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)

    with catching(trace, prepare=take_terminal) as job:
        for key, number in [(b"\x03", signal.SIGINT), (b"\x1c", signal.SIGQUIT)]:
            os.write(keyboard, key)
            assert job.stdout.readline() == f"{number:02}\n" and caught(job) == []
        os.close(terminal)
        os.close(keyboard)
        assert sorted(caught(job)) == [signal.SIGHUP, signal.SIGCONT]


def stop(job, send, number=signal.SIGTSTP):
    both = [job.pid, children(job.pid)[-1]]
    send(job.pid, number)
    wait_until(lambda: all(state_of(pid) == "T" for pid in both))


def program_is_stopped(job):
    sleep(0.5)
    return state_of(children(job.pid)[-1]) == "T"


@pytest.mark.parametrize("seconds", [0, 60])
@pytest.mark.parametrize("go_on", SENDERS)
@pytest.mark.parametrize("send", SENDERS)
def test_the_job_stops_and_goes_on_as_one(trace, send, go_on, seconds):
    with started(trace, SERVER) as job:
        stop(job, send)
        sleep(seconds)
        go_on(job.pid, signal.SIGCONT)
        assert not program_is_stopped(job)
        assert caught(job) == []
    assert job.returncode == 0


def test_a_stop_that_the_witness_had_no_time_to_read_is_not_passed_on(trace):
    with started(trace, SERVER) as job:
        witness = children(job.pid)[0]
        os.kill(witness, signal.SIGSTOP)
        wait_until(lambda: state_of(witness) == "T")
        stop(job, os.killpg)
        os.killpg(job.pid, signal.SIGCONT)
        assert not program_is_stopped(job)


def test_a_signal_to_a_stopped_job_comes_once_however_long_it_waits(trace):
    with started(trace, [PUPPET, "catch", "stoppable", "init", "ready", "serve:slowly"]) as job:
        stop(job, os.killpg)
        os.killpg(job.pid, signal.SIGUSR1)
        sleep(60)
        os.killpg(job.pid, signal.SIGCONT)
        assert not program_is_stopped(job)
        assert sorted(caught(job)) == [signal.SIGUSR1, signal.SIGCONT]


@pytest.mark.parametrize("number", [signal.SIGTSTP, signal.SIGSTOP])
def test_a_job_that_is_stopped_until_long_after_its_limit_keeps_its_last_records(trace, number):
    with started(trace, SERVER, options=["--duration=5s"]) as job:
        sleep(1)
        stop(job, os.killpg, number)
        sleep(60)
        os.kill(job.pid, signal.SIGCONT)
        sleep(1)
        os.killpg(job.pid, signal.SIGCONT)
    assert report(trace)["trace"]["complete"]


@pytest.mark.parametrize("mode", MODES)
def test_a_checkpoint_on_a_groups_interrupt_is_saved(trace, mode):
    script = """import ctypes
usleep = ctypes.CDLL(None).usleep
try:
    print("ready", flush=True)
    while True: usleep(10_000)
except KeyboardInterrupt:
    for _ in range(30): usleep(10_000)
    print("saved")
"""
    with started(trace, [sys.executable, "-c", script], mode) as job:
        os.killpg(job.pid, signal.SIGINT)
        assert job.stdout.readline() == "saved\n"
    assert job.returncode == 0
