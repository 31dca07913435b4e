"""Sets a report's first screen against what was measured of a corpus program."""

import contextlib
import json
import sqlite3
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from corpus import PROGRAMS, Program
from harness import report, unpack

STEP_TOLERANCE = 0.05  # of the true count: the first few steps may be taken for start-up
SITES_SHOWN = 3
LEAST_GAIN = 0.02  # a fix that gained less was not worth making, as reports themselves hold


@dataclass
class Score:
    """Savings and costs are shares of the untraced time. None: the program has no fix."""

    program: Program
    runs: dict  # each variant's steps, in ms
    step_ms: float
    spread: float
    steps: int
    loop_is_named: bool
    first_fix: str | None
    fix_is_right: bool
    line_is_named: bool | None
    low: float | None
    high: float | None
    gain: float | None
    slowdown: float
    nsys_slowdown: float
    told_step_ms: float
    uncertainty_ms: float
    measured_step_ms: float | None

    @property
    def steps_are_right(self):
        is_near = abs(self.steps - self.program.steps) <= STEP_TOLERANCE * self.program.steps
        return is_near and self.loop_is_named

    @property
    def range_holds(self):
        return None if self.gain is None else self.low <= self.gain <= self.high

    @property
    def width(self):
        return None if self.gain is None else self.high - self.low

    @property
    def error(self):
        return None if self.gain is None else abs((self.low + self.high) / 2 - self.gain)

    @property
    def uncertainty_holds(self):
        return abs(self.told_step_ms - self.step_ms) <= self.uncertainty_ms

    @property
    def measured_error(self):
        return self.measured_step_ms and abs(self.measured_step_ms / self.step_ms - 1)

    @property
    def time_error(self):
        return abs(self.told_step_ms / self.step_ms - 1)

    @property
    def screen_is_right(self):
        return self.steps_are_right and self.fix_is_right and self.line_is_named is not False


def names_a_line(finding, program):
    shown = finding["sites"][:SITES_SHOWN]
    places = [site.get("own") or site for site in shown]
    wanted = {(program.source.name, line) for line in program.line_numbers}
    return any((Path(place["file"]).name, place["line"]) in wanted for place in places)


def told_step_ms(result):
    steps = result["devices"][0]["iterations"]
    return (steps["span_ns"] - (steps["tracing_ns"] or 0)) / max(1, steps["count"]) / 1e6


def score(program, result, step_ms, with_measure=None):
    """`step_ms` holds each variant's timed runs. `with_measure` is the report of run --measure."""
    medians = {variant: statistics.median(times) for variant, times in step_ms.items()}
    untraced = medians["untraced"]
    (device,) = result["devices"]
    # Every program starts up once. The corpus is about what recurs, which reports put first.
    findings = [finding for finding in result["findings"] if finding["recurring"]]
    first = findings[0] if findings else None
    measured = next((f for f in findings if f["fix"] in program.fixes), {})
    steps = device["iterations"]
    count = max(1, steps["count"])
    low, high = (
        measured.get(f"saving_{end}_ns", 0) / count / 1e6 / untraced for end in ("low", "high")
    )
    is_measured = with_measure and with_measure["devices"][0]["tracing_basis"] == "measured"
    gain = None if program.healthy else 1 - medians["fixed"] / untraced
    return Score(
        program=program,
        runs=step_ms,
        step_ms=untraced,
        spread=(max(step_ms["untraced"]) - min(step_ms["untraced"])) / untraced,
        steps=steps["count"],
        loop_is_named=bool(steps["loop"]) and program.is_its_loop(steps["loop"]),
        first_fix=first and first["fix"],
        fix_is_right=first is None if program.healthy else first is measured and gain >= LEAST_GAIN,
        line_is_named=None if program.healthy else bool(first) and names_a_line(first, program),
        low=None if program.healthy else low,
        high=None if program.healthy else high,
        gain=gain,
        slowdown=medians["gpugap"] / untraced - 1,
        nsys_slowdown=medians["nsys"] / untraced - 1,
        told_step_ms=told_step_ms(result),
        uncertainty_ms=(steps["tracing_uncertainty_ns"] or 0) / count / 1e6,
        measured_step_ms=told_step_ms(with_measure) if is_measured else None,
    )


def same_results(program, results):
    return all(program.same_result(results["untraced"][0], other) for other in results["gpugap"])


def report_on_kept(packed, with_measure=False):
    """A kept trace has the marks of its second run, which a default recording lacks."""
    with tempfile.NamedTemporaryFile() as file:
        trace = unpack(packed, Path(file.name))
        if not with_measure:
            with contextlib.closing(sqlite3.connect(trace)) as store:
                store.executescript("DROP TABLE IF EXISTS untraced_mark")
        return report(trace)


def score_folder(folder, names=PROGRAMS):
    """Returns the GPU's name, the scores, and why each other program has none."""
    whole = json.loads((folder / "measured.json").read_text())
    scores, unscored = [], {}
    for name in names:
        program = PROGRAMS[name]
        facts, packed = whole["programs"].get(name), folder / f"{name}.gpugap.xz"
        if not facts:
            unscored[name] = "it was not run"
        elif facts["problems"]:
            unscored[name] = "; ".join(sorted(set(facts["problems"])))
        elif facts["digest"] != program.digest():
            unscored[name] = "it has changed since it was measured"
        elif not same_results(program, facts["results"]):
            unscored[name] = "its result differs under gpugap"
        elif not packed.exists():
            unscored[name] = "its trace was not kept"
        else:
            default, measured = report_on_kept(packed), report_on_kept(packed, with_measure=True)
            scores.append(score(program, default, facts["step_ms"], measured))
    return whole["gpu"], scores, unscored
