"""One block as it is recorded. src/cli/record/parent.h describes the other side."""

from __future__ import annotations

import ctypes
import os
import signal
import threading
import time
from os import environ
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from . import _sources
from ._program import Error, message_of, program, words_of
from ._scratch import scratch

# The collector gives queued work 30 seconds. It is asked in short turns, so that Ctrl-C is heard.
_PATIENCE_SECONDS = 40
_TURN_MILLISECONDS = 100
_LONGEST_NAME = 200

# The environment says that a block is under way, so only one thread may change it at a time.
_lock = threading.Lock()


def _new_lock() -> None:
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_new_lock)


def _put_into_environment(settings: dict[str, str], collector: str) -> None:
    """os.environ alone could crash another thread: see collectors/guest/environment.h."""
    add = ctypes.PyDLL(collector).gpugap_add_variable  # it keeps the GIL, as os.environ does
    add.restype = None
    for name, value in settings.items():
        add(os.fsencode(name), os.fsencode(value))
        environ[name] = value


class Block:
    def __init__(self, path: Path, name: str, force: bool) -> None:
        self._pid, self._path = os.getpid(), path
        self._saved: dict[str, str | None] = {}
        self._collector: ctypes.CDLL | None = None
        self._link: Path | None = None
        self._refusal, self._has_told_end = "", False
        output = str(path).replace("%", "%%")
        options = words_of({"output": output, "force": force, "loaded_at": _sources.loaded_at()})
        name = name[:_LONGEST_NAME].replace("/", "_").lstrip("-")
        command = [str(program()), "python-block", *options, "--", name, *_sources.cell_copies()]
        with _lock:
            # In a session of its own, it is spared the Ctrl-C that is meant for the block.
            self._child = Popen(
                command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, start_new_session=True
            )
            try:
                self._begin()
            except BaseException:
                self._release()
                raise

    def _begin(self) -> None:
        assert self._child.stdout
        *words, ending = os.fsdecode(self._child.stdout.read()).split("\0")
        if ending != "ready":
            raise Error(self._last_words())
        settings = dict(word.split("=", 1) for word in words)
        if not settings:
            return
        # A fork server keeps its first environment, and its children find later blocks this way.
        link = scratch() / "spools"
        if link.is_symlink():
            self._refusal = "another block has not ended yet; record one block at a time"
            return
        self._link = link
        link.symlink_to(settings["GPUGAP_SPOOL"])
        settings["GPUGAP_SPOOL"] = str(link)
        self._saved = {name: environ.get(name) for name in settings}
        collector = settings["CUDA_INJECTION64_PATH"]
        _put_into_environment(settings, collector)
        self._collector = ctypes.CDLL(collector)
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
            self._tell_end(has_failed)
            problem = self._last_words()
            return f"nothing was recorded: {self._refusal}" if self._refusal else problem
        finally:
            with _lock:
                self._release()

    def _tell_end(self, has_failed: bool) -> None:
        if not self._has_told_end:
            self._has_told_end = True
            self._child.send_signal(signal.SIGUSR2 if has_failed else signal.SIGUSR1)

    def _last_words(self) -> str:
        words = message_of(self._child.communicate()[1].decode(errors="replace"))
        if not words and (self._child.returncode or not self._path.exists()):
            return "no trace was written, since the gpugap process beside this one was killed"
        return words

    def _release(self) -> None:
        """After Ctrl-C, the child is left to write the trace by itself."""
        if self._collector:
            self._collector.gpugap_block_end(0)
        self._tell_end(has_failed=True)
        for name, value in self._saved.items():
            if value is None:
                environ.pop(name, None)
                os.unsetenv(name)  # Ctrl-C may have come before os.environ heard of it
            else:
                environ[name] = value
        if self._link:
            self._link.unlink(missing_ok=True)
