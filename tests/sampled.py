"""Made-up samples for a made-up timeline, put straight into its store. Times are in us."""

import contextlib
import sqlite3

from harness import FIXTURES, gpugap, unpack

PERIOD = 1000


def recording(name, folder):
    """One of the real recordings with samples."""
    return unpack(FIXTURES / f"host/{name}.gpugap.xz", folder / f"{name}.gpugap")


def own(function, line=1):
    return (function, "app.py", line, "", "")


def library(package, function):
    return (function, f"/site-packages/{package}/core.py", 9, "", package)


def standard(file, function):
    return (function, f"/usr/lib/python3.12/{file}", 9, "", "python")


def libc(function):
    return (function, "", 0, "libc.so.6", "system")


def looks(doing, end, thread=1):
    """One every period or so. `doing(time)` gives an activity and a stack, outermost first."""
    times = [n * PERIOD + n * 377 % 499 for n in range(end // PERIOD)]
    return [(time, time, PERIOD, thread, *doing(time)) for time in times]


def stretch(start, end, activity, stack, thread=1):
    return (start, end, 0, thread, activity, stack)


def save(timeline, samples, path, workers=(), cpus=8):
    """`workers` are samples from outside, each followed by its signs, pid and parent's pid."""
    gpugap("export", timeline.save(path.with_suffix(".json")), "-o", path)
    with contextlib.closing(sqlite3.connect(path)) as store, store:
        known = {}

        def add(table, *values):
            if (table, values) not in known:
                marks = ", ?" * len(values)
                row = store.execute(f"INSERT INTO {table} VALUES (NULL{marks})", values).lastrowid
                known[table, values] = row
            return known[table, values]

        threads = dict(store.execute("SELECT tid, id FROM thread"))
        processes = dict(store.execute("SELECT pid, id FROM process"))

        def row_of(start, end, weight, tid, activity, stack):
            frame = 0
            for function, file, line, module, package in stack:
                names = [add("name", text) for text in (function, file, module, package)]
                frame = add("frame", frame, *names[:2], line, *names[2:])
            span = [1_000_001 + 1000 * time for time in (start, end)]
            return [*span, threads[tid], 1000 * weight, activity, frame]

        for sample in samples:
            store.execute("INSERT INTO sample VALUES (?, ?, ?, ?, ?, ?, 0, 0)", row_of(*sample))
        for *sample, signs, pid, parent in workers:
            if pid not in processes:
                processes[pid] = add("process", pid, 0, add("name", "python"), -1)
                store.execute("INSERT INTO process_job VALUES (?, 0, 0)", [processes[pid]])
            if sample[3] not in threads:
                threads[sample[3]] = add("thread", processes[pid], sample[3])
                row = [processes[pid], parent, 100 * cpus]
                store.execute("INSERT INTO worker VALUES (?, ?, ?)", row)
            row = [*row_of(*sample), signs]
            store.execute("INSERT INTO worker_sample VALUES (?, ?, ?, ?, ?, ?, 0, ?)", row)
    return path
