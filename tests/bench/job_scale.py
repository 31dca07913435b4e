"""How a job's report grows with its ranks: one real rank, copied. Needs no GPU.

PYTHONPATH=tests python3 tests/bench/job_scale.py
"""

import contextlib
import lzma
import sqlite3
import tempfile
from pathlib import Path

from analysis import measure

from harness import FIXTURES, GPUGAP

SIZES = [51, 512]


def cut_rank(path: Path, rank: int) -> bytes:
    """One rank of the corpus's NCCL job."""
    path.write_bytes(lzma.decompress((FIXTURES / "jobs/nccl-slow-host.gpugap.xz").read_bytes()))
    others = f"SELECT id FROM process WHERE rank != {rank}"
    threads = f"SELECT id FROM thread WHERE process IN ({others})"
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as store:
        for table in ("call", "marker", "sample", "exchange", "overhead"):
            store.execute(f"DELETE FROM {table} WHERE thread IN ({threads})")
        for table in ("link", "allocation"):
            store.execute(f"DELETE FROM {table} WHERE process IN ({others})")
        streams = f"SELECT id FROM stream WHERE process IN ({others})"
        store.execute(f"DELETE FROM operation WHERE stream IN ({streams})")
        store.execute("VACUUM")
    return path.read_bytes()


def write_ranks(folder: Path, size: int) -> None:
    """Rank 1 is the late one, and the others are copies of the one that waits."""
    folder.mkdir()
    originals = [cut_rank(folder / "0.gpugap", rank) for rank in (0, 1)]
    for rank in range(size):
        path = folder / f"{rank}.gpugap"
        path.write_bytes(originals[rank == 1])
        with contextlib.closing(sqlite3.connect(path)) as store, store:
            store.execute(f"UPDATE process SET rank = {rank} WHERE rank = {int(rank == 1)}")
            store.execute(f"UPDATE process_job SET ranks = {size}")
            store.execute(f"UPDATE exchange SET rank = {rank}, size = {size}")
            store.execute(f"UPDATE name SET text = 'gpu {rank}' WHERE text GLOB 'gpu [0-9]*'")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for size in SIZES:
            ranks, page, saved = scratch / str(size), scratch / "page.html", scratch / "saved.json"
            write_ranks(ranks, size)
            commands: dict[str, list[object]] = {
                "report": [GPUGAP, "report", ranks],
                "page": [GPUGAP, "report", ranks, "-o", page],
                "baseline": [GPUGAP, "report", ranks, "-o", saved],
                "check": [GPUGAP, "check", ranks, "--baseline", saved],
            }
            for what, (took, peak) in zip(commands, measure(3, *commands.values())):
                print(f"{size} ranks, {what}: {took:.1f} s, {peak / 1e6:.0f} MB")
            sizes = [path.stat().st_size / 1e6 for path in (page, saved)]
            print(f"{size} ranks: a page of {sizes[0]:.1f} MB, a baseline of {sizes[1]:.1f} MB")


if __name__ == "__main__":
    main()
