"""Tells you why the GPU sat idle, at which line, and what a fix would save.

    with gpugap.trace() as run:
        train(20)
    print(run.report())

This package only starts the collector and calls the gpugap program, which does all the analysis.
Importing it loads nothing of CUDA's.
"""

from __future__ import annotations

from typing import Any

from ._program import Error
from ._run import Run, Verdict, trace

__all__ = ["Error", "Run", "Verdict", "trace"]


def load_ipython_extension(shell: Any) -> None:
    """Called by `%load_ext gpugap`."""
    from ._magic import register

    register(shell)
