"""Finding and calling the gpugap program that was installed with this package."""

from __future__ import annotations

import functools
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen  # taken now, since a test may replace them later
from typing import Union

Word = Union[str, int, "os.PathLike[str]"]
Option = Union[Word, "Sequence[Word]", None]


class Error(Exception):
    """gpugap refused a rule, an option or a file. The message says what to do."""

    __module__ = "gpugap"


@functools.lru_cache(maxsize=None)
def program() -> Path:
    """The PATH may lack it, as in a notebook's kernel, or may have another release's."""
    for prefix in Path(__file__).parents:
        if (prefix / "bin/gpugap").is_file():
            return prefix / "bin/gpugap"
    raise Error(f"no folder above {__file__} holds bin/gpugap; install gpugap again with pip")


def words_of(options: Mapping[str, Option]) -> list[str]:
    """`ignore_gaps_over="1s"` is --ignore-gaps-over=1s, True is a flag, and a list repeats."""
    words = []
    for name, given in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        for value in given if isinstance(given, (list, tuple)) else [given]:
            if value is True:
                words.append(flag)
            elif isinstance(value, os.PathLike):
                words.append(f"{flag}={os.fspath(value)}")
            elif value is not None and value is not False:
                words.append(f"{flag}={value}")
    return words


def message_of(stderr: str) -> str:
    return "\n".join(line.split("gpugap: ", 1)[-1] for line in stderr.splitlines())


def call(*words: Word, good: Collection[int] = (0,)) -> tuple[int, str]:
    """Returns the status and the output."""
    # A shell tells the status, since Python gives 0 for any if the program ignores SIGCHLD.
    command = ["/bin/sh", "-c", '"$0" "$@"; printf "\\n%s" $? >&2', program(), *words]
    with Popen([str(word) for word in command], stdin=DEVNULL, stdout=PIPE, stderr=PIPE) as child:
        output, errors = (data.decode(errors="replace") for data in child.communicate())
    errors, _, status = errors.rpartition("\n")
    if status not in map(str, good):
        raise Error(message_of(errors) or "gpugap was killed before it was done")
    return int(status), output.rstrip("\n")
