"""gpugap.trace(), and what can be asked of its result."""

from __future__ import annotations

import contextlib
import html
import itertools
import json
import os
import sys
from pathlib import Path
from types import TracebackType
from typing import Any

from . import _sources
from ._block import Block
from ._program import Error, Option, call, words_of
from ._scratch import scratch

_OUTCOMES = {0: "passed", 1: "failed", 3: "undecided"}
# In a frame of its own, the page's styles and scripts cannot reach the notebook's.
_FRAME = (
    '<iframe title="gpugap report" sandbox="allow-scripts" srcdoc="{}" '
    'style="width: 100%; height: 44em; border: 0; resize: vertical"></iframe>'
)
_numbers = itertools.count(1)

standing_by: list[Run] = []
"""A run that nobody asked for by name, as under `pytest --gpugap`. It ends if another begins."""


class Verdict:
    """What the gate said. It is true only if the run passed, and prints as the gate's words."""

    def __init__(self, outcome: str, text: str) -> None:
        self.outcome = outcome  # "passed", "failed" or "undecided"
        self.passed = outcome == "passed"
        self.text = text

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.text


class Run:
    """A block of code and its trace, from gpugap.trace().

    A method's keywords are the options of its command: `all=True` is --all, `range="step"` is
    --range step, and `from_="2s"` is --from 2s.
    """

    def __init__(self, path: Path, name: str, force: bool, quiet: bool) -> None:
        self.path = path
        """The trace, once the block has ended."""
        self.problem = ""
        """Why the trace is empty or incomplete, if it is."""
        self._name, self._force, self._quiet = name, force, quiet
        self._block: Block | None = None
        self._has_ended = False

    def __enter__(self) -> Run:
        if self._block:
            raise Error("a run records one block; call gpugap.trace() again for another")
        while standing_by:
            standing_by.pop()._end(has_failed=False)
        self._block = Block(self.path, self._name, self._force)
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._end(error is not None and not (isinstance(error, SystemExit) and not error.code))

    def _end(self, has_failed: bool) -> None:
        if self._has_ended or not self._block:
            return
        self._has_ended = True
        self.problem = self._block.end(has_failed)
        # A warning could be turned into an exception, and the program is to go on.
        if self.problem and not self._quiet:
            with contextlib.suppress(OSError, ValueError):
                print(f"gpugap: {self.problem}", file=sys.stderr)

    def _trace(self) -> Path:
        if not self._has_ended:
            raise Error("there is no trace yet; ask for it after the 'with' block")
        return self.path

    def report(self, **options: Option) -> str:
        """What `gpugap report` prints. With `output="report.html"` it writes that file instead."""
        return call("report", self._trace(), *words_of(options))[1]

    def json(self, **options: Option) -> dict[str, Any]:
        """The report with all its figures."""
        report: dict[str, Any] = json.loads(self.report(format="json", **options))
        return report

    def check(self, *rules: str, **options: Option) -> Verdict:
        """What `gpugap check` says of these rules, and of a `baseline` or `budget` if given."""
        words = words_of({"rule": rules}) + words_of(options)
        status, text = call("check", self._trace(), *words, good=_OUTCOMES)
        return Verdict(_OUTCOMES[status], text)

    def diff(self, before: Run | str | os.PathLike[str], **options: Option) -> str:
        """What `gpugap diff` says has changed since that run, trace or saved report."""
        return call("diff", os.path.abspath(before), self._trace(), *words_of(options))[1]

    def __fspath__(self) -> str:
        return str(self._trace())

    def __str__(self) -> str:
        return self.report()

    def __repr__(self) -> str:
        return f"<gpugap.Run {self.path}>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        if not self._has_ended:
            return {}
        page = html.escape(self.report(format="html"))
        return {"text/plain": self.report(), "text/html": _FRAME.format(page)}


def trace(
    path: str | os.PathLike[str] | None = None,
    *,
    name: str | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Run:
    """Records the `with` block that it opens, and the GPU work that is launched in it.

    `path` is where the trace is kept, and `force` replaces a file that is there. Without a path,
    the trace is deleted when Python exits. `name` is what the report calls the block.

    If nothing can be recorded, the block runs all the same. The reason is then in `run.problem`,
    and on stderr unless `quiet` is set.
    """
    file = scratch() / f"{next(_numbers)}.gpugap" if path is None else Path(path).absolute()
    return Run(file, name or _sources.program_name(), force, quiet)
