"""A folder for unnamed traces and copies of cells, which lasts as long as this process."""

from __future__ import annotations

import atexit
import functools
import os
import shutil
import tempfile
from pathlib import Path


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child inherits the handler
        shutil.rmtree(folder, ignore_errors=True)


@functools.lru_cache(maxsize=None)
def _folder_of(pid: int) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="gpugap-"))
    atexit.register(_remove, folder, pid)
    return folder


def scratch() -> Path:
    folder = _folder_of(os.getpid())
    if not folder.is_dir():  # the system clears away old files under a notebook that runs for weeks
        _folder_of.cache_clear()
    return _folder_of(os.getpid())
