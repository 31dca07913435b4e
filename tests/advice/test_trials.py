"""Advice that names a library's option has been run: tests/gpu/advice, and its kept results."""

import json
import re
import runpy

from harness import ROOT

TABLES = "".join(path.read_text() for path in (ROOT / "analyzers/advice").glob("*advice*"))
TRIALS = set(runpy.run_path(str(ROOT / "tests/gpu/advice/run.py"))["find_trials"]())
KEPT = json.loads((ROOT / "tests/gpu/advice/measured.json").read_text())["trials"]


def test_the_tables_name_every_trial_and_no_other():
    lists = re.findall(r'"([a-z0-9]+_[a-z0-9_ ]+)"(?=\s*[}"]|$)', TABLES, re.MULTILINE)
    named = {name for names in lists for name in names.split()}
    assert named >= TRIALS
    prefixes = {name.split("_")[0] for name in TRIALS}
    assert {name for name in named if name.split("_")[0] in prefixes} <= TRIALS


def test_each_trial_ran_kept_its_result_and_gained():
    assert set(KEPT) == TRIALS
    for name, trial in KEPT.items():
        assert trial["error"] is None and trial["same_result"], name
        assert trial["after_ms"] < 0.95 * trial["before_ms"], name
