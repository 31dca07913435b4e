"""Each case of the C suites, so that one command counts them all."""

import functools
import re

import pytest

from harness import BUILD, ROOT, run

CASES = [
    (source.stem, name)
    for source in sorted(ROOT.glob("tests/*/test_*.c"))
    for name in re.findall(r"^TEST\((\w+)\)", source.read_text(), re.MULTILINE)
]


@functools.cache
def outcome_of(suite):
    return run(BUILD / "tests" / suite, status=None, timeout=1800)


@pytest.mark.parametrize(("suite", "name"), CASES)
def test_c(suite, name):
    done = outcome_of(suite)
    assert f"OK ] {name}\n" in done.stdout and "Sanitizer" not in done.stderr, done.stderr
