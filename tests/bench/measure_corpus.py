"""Times each corpus program untraced, fixed, under gpugap and under nsys, and keeps one trace.

That one is made with --measure, and its second run is the variant "counted".
"""

import contextlib
import itertools
import json
import lzma
import re
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tracers import YARDSTICKS, did_trace, prefix
from turns import Contestant

from corpus import ENVIRONMENT, Program
from harness import report, run

VARIANTS = ["gpugap", "untraced", "nsys", "fixed"]
ALL_VARIANTS = ["gpugap", "untraced", "dormant", *YARDSTICKS, "fixed"]
AT_ONCE = 24  # processes: what a GPU of 80 GB has room for
AFTER_START_UP = 5  # steps: compiling is over, and the timed steps have not begun


@dataclass
class Entry:
    program: Program
    variant: str
    trace: Path
    is_kept: bool
    contestant: Contestant


def enter(program: Program, variants: list[str], runs: int, scratch: Path) -> list[Entry]:
    """Starts all of a program's runs, in the order of their turns."""
    variants = variants[:-1] if program.healthy else variants
    entries = []
    for turn, place in itertools.product(range(runs), range(len(variants))):
        variant = variants[~place if turn % 2 else place]  # there and back, which cancels a drift
        folder = scratch / f"{program.name}-{variant}-{turn}"
        # The trace that is scored has no pause in it: that run waits before it starts CUDA.
        is_kept = variant == "gpugap" and turn == 0
        command = [
            *prefix("measured" if is_kept else variant, folder / "trace", scratch),
            *program.command("fixed" if variant == "fixed" else "plain"),
        ]
        # A loop that begins as CUDA starts has another pace, so quick starters all wait there.
        wait_after = 0 if is_kept or program.source.suffix == ".cu" else AFTER_START_UP
        contestant = Contestant(command, ENVIRONMENT, folder, wait_after)
        entries.append(Entry(program, variant, folder / "trace", is_kept, contestant))
    return entries


def collect(entry: Entry, measured: dict[str, Any], keep: Path) -> None:
    program, done = entry.program, entry.contestant.outcome()
    facts = measured.setdefault(
        program.name, {"digest": program.digest(), "step_ms": {}, "results": {}, "problems": []}
    )
    timings = re.findall(r"steps (\d+) step_ms ([\d.]+)", done.stderr + done.stdout)
    if done.returncode or not timings or int(timings[0][0]) != program.steps:
        facts["problems"].append(f"{entry.variant} ended with {done.returncode} or miscounted")
        print(program.name, entry.variant, done.stderr[-1500:], file=sys.stderr)
        return
    for variant, (_, step_ms) in zip((entry.variant, "counted"), timings, strict=False):
        facts["step_ms"].setdefault(variant, []).append(float(step_ms))
    if "were not timed" in done.stderr:
        print(program.name, done.stderr[-400:], file=sys.stderr)
    if not did_trace(entry.variant, done.stderr):
        facts["problems"].append(f"{entry.variant} traced nothing")
    if not entry.variant.startswith("nsys"):  # which adds to the program's output
        facts["results"].setdefault(entry.variant, []).append(done.stdout.splitlines()[-1])
    if entry.variant == "gpugap" and not report(entry.trace)["trace"]["complete"]:
        facts["problems"].append("a trace is incomplete")
    if entry.is_kept:
        (keep / f"{program.name}.gpugap.xz").write_bytes(
            lzma.compress(entry.trace.read_bytes(), preset=1)
        )


def take_turns(entries: list[Entry]) -> None:
    """A second run takes its turn when the others have left, since their exits would slow it."""
    second_runs = [entry for entry in entries if entry.is_kept]
    for round_of in (entries, second_runs):
        for phase in (Contestant.wait_until_ready, Contestant.take_turn, Contestant.dismiss):
            for entry in round_of:
                phase(entry.contestant)
        for entry in round_of:
            if not entry.is_kept:
                entry.contestant.outcome()


def measure(programs: list[Program], variants: list[str], runs: int, keep: Path) -> None:
    """Fills `keep` as it goes, so that a run that is cut off leaves what it had."""
    card = run("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").stdout.splitlines()[0]
    measured: dict[str, Any] = {}
    together = max(1, AT_ONCE // (runs * len(variants)))
    groups = [programs[at : at + together] for at in range(0, len(programs), together)]
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as cleanup:
        leaving: list[Entry] = []
        for group in [*groups, []]:
            entries = [
                e for program in group for e in enter(program, variants, runs, Path(scratch))
            ]
            for entry in entries:
                cleanup.callback(entry.contestant.kill)
            for entry in leaving:
                collect(entry, measured, keep)
            whole = {"gpu": card, "seconds": round(time.monotonic() - began), "programs": measured}
            (keep / "measured.json").write_text(json.dumps(whole, indent=1) + "\n")
            take_turns(entries)
            if group:
                names = ", ".join(program.name for program in group)
                print(f"{time.monotonic() - began:4.0f} s: {names}", file=sys.stderr)
            leaving = entries
