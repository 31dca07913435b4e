"""One block as it is recorded. src/cli/record/parent.h describes the other side."""

from __future__ import annotations

import ctypes
import os
import signal
import subprocess
import threading
import time

from . import _sources
from ._program import Error, message_of, program

# The collector gives queued work 30 seconds. It is asked in short turns, so that Ctrl-C is heard.
_PATIENCE_SECONDS = 40
_TURN_MILLISECONDS = 100

# The environment says that a block is under way, so only one thread may change it at a time.
_lock = threading.Lock()


def _new_lock() -> None:
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_new_lock)


class Block:
    def __init__(self, name: str, options: list[str]) -> None:
        self._pid = os.getpid()
        self._saved: dict[str, str | None] = {}
        self._collector: ctypes.CDLL | None = None
        self._refusal = ""
        command = [str(program()), "python-block", f"--loaded-at={_sources.loaded_at()}", *options]
        with _lock:
            # In a session of its own, it is spared the Ctrl-C that is meant for the block.
            self._child = subprocess.Popen(
                [*command, "--", name.replace("/", "_"), *_sources.cell_copies()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
            try:
                self._begin()
            except BaseException:
                self._release()
                raise

    def _begin(self) -> None:
        assert self._child.stdout
        *settings, ending = os.fsdecode(self._child.stdout.read()).split("\0")
        if ending != "ready":
            raise Error(self._last_words())
        for name, _, value in (setting.partition("=") for setting in settings):
            self._saved[name] = os.environ.get(name)
            os.environ[name] = value
        if not settings:
            return
        self._collector = ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"])
        self._collector.gpugap_block_begin.restype = ctypes.c_char_p
        self._collector.gpugap_block_end.restype = ctypes.c_bool
        self._refusal = (self._collector.gpugap_block_begin() or b"").decode()

    def end(self, has_failed: bool) -> str:
        """Waits for the trace, and returns what is wrong with it, if anything."""
        if os.getpid() != self._pid:
            return ""  # a forked child is leaving its parent's block
        try:
            deadline = time.monotonic() + (0 if self._refusal else _PATIENCE_SECONDS)
            while self._collector and not self._collector.gpugap_block_end(_TURN_MILLISECONDS):
                if time.monotonic() > deadline:
                    break
            self._child.send_signal(signal.SIGUSR2 if has_failed else signal.SIGUSR1)
            problem = self._last_words()
            return f"nothing was recorded: {self._refusal}" if self._refusal else problem
        finally:
            with _lock:
                self._release()

    def _last_words(self) -> str:
        words = message_of(self._child.communicate()[1].decode(errors="replace"))
        if self._child.returncode and not words:
            return "no trace was written, since the gpugap process beside this one was killed"
        return words

    def _release(self) -> None:
        if self._collector:
            self._collector.gpugap_block_end(0)
        for name, value in self._saved.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        with self._child:
            self._child.kill()
