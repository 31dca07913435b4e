"""Records tests and judges them. Under pytest-xdist, each worker does that for its own."""

from __future__ import annotations

import functools
import hashlib
import json
import linecache
import os
import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from ._program import Error, call
from ._pytest_summary import Note, note_of
from ._run import Run, standing_by, trace

# A marker's other keywords choose the window, which a baseline must share.
_GATE_OPTIONS = {"baseline", "budget", "explain", "rule"}


def _file_in(folder: Path | None, item: pytest.Item, suffix: str) -> Path | None:
    """The digest keeps apart tests whose names differ only in what a file's name cannot hold."""
    digest = hashlib.sha256(item.nodeid.encode(errors="replace")).hexdigest()[:8]
    words = re.sub(r"[^A-Za-z0-9_.-]+", "-", item.nodeid)[:150].strip("-.")
    return folder / f"{words}-{digest}{suffix}" if folder else None


def _folder(config: pytest.Config, option: str, is_made: bool) -> Path | None:
    given = config.getoption(option)
    if not given:
        return None
    folder = config.invocation_params.dir / str(given)
    try:
        if is_made:
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise pytest.UsageError(f"{option}: {error}; name another folder") from None
    if not is_made and not any(folder.glob("*.json")):
        raise pytest.UsageError(f"{option}: {folder} holds no baselines; --gpugap-save makes them")
    return folder


def _marks(item: pytest.Item) -> list[pytest.Mark]:
    """The module's first, and the test's own last."""
    return list(item.iter_markers("gpugap"))[::-1]


def _options(item: pytest.Item) -> dict[str, Any]:
    return {name: value for mark in _marks(item) for name, value in mark.kwargs.items()}


def _guilty_lines(verdict: dict[str, Any]) -> list[str]:
    """As a traceback gives them, so that an editor can jump there."""
    places = [
        (culprit["own"]["file"], culprit["own"]["line"])
        for check in verdict["checks"]
        for culprit in check["sites"]
        if culprit["own"] and not culprit["gone"]
    ]
    root = Path(os.environ.get("GITHUB_WORKSPACE", "."))  # what the gate's paths start from
    texts = {
        (file, line): linecache.getline(str(root / file), line).strip() for file, line in places
    }
    return [f"{file}:{line}:\n>   {text}" for (file, line), text in texts.items() if text]


def _require(run: Run, rules: list[str], options: dict[str, Any]) -> None:
    verdict = run.check(*rules, **options)
    if not verdict:
        lines = _guilty_lines(json.loads(run.check(*rules, **options, format="json").text))
        pytest.fail("\n\n".join(filter(None, [verdict.text, run.problem, *lines])), pytrace=False)


def _require_without_baseline(run: Run, rules: list[str], options: dict[str, Any]) -> bool:
    """Returns whether there was anything to judge."""
    ready = [rule for rule in rules if not rule.strip().lower().endswith("baseline")]
    limits = [rule for rule in ready if not rule.strip().lower().startswith("allow ")]
    can_judge = bool(limits or options.keys() & {"rule", "budget"})
    if ready != rules or not can_judge:
        run.check(*rules, **{**options, "baseline": run})  # only to hear of a mistake in the marker
    if can_judge:
        _require(run, ready, options)
    return can_judge


class Gate:
    def __init__(self, config: pytest.Config, records_all: bool) -> None:
        self._records_all = records_all
        self._baselines = _folder(config, "--gpugap-baseline", is_made=False)
        self._saved = _folder(config, "--gpugap-save", is_made=True)
        self._kept = _folder(config, "--gpugap-keep", is_made=True)
        self._shares_gpu = getattr(config, "workerinput", {}).get("workercount", 1) > 1
        self._run: Run | None = None  # of the test that has just ended

    @functools.cached_property
    def _obstacle(self) -> str:
        """A process of its own asks, so that CUDA starts here only if a test starts it."""
        return call("python-block", "--probe")[1]

    def _baseline(self, item: pytest.Item) -> Path | None:
        file = _file_in(self._baselines, item, ".json")
        return file if file and file.exists() else None

    def _judges(self, item: pytest.Item) -> bool:
        return bool(_marks(item) or self._baseline(item))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if self._judges(item) and self._obstacle:
            item.add_marker(pytest.mark.skip(reason=f"gpugap cannot record: {self._obstacle}"))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        if not (self._records_all or self._judges(item)) or self._obstacle:
            yield
            return
        kept = _file_in(self._kept, item, ".gpugap")
        with trace(kept, name=item.name, force=True, quiet=True) as run:
            if not self._judges(item):
                standing_by.append(run)
            yield
            has_given_way = not (self._judges(item) or standing_by)
            standing_by.clear()
        if has_given_way:  # to a block of the test's own, which a baseline would get in the way of
            run.path.unlink(missing_ok=True)
        else:
            self._run = run

    def _judge(self, item: pytest.Item, run: Run) -> None:
        rules = [str(rule) for mark in _marks(item) for rule in mark.args]
        options = _options(item)
        if self._baseline(item):
            options["baseline"] = self._baseline(item)
            # Workers take turns on the GPU, so one test's time depends on the others.
            rules += ["allow time"] if self._shares_gpu else []
        try:
            if "baseline" in options:
                _require(run, rules, options)
            elif not _require_without_baseline(run, rules, options) and not self._records_all:
                pytest.skip("its gpugap marker has no rule, or only rules for --gpugap-baseline")
        except Error as error:
            raise pytest.fail.Exception(f"gpugap: {error}", pytrace=False) from None

    def _note(self, item: pytest.Item, run: Run, has_passed: bool) -> Note:
        options = _options(item)
        window = {name: options[name] for name in options.keys() - _GATE_OPTIONS}
        report = run.json(**window)
        note = note_of(report)
        if not report["trace"]["complete"]:
            return Note(problem=run.problem)
        saved = _file_in(self._saved, item, ".json")
        if note and saved and has_passed:
            run.report(format="json", output=saved, **window)
            note["baseline"] = "saved"
        elif note and self._baselines:
            note["baseline"] = "compared" if self._baseline(item) else "missing"
        return note

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        """The failure goes in before other plugins look, so that xfail and reruns see it."""
        run, self._run = self._run, None
        if run and not call.excinfo and self._judges(item):
            call.excinfo = pytest.CallInfo.from_call(lambda: self._judge(item, run), "call").excinfo
        report = (yield).get_result()
        if self._records_all and call.when == "call":
            try:
                note = self._note(item, run, report.passed) if run else Note(problem=self._obstacle)
            except Error as error:
                note = Note(problem=str(error))
            report.gpugap = note  # pytest-xdist brings a report's attributes to the summary
        if run and not self._kept:
            run.path.unlink(missing_ok=True)
