"""Finding and calling the gpugap program that was installed with this package."""

from __future__ import annotations

import functools
import os
import subprocess
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Union

Word = Union[str, int, "os.PathLike[str]"]
Option = Union[Word, Sequence[Word], None]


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


def call(*words: Word, good: Collection[int] = (0,)) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [program(), *map(str, words)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode not in good:
        raise Error(message_of(done.stderr) or f"gpugap ended with status {done.returncode}")
    return done
