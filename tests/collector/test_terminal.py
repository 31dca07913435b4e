"""A recorded program has the terminal, and stops and goes on with its job, as it would alone."""

import contextlib
import fcntl
import os
import pty
import select
import signal
import subprocess
import termios

import pytest

from double import PUPPET, kernels
from harness import GPUGAP
from own_clock import sleep, wait_until
from process_tree import children, state_of

pytestmark = pytest.mark.own_clock
SERVER = f"{PUPPET} init ready serve:slowly"
CTRL_C, CTRL_Z = "\x03", "\x1a"


def descendants(pid):
    return [member for child in children(pid) for member in (child, *descendants(child))]


class Terminal:
    def __init__(self, words):
        self.keyboard, line = pty.openpty()
        self.unread = ""

        def take():
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTSTP, signal.SIGTTIN):
                signal.signal(number, signal.SIG_DFL)

        self.leader = subprocess.Popen(
            words, stdin=line, stdout=line, stderr=line, start_new_session=True, preexec_fn=take
        )
        os.close(line)

    def has_shown(self, text):
        if select.select([self.keyboard], [], [], 0)[0]:
            self.unread += os.read(self.keyboard, 4096).decode()
        return text in self.unread

    def type(self, keys, then):
        os.write(self.keyboard, keys.encode())
        wait_until(lambda: self.has_shown(then))
        self.unread = self.unread.partition(then)[2]

    def expect_answer(self):
        self.type("state\n", "state: calls")

    def close(self):
        if self.leader.poll() is None:
            for pid in [*descendants(self.leader.pid), self.leader.pid]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        self.leader.wait()
        os.close(self.keyboard)


@pytest.fixture
def record(trace):
    return f"{GPUGAP} record -o {trace} --sample-rate=0 --"


@pytest.fixture
def shell():
    with contextlib.closing(
        Terminal(["bash", "--norc", "--noediting", "+o", "history", "-i"])
    ) as bash:
        yield bash


def last_process(terminal):
    return descendants(terminal.leader.pid)[-1]


@pytest.mark.parametrize("before", ["", "timeout 600"], ids=["plain", "in a group of its own"])
def test_the_program_reads_the_terminal_and_obeys_its_keys(shell, record, trace, before):
    shell.type(f"{record} {before} {SERVER}\n", "ready\r")
    shell.expect_answer()
    shell.type(CTRL_Z, "Stopped")
    wait_until(lambda: state_of(last_process(shell)) == "T")
    sleep(10)
    shell.type("fg\n", "serve:slowly")
    sleep(1)
    shell.expect_answer()
    shell.type(CTRL_C, "gpugap: wrote")
    assert kernels(trace) > 0


def test_a_pipeline_keeps_the_terminal_and_its_keys_reach_the_programs_group(shell, record):
    shell.type(f"{record} timeout 600 {PUPPET} init ready sleep:9000000 | cat\n", "ready\r")
    sleep(1)
    gpugap = children(shell.leader.pid)[0]
    program = descendants(gpugap)[-1]
    assert os.tcgetpgrp(shell.keyboard) == gpugap
    shell.type(CTRL_Z, "Stopped")
    wait_until(lambda: state_of(program) == "T")
    shell.type("fg\n", "cat")
    wait_until(lambda: state_of(program) != "T")


@pytest.mark.parametrize("number", [signal.SIGTSTP, signal.SIGSTOP])
def test_a_program_that_stops_itself_gives_the_shell_its_prompt(shell, record, trace, number):
    shell.type(f"{record} {PUPPET} init signal:{number.value} train:5\n", "Stopped")
    shell.type("fg\n", "gpugap: wrote")
    assert kernels(trace) == 10


def test_with_no_shell_to_go_back_to_the_program_is_not_left_stopped(record):
    """As under ssh -t, where Ctrl-Z does nothing."""
    with contextlib.closing(Terminal(f"{record} timeout 600 {SERVER}".split())) as terminal:
        terminal.type("", "ready\r")
        terminal.expect_answer()
        terminal.type(CTRL_Z, "^Z")
        sleep(1)
        terminal.expect_answer()


def test_a_closed_terminal_ends_the_programs_children_too(record, trace):
    script = f"{PUPPET} init train:20 ready sleep:900000000; echo done"
    with contextlib.closing(Terminal([*record.split(), "sh", "-c", script])) as terminal:
        terminal.type("", "ready\r")
        sleep(1)
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), terminal.keyboard)
        wait_until(lambda: terminal.leader.poll() is not None)
    assert terminal.leader.returncode == 128 + signal.SIGHUP and kernels(trace) > 0
