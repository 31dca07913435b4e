"""Runs programs so that they start together, and then have the GPU one at a time.

Imports and compiling take far longer than the timed loops. A program stops at a socket, is told to
go, says when its loop is over, and stays until the socket closes, so that its exit disturbs no one.
"""

import contextlib
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

PATIENCE = 120  # seconds, for each of the start, the turn and the exit


class Contestant:
    """A process that waits for its turn after `wait_after` steps; with 0, before CUDA starts."""

    def __init__(
        self, command: list[object], environment: dict[str, str], folder: Path, wait_after: int
    ) -> None:
        folder.mkdir()
        self.folder = folder
        self.door = socket.create_server(str(folder / "turns"), family=socket.AF_UNIX)
        self.line: socket.socket | None = None
        turns = {"CORPUS_TURNS": str(folder / "turns"), "CORPUS_WAIT_AFTER": str(wait_after)}
        with open(folder / "out", "w") as out, open(folder / "err", "w") as err:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                env=os.environ | environment | turns,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + PATIENCE
        self.door.settimeout(0.1)
        while not self.line and self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(TimeoutError):
                self.line, _ = self.door.accept()

    def take_turn(self) -> float:
        """Returns the seconds that it took."""
        began = time.perf_counter()
        if self.line:
            self.line.settimeout(PATIENCE)
            # A program that dies or hangs shows in its status.
            with contextlib.suppress(OSError):
                self.line.send(b".")
                self.line.recv(1)
        return time.perf_counter() - began

    def dismiss(self) -> None:
        """A command that runs its program twice can then get ready again."""
        if self.line:
            self.line.close()
        self.line = None

    def kill(self) -> None:
        self.door.close()
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)

    def outcome(self) -> subprocess.CompletedProcess[str]:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(PATIENCE)
        self.kill()
        out, err = ((self.folder / name).read_text(errors="replace") for name in ("out", "err"))
        return subprocess.CompletedProcess(self.process.args, self.process.wait(), out, err)
