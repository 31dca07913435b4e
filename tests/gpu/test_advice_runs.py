"""Advice that names a library's option runs, keeps the result and gains time, on a GPU."""

import json
import runpy
import sys

import pytest

from harness import ROOT, run

RUNNER = ROOT / "tests/gpu/advice/run.py"
NAMES = list(runpy.run_path(str(RUNNER))["find_trials"]())
LEAST_GAIN = 0.03


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    path = tmp_path_factory.mktemp("advice") / "trials.json"
    run(sys.executable, RUNNER, path)
    return json.loads(path.read_text())["trials"]


@pytest.mark.parametrize("name", NAMES)
def test_it_runs_keeps_the_result_and_gains(trials, name):
    trial = trials[name]
    assert trial["error"] is None, trial["error"]
    assert trial["same_result"], trial
    assert trial["after_ms"] < (1 - LEAST_GAIN) * trial["before_ms"], trial
