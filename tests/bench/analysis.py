"""How fast traces are analysed: real ones, repeated to millions of events. Needs no GPU.

PYTHONPATH=tests python3 tests/bench/analysis.py
"""

import gzip
import os
import re
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import FIXTURES, GPUGAP, find_nsys

TABLES = [
    *(f"CUPTI_ACTIVITY_KIND_{kind}" for kind in ("RUNTIME", "KERNEL", "MEMCPY", "MEMSET")),
    "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
    "NVTX_EVENTS",
]


def repeat_export(path: Path, events: int) -> int:
    """Repeats the range "measure" of a real export. Returns the number of events."""
    shutil.copyfile(FIXTURES / "nsys/sort-reduce-default-2.sqlite", path)
    database = sqlite3.connect(path)
    database.execute("PRAGMA journal_mode = OFF")
    ((start, end),) = database.execute("SELECT start, end FROM NVTX_EVENTS WHERE text = 'measure'")
    for table in TABLES:
        database.execute(f"DELETE FROM {table} WHERE start > {end}")
        database.execute(
            f"CREATE TEMP TABLE one_{table} AS SELECT * FROM {table} WHERE start >= {start}"
        )

    def count(prefix: str) -> int:
        return sum(
            database.execute(f"SELECT count(*) FROM {prefix}{t}").fetchone()[0] for t in TABLES
        )

    steps = {"start": end - start + 1000, "end": end - start + 1000, "correlationId": 10_000}
    copies = (
        f"WITH c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT {events // count('one_')})"
    )
    for table in TABLES:
        names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
        columns = ", ".join(f"[{n}] + n * {steps[n]}" if n in steps else f"[{n}]" for n in names)
        database.execute(
            f"INSERT INTO {table} {copies} SELECT {columns} FROM c CROSS JOIN one_{table}"
        )
    database.commit()
    return count("")


def repeat_json(path: Path, copies: int) -> None:
    text = gzip.decompress((FIXTURES / "pytorch/torch-slow-loader.json.gz").read_bytes()).decode()
    start, end = text.index("[", text.index('"traceEvents"')) + 1, text.rindex("]")
    parts = re.split(r'(?<="ts": )(\d+)', text[start:end])
    with path.open("w") as out:
        out.write(text[:start])
        for copy in range(copies):
            moved = (str(int(p) + copy * 250_000) if i % 2 else p for i, p in enumerate(parts))
            out.write(("," if copy else "") + "".join(moved))
        out.write(text[end:])


def measure(runs: int, *commands: list[object]) -> list[tuple[float, int]]:
    """The median seconds and the peak bytes of each command, run in turn."""
    samples: list[list[tuple[float, int]]] = [[] for _ in commands]
    for _ in range(runs):
        for command, taken in zip(commands, samples):
            start = time.perf_counter()
            child = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            assert status == 0, command
            taken.append((time.perf_counter() - start, usage.ru_maxrss * 1024))
    return [(statistics.median(t for t, _ in s), max(m for _, m in s)) for s in samples]


def main() -> None:
    nsys = find_nsys()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = folder / "small.sqlite", folder / "large.sqlite"
        counts = [repeat_export(small, 2_000_000), repeat_export(large, 20_000_000)]
        os.sync()
        theirs: list[list[object]] = [[nsys, "analyze", "-r", "gpu_gaps", small]] if nsys else []
        results = measure(5, [GPUGAP, "report", small], [GPUGAP, "report", large], *theirs)
        for events, (took, peak) in zip(counts, results):
            print(f"{events:,} events: {took:.2f} s, {peak / events:.0f} bytes an event")
        for took, _ in results[2:]:
            print(f"nsys gpu_gaps on the smaller: {took:.2f} s")
        ((took, _),) = measure(1, [GPUGAP, "report", small, "-o", folder / "page.html"])
        print(f"HTML: {took:.2f} s, {(folder / 'page.html').stat().st_size / 1e6:.1f} MB")
        repeat_json(folder / "trace.json", 200)
        os.sync()
        size = (folder / "trace.json").stat().st_size / 1e6
        ((took, peak),) = measure(5, [GPUGAP, "report", folder / "trace.json"])
        print(f"PyTorch JSON: {size:.0f} MB at {size / took:.0f} MB/s, in {peak / 1e6:.0f} MB")
        (folder / "ranks").mkdir()
        for rank in range(1024):
            shutil.copyfile(FIXTURES / "formats/report-1.json", folder / f"ranks/{rank}.json")
        print(
            f"1,024 saved reports: {measure(3, [GPUGAP, 'report', folder / 'ranks'])[0][0]:.2f} s"
        )


if __name__ == "__main__":
    main()
