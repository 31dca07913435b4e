"""The benchmarks' floor, on the CUPTI test double."""

import pytest

from bench.tracers import did_trace, prefix
from double import PUPPET, needs_plain_build
from harness import run


@needs_plain_build
@pytest.mark.parametrize(("script", "traces"), [("init launch:2", True), ("done", False)])
def test_the_floor_says_whether_it_traced(tmp_path, script, traces):
    done = run(*prefix("floor", tmp_path / "unused", tmp_path), PUPPET, *script.split())
    assert did_trace("floor", done.stderr) == traces


@needs_plain_build
def test_the_floor_traces_work_and_no_calls(tmp_path):
    done = run(*prefix("floor", tmp_path / "unused", tmp_path), PUPPET, "init", "state")
    assert done.stdout.split() == ["state:", "work"]
