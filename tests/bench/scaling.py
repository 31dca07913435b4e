"""What ten times the size costs, for runs of awkward shapes. Needs no GPU.

PYTHONPATH=tests python3 tests/bench/scaling.py [SHAPE...]

It prints the ratio of CPU times for each shape, format and verb, and fails if one is too high.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import loop_shapes
import shapes
from made_up import WRITERS, Run

from harness import GPUGAP

GROWTH, TARGET = 10, 12

# A word may name the input as {trace}, a baseline that it fails as {earlier}, and a file to write
# as {out}.
VERBS = {
    "text": ["report", "{trace}"],
    "html": ["report", "{trace}", "--format", "html"],
    "json": ["report", "{trace}", "--format", "json"],
    "gaps": ["gaps", "{trace}"],
    "check": ["check", "{trace}", "--rule", "count sync <= 0"],
    "init": ["check", "{trace}", "--init", "-o", "{out}"],
    "baseline": ["check", "{trace}", "--baseline", "{trace}"],
    "diff": ["diff", "{trace}", "{trace}"],
    "failing": ["check", "{trace}", "--baseline", "{earlier}"],
    "changed": ["diff", "{earlier}", "{trace}"],
    "perfetto": ["export", "{trace}", "--format", "perfetto", "-o", "{out}"],
    "folded": ["export", "{trace}", "--format", "folded", "-o", "{out}"],
    "sqlite": ["export", "{trace}", "--format", "sqlite", "-o", "{out}"],
}
REPORTS = "text html json check init baseline diff"
ANALYSES = f"{REPORTS} gaps perfetto folded"
USUAL = f"{ANALYSES} sqlite"
CHANGES = "failing changed"


class Shape(NamedTuple):
    """The first format gets all its verbs. The others differ only in their reader, and get one."""

    name: str
    make: Callable[[int], Run]
    size: int
    formats: str
    verbs: str = USUAL
    options: tuple[str, ...] = ()


WINDOWS = ("--range", "request")
SHAPES = [
    Shape("plain-loop", shapes.plain_loop, 8000, "store pytorch nsys spool xla"),
    Shape("request-threads", shapes.request_threads, 6000, "store pytorch nsys spool xla"),
    Shape("slow-threads", shapes.slow_threads, 5000, "store pytorch"),
    Shape("marked-threads", shapes.marked_threads, 5000, "store nsys spool"),
    Shape("sampled-threads", shapes.sampled_threads, 5000, "store pytorch nsys spool"),
    Shape("thread-pool", shapes.thread_pool, 4000, "store pytorch nsys"),
    Shape("sync-waiters", shapes.waiters, 3000, "store pytorch"),
    Shape("event-waiters", shapes.event_waiters, 3000, "store nsys"),
    Shape("lock-waiters", shapes.lock_waiters, 3000, "store nsys"),
    Shape("open-ranges", shapes.open_ranges, 6000, "store nsys spool"),
    Shape("distinct-open-ranges", shapes.distinct_open_ranges, 5000, "store nsys"),
    Shape("overlapping-ranges", shapes.overlapping_ranges, 6000, "nsys pytorch spool"),
    Shape("nested-ranges", shapes.nested_ranges, 6000, "store xla"),
    Shape("nested-functions", shapes.nested_functions, 5000, "xla pytorch"),
    Shape("nested-names", shapes.nested_names, 5000, "xla pytorch"),
    Shape("request-streams", shapes.request_streams, 5000, "store pytorch nsys spool"),
    Shape("request-events", shapes.request_events, 5000, "store nsys"),
    Shape("distinct-names", shapes.distinct_names, 2000, "store pytorch nsys spool xla"),
    Shape("windows", shapes.marked_threads, 5000, "store", ANALYSES, WINDOWS),
    Shape("windows-and-waiters", shapes.waiters, 3000, "store", ANALYSES, WINDOWS),
    Shape("device-processes", shapes.device_processes, 30, "store pytorch nsys spool"),
    Shape("device-windows", shapes.device_processes, 30, "store", ANALYSES, WINDOWS),
    Shape("brief-processes", shapes.brief_processes, 300, "store"),
    Shape("sharing-processes", shapes.sharing_processes, 250, "store nsys spool"),
    Shape("device-threads", shapes.device_threads, 30, "store pytorch xla"),
    Shape("device-requests", shapes.device_requests, 20, "store"),
    Shape("one-feeder", shapes.one_feeder, 3, "store"),
    Shape("one-feeder-of-8", shapes.feeder_of_eight, 200, "store"),
    Shape("files", shapes.device_processes, 25, "files", REPORTS),
    Shape("brief-files", shapes.brief_processes, 200, "files", REPORTS),
    Shape("brief-spools", shapes.brief_processes, 300, "spool", "text"),
    Shape("brief-stores", shapes.brief_processes, 30, "stores", "text"),
    Shape("sharing-stores", shapes.sharing_processes, 30, "stores", "text"),
    Shape("captures", shapes.plain_loop, 2000, "captures", REPORTS),
    Shape("ranks", loop_shapes.ranks, 200, "ranks", f"{REPORTS} {CHANGES}"),
    *(
        Shape(make.__name__.replace("_", "-"), make, size, "store", f"{USUAL} {CHANGES}")
        for make, size in (
            (loop_shapes.periodic, 400),
            (loop_shapes.varying_rounds, 900),
            (loop_shapes.bursts, 8000),
            (loop_shapes.four_loops, 1000),
            (loop_shapes.many_loops, 160),
            (loop_shapes.wide_loops, 200),
            (loop_shapes.like_sites, 800),
            (loop_shapes.kernel_names, 800),
            (loop_shapes.kernel_sites, 800),
        )
    ),
]


def cpu_seconds(command: list[str], limit: int) -> float:
    """User and system time. The command is stopped at the limit, which is then returned."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    resource.prlimit(child.pid, resource.RLIMIT_CPU, (limit, limit))
    _, status, usage = os.wait4(child.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    if os.WIFSIGNALED(status) and seconds > limit - 1:
        return limit
    # A check that cannot decide has skipped its work.
    assert os.waitstatus_to_exitcode(status) in ((0, 1) if "check" in command else (0,)), command
    return seconds


def earlier_path(trace: Path) -> Path:
    return trace.with_name(f"{trace.name}-earlier")


def measure(words: list[str], traces: list[Path], settings: argparse.Namespace) -> list[float]:
    """The times on both traces, from the round with the median ratio.

    A shared machine's speed varies, so the large trace is run amid as much work on the small one.
    """
    out = traces[0].with_name(f"out-{os.getpid()}")

    def take(trace: Path) -> float:
        paths = {"trace": trace, "earlier": earlier_path(trace), "out": out}
        command = [settings.gpugap, *(word.format(**paths) for word in words)]
        seconds = cpu_seconds(command, settings.limit)
        out.unlink(missing_ok=True)
        return seconds

    rounds = []
    for _ in range(settings.rounds):
        before = sum(take(traces[0]) for _ in range(GROWTH // 2))
        large = take(traces[1])
        after = sum(take(traces[0]) for _ in range(GROWTH // 2))
        rounds.append([(before + after) / GROWTH, large])
    return sorted(rounds, key=lambda times: times[1] / times[0])[len(rounds) // 2]


def generate(shape: Shape, form: str, folder: Path) -> list[Path]:
    paths = {
        size: folder / f"{shape.make.__name__}-{size}-{form}"
        for size in (shape.size, GROWTH * shape.size)
    }
    for size, path in paths.items():
        if not path.exists():
            WRITERS[form](shape.make(size), path)
        if CHANGES in shape.verbs and not earlier_path(path).exists():
            WRITERS[form](loop_shapes.earlier(shape.make(size)), earlier_path(path))
    return list(paths.values())


def run_shape(shape: Shape, folder: Path, settings: argparse.Namespace) -> bool:
    """Prints a row for each format, and returns whether all meet the target."""
    is_linear = True
    for index, form in enumerate(shape.formats.split()):
        traces, cells = generate(shape, form, folder), []
        for verb in shape.verbs.split()[: 1 if index else None]:
            if fnmatch(verb, settings.verb):
                small, large = measure([*VERBS[verb], *shape.options], traces, settings)
                stopped = ">" if large >= settings.limit else ""
                cells.append(f"{verb} {stopped}{large / small:.1f} ({small * 1000:.0f} ms)")
                is_linear &= large <= TARGET * small and not stopped
        print(f"{shape.name:21}{form:8}", "  ".join(cells), flush=True)
    return is_linear


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=["*"], help="names or globs")
    parser.add_argument("--verb", default="*", help="a name or a glob")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--limit", type=int, default=30, help="CPU seconds for one command")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the inputs for reuse")
    parser.add_argument("--gpugap", default=str(GPUGAP), help="another build to measure")
    settings = parser.parse_args()
    over = []
    for shape in SHAPES:
        if any(fnmatch(shape.name, wanted) for wanted in settings.shapes):
            with tempfile.TemporaryDirectory() as name:
                folder = settings.keep or Path(name)
                folder.mkdir(exist_ok=True)
                if not run_shape(shape, folder, settings):
                    over.append(shape.name)
    if over:
        sys.exit(f"over {TARGET} times: {', '.join(over)}")


if __name__ == "__main__":
    main()
