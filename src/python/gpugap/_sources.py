"""What gpugap needs to know to name and quote the code that runs in this process."""

from __future__ import annotations

import linecache
import os
import sys
import time
from typing import Any

from ._scratch import scratch

_IMPORTED_AT = time.time()

magic_cells: dict[str, int] = {}
"""The number of each cell that %%gpugap has compiled, by the name that it runs under."""


def _shell() -> Any:
    """IPython's, if this process is one."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def cell_number(shell: Any) -> int:
    return len(shell.history_manager.input_hist_raw) - 1


def program_name() -> str:
    shell = _shell()
    if shell:
        return f"In[{cell_number(shell)}]"
    script = getattr(sys.modules["__main__"], "__file__", None)
    return os.path.basename(script or "python")


def loaded_at() -> int:
    """A file that is newer may not be what runs. In a notebook, edited files are reloaded."""
    return int(time.time() if _shell() else _IMPORTED_AT)


def _cells(shell: Any) -> dict[str, int]:
    """IPython leaves each cell's code in linecache, under a name that varies with its version."""
    numbers = {code: number for number, code in enumerate(shell.history_manager.input_hist_parsed)}
    cells = {}
    for name, entry in list(linecache.cache.items()):
        has_no_file = len(entry) == 4 and (entry[1] is None or not os.path.exists(name))
        code = "".join(linecache.getlines(name)).rstrip("\n") if has_no_file else ""
        if code and code in numbers:
            cells[name] = numbers[code]
    return {**cells, **magic_cells}


def cell_copies() -> list[str]:
    """The name that each cell runs under, each followed by the path of a copy, such as In[3]."""
    shell, pairs = _shell(), []
    for name, number in _cells(shell).items() if shell else []:
        # Two cells can have one number, once the history has been cleared.
        copy = scratch() / "cells" / os.path.basename(name) / f"In[{number}]"
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text("".join(linecache.getlines(name)), "utf-8", "replace")
            os.utime(copy, (0, 0))  # it is what runs, however late it was written
        pairs += [name, str(copy)]
    return pairs
