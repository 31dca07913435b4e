"""A folder for unnamed traces and copies of cells, which lasts as long as this process."""

from __future__ import annotations

import functools
import os
import shutil
import tempfile
from pathlib import Path


@functools.lru_cache(maxsize=None)
def _folder_of(pid: int) -> Path:
    from multiprocessing.util import Finalize

    folder = Path(tempfile.mkdtemp(prefix="gpugap-"))
    # Unlike atexit, this runs in a worker of multiprocessing too, and never in a forked child.
    Finalize(None, shutil.rmtree, (folder, True), exitpriority=0)
    return folder


def scratch() -> Path:
    folder = _folder_of(os.getpid())
    if not folder.is_dir():  # the system clears away old files under a notebook that runs for weeks
        _folder_of.cache_clear()
    return _folder_of(os.getpid())
