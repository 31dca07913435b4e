"""The table that ends `pytest --gpugap`. Under pytest-xdist, the controller prints it."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any, TypedDict

import pytest

_MOST_ROWS = 10
_BASELINE_WORDS = {
    "saved": "Baselines saved",
    "compared": "Tests compared with their baselines",
    "missing": "Tests that have no baseline, and were not compared",
}


class Note(TypedDict, total=False):
    """What a test's report carries. It is empty if the test gave the GPU no work."""

    idle_ns: int
    window_ns: int
    finding: str
    baseline: str  # a key of _BASELINE_WORDS
    problem: str


def _first_finding(report: dict[str, Any]) -> str:
    if not report["findings"]:
        return ""
    finding = report["findings"][0]
    for own in (site["own"] for site in finding["sites"]):
        if own and own["line"]:
            return f"{finding['title']} at {os.path.basename(own['file'])}:{own['line']}"
    return str(finding["title"])


def note_of(report: dict[str, Any]) -> Note:
    if not report["devices"]:
        return Note()
    device = max(report["devices"], key=lambda device: device["idle_ns"])
    return Note(
        idle_ns=device["idle_ns"], window_ns=device["window_ns"], finding=_first_finding(report)
    )


class Summary:
    def __init__(self) -> None:
        self._notes: dict[str, Note] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if getattr(report, "gpugap", None):
            self._notes[report.nodeid] = report.gpugap

    def _has_compared_nothing(self) -> bool:
        baselines = {note.get("baseline") for note in self._notes.values()}
        return "missing" in baselines and "compared" not in baselines

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        is_worker = hasattr(session.config, "workerinput")
        if self._has_compared_nothing() and not is_worker and not session.exitstatus:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        write = terminalreporter.write_line
        terminalreporter.section("gpugap: the tests that idle the GPU most")
        timed = [(test, note) for test, note in self._notes.items() if "idle_ns" in note]
        timed.sort(key=lambda row: -row[1]["idle_ns"])
        write(f"{'idle':>12}  {'share':>5}  test" if timed else "No GPU work was recorded.")
        for test, note in timed[:_MOST_ROWS]:
            share = note["idle_ns"] / max(note["window_ns"], 1)
            write(f"{note['idle_ns'] / 1e6:9,.1f} ms  {share:5.0%}  {test}")
            if note["finding"]:
                write(f"{'':23}{note['finding']}")
        if len(timed) > _MOST_ROWS:
            write(f"Other tests that used the GPU: {len(timed) - _MOST_ROWS}")
        baselines = Counter(note.get("baseline") for note in self._notes.values())
        for key, words in _BASELINE_WORDS.items():
            if baselines[key]:
                write(f"{words}: {baselines[key]}")
        if self._has_compared_nothing():
            write("FAILED: no test has a baseline. Save them again from this rootdir.", red=True)
        problems = Counter(filter(None, (note.get("problem") for note in self._notes.values())))
        for problem, count in problems.most_common(_MOST_ROWS):
            write(f"In {count} {'test' if count == 1 else 'tests'}: {problem}")
