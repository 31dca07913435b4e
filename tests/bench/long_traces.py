"""What a long trace costs: the steps of a real recording, repeated. It needs 45 GB of disk.

PYTHONPATH=tests python3 tests/bench/long_traces.py FOLDER [MILLIONS]

The traces stay in FOLDER, and are made only if they are not there.
"""

import sys
from pathlib import Path

from analysis import measure

from harness import FIXTURES, GPUGAP, report, unpack
from lengthen import lengthen

SOURCE = FIXTURES / "corpus/gcn.gpugap.xz"
TEN_MINUTES = 600 * 10**9


def make(folder: Path, name: str, events: int = 0, nanoseconds: int = 0) -> Path:
    trace = folder / f"{name}.gpugap"
    if not trace.exists():
        lengthen(unpack(SOURCE, folder / "source"), folder / "draft", events, nanoseconds)
        (folder / "draft").rename(trace)
    return trace


def tell(what: str, *arguments: object) -> float:
    ((took, peak),) = measure(1, [GPUGAP, *arguments])
    print(f"{what}: {took:.2f} s, {peak / 1e6:.0f} MB", flush=True)
    return took


def main() -> None:
    folder, millions = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 300
    trace, part = make(folder, "ten-minutes", nanoseconds=TEN_MINUTES), folder / "part"
    window = ["--from", "300s", "--to", "310s"]
    print(f"ten minutes, {report(trace)['devices'][0]['operations']:,} operations")
    whole = tell("report", "report", trace)
    print(f"  {tell('ten seconds of it', 'report', trace, *window) / whole:.3f} of the time")
    tell("page", "report", trace, "-o", folder / "page.html")
    tell("diff", "diff", trace, trace, "--format", "json")
    for kind in ("sqlite", "perfetto"):
        sizes = []
        for limits in ([], window):
            export = ["export", trace, "--format", kind, "-o", part, "--force", *limits]
            tell(f"{kind} {' '.join(limits)}", *export)
            sizes.append(part.stat().st_size)
            part.unlink()
        print(f"  {sizes[0] / 1e6:.0f} MB, and the window 1/{sizes[0] / sizes[1]:.0f} of that")
    times = [
        tell(f"{count} million", "report", make(folder, f"{count}", count * 10**6))
        for count in (millions // 10, millions, millions // 10)
    ]
    print(f"  {2 * times[1] / (times[0] + times[2]):.1f} times the time")


if __name__ == "__main__":
    main()
