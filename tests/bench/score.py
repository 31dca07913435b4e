"""Scores gpugap on the corpus of ordinary programs.

tests/gpu/corpus/README.md explains the columns.

With --measure it first runs them on the GPU, and keeps their traces and times in FOLDER. Without,
it scores this build's analyzer on what FOLDER holds, and needs no GPU.
"""

import argparse
import statistics
import sys
from pathlib import Path

from measure_corpus import ALL_VARIANTS, VARIANTS, measure
from tracers import HEAD, YARDSTICKS, ratios, slowdowns

from corpus import PROGRAMS
from harness import FIXTURES
from scoring import Score, score_folder


def percent(share: float | None) -> str:
    return "" if share is None else f"{round(100 * share)}%"


def print_table(head: str, rows: list[list[str]]) -> None:
    print(f"\n| {head} |\n|{'---|' * len(rows[0])}")
    for row in rows:
        print(f"| {' | '.join(row)} |")


def label(score: Score) -> str:
    return f"{score.program.name}{' (held out)' if score.program.held_out else ''}"


def marked(cell: str, is_right: bool | None) -> str:
    return f"**{cell}**" if is_right is False else cell


def diagnosis(score: Score) -> list[str]:
    steps = f"{score.steps} of {score.program.steps}"
    first = score.first_fix or "none"
    return [
        label(score),
        marked(steps, score.steps_are_right),
        marked(first, score.fix_is_right),
        {True: "yes", False: "**no**", None: ""}[score.line_is_named],
        "" if score.gain is None else f"{percent(score.low)} to {percent(score.high)}",
        marked(percent(score.gain), score.range_holds),
    ]


def cost(score: Score) -> list[str]:
    shares = [score.spread, score.slowdown, score.nsys_slowdown]
    told = marked(f"{score.told_step_ms:.3g} ± {score.uncertainty_ms:.2g}", score.uncertainty_holds)
    measured = f"{score.measured_step_ms:.3g}" if score.measured_step_ms else ""
    steps = [f"{score.step_ms:.3g}", told, measured]
    return [label(score), *steps, *map(percent, shares)]


def tally(verdicts: list[bool | None]) -> str:
    return f"{verdicts.count(True)} of {len(verdicts) - verdicts.count(None)}"


def median_and_worst(shares: list[float | None]) -> str:
    known = [share for share in shares if share is not None]
    return f"{percent(statistics.median(known))}, {percent(max(known))}" if known else ""


def totals(scores: list[Score]) -> dict[str, str]:
    return {
        "steps right": tally([s.steps_are_right for s in scores]),
        "first finding right": tally([s.fix_is_right for s in scores]),
        "line named": tally([s.line_is_named for s in scores]),
        "all three": tally([s.screen_is_right for s in scores]),
        "error of the untraced step: median, worst": median_and_worst(
            [s.time_error for s in scores]
        ),
        "its uncertainty holds the true step": tally([s.uncertainty_holds for s in scores]),
        "error with --measure: median, worst": median_and_worst([s.measured_error for s in scores]),
        "the range holds the gain": tally([s.range_holds for s in scores]),
        "width of the range: median, worst": median_and_worst([s.width for s in scores]),
        "error of its middle: median, worst": median_and_worst([s.error for s in scores]),
        "slowdown under gpugap: median, worst": median_and_worst([s.slowdown for s in scores]),
        "slowdown under nsys: median, worst": median_and_worst([s.nsys_slowdown for s in scores]),
    }


def print_scores(scores: list[Score]) -> None:
    groups = [scores, *([s for s in scores if s.program.held_out == out] for out in (False, True))]
    columns = [totals(group) for group in groups]
    print_table(
        "Score | All | Open | Held out",
        [[name, *(column[name] for column in columns)] for name in columns[0]],
    )
    print_table(
        "Program | Steps found | First finding | Line | Predicted | Gained",
        [diagnosis(score) for score in scores],
    )
    print_table(
        "Program | Untraced step, ms | Told | With --measure | Spread | gpugap adds | nsys adds",
        [cost(score) for score in scores],
    )


def print_yardsticks(scores: list[Score]) -> None:
    names = ["dormant", "gpugap", *YARDSTICKS]
    added = {label(s): slowdowns(s.runs) for s in scores if s.runs.keys() >= set(names)}
    if not added:
        return
    added["median"] = {name: statistics.median(a[name] for a in added.values()) for name in names}
    print_table(
        f"Program | {' | '.join(f'{name} adds' for name in names)} | {HEAD}",
        [[row, *(percent(a[name]) for name in names), *ratios(a)] for row, a in added.items()],
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, metavar="FOLDER")
    parser.add_argument("--measure", action="store_true", help="run the programs first")
    parser.add_argument(
        "--yardsticks", action="store_true", help="also dormant, the floor, and nsys with sampling"
    )
    parser.add_argument("--runs", type=int, default=2, help="of each variant; by default 2")
    parser.add_argument("--only", nargs="+", choices=PROGRAMS, default=PROGRAMS, metavar="NAME")
    options = parser.parse_args()
    folder = options.folder or FIXTURES / "corpus"
    if options.measure:
        if not options.folder or (folder / "measured.json").exists() or options.runs < 1:
            parser.error("--measure needs a new FOLDER to fill, and at least one run")
        folder.mkdir(parents=True, exist_ok=True)
        variants = ALL_VARIANTS if options.yardsticks else VARIANTS
        measure([PROGRAMS[name] for name in options.only], variants, options.runs, folder)
    if not (folder / "measured.json").exists():
        parser.error(f"{folder} holds no measurements; make them with --measure")

    gpu, scores, unscored = score_folder(folder, options.only)
    print(gpu)
    if scores:
        print_scores(scores)
        print_yardsticks(scores)
    if unscored:
        print("\nNot scored:", *(f"{name}: {why}" for name, why in unscored.items()), sep="\n  ")
    return bool(unscored)


sys.exit(main())
