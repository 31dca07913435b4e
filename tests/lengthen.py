"""Makes a long trace of a real recording, by repeating its steps."""

import shutil
import sqlite3

from harness import gpugap, query, report

TABLES = ["call", "operation", "marker", "sample", "worker_sample", "link", "copy_ends"]
PIECE_ROWS = 8192


def whole_steps(trace):
    """From a moment in an early step to the same in a late one, when nothing is in flight."""
    device = report(trace)["devices"][0]
    loop, ((origin,),) = (
        device["phases"][device["main_phase"]],
        query(trace, "SELECT origin_ns FROM recording"),
    )
    syncs = query(
        trace,
        "SELECT end_ns + 1, file, line FROM calls WHERE api = 'cudaStreamSynchronize' AND"
        f" start_ns - {origin} BETWEEN {loop['start_ns']} AND {loop['end_ns']} ORDER BY 1",
    )
    each = len(syncs) // loop["steps"]
    late = syncs[len(syncs) * 9 // 10]
    return syncs[len(syncs) * 9 // 10 - each * (loop["steps"] * 8 // 10)][0], late[0]


def index(database, table, start, end):
    """As the store's writer does."""
    ((rows,),) = database.execute(f"SELECT coalesce(max(rowid), 0) FROM {table}")
    for first in range(1, rows + 1, PIECE_ROWS):
        database.execute(
            f"INSERT INTO piece SELECT '{table}', min(rowid), max(rowid), min({start}), max({end})"
            f" FROM {table} WHERE rowid BETWEEN {first} AND {first + PIECE_ROWS - 1}"
        )


def lengthen(source, trace, events=0, nanoseconds=0):
    """To about that many calls and operations, or else that much time."""
    gpugap("export", source, "--format", "sqlite", "--force", "-o", trace.with_suffix(".short"))
    start, end = whole_steps(shutil.move(trace.with_suffix(".short"), trace))
    database = sqlite3.connect(trace)
    database.executescript(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; DELETE FROM extent"
    )
    columns = {t: [row[1] for row in database.execute(f"PRAGMA table_info({t})")] for t in TABLES}
    for table, (time, *_) in columns.items():
        database.execute(
            f"CREATE TEMP TABLE one_{table} AS SELECT * FROM {table}"
            f" WHERE {time} BETWEEN {start} AND {end - 1}"
        )
        database.execute(f"DELETE FROM {table} WHERE {time} >= {end}")
    database.execute(f"DELETE FROM overhead WHERE start_ns >= {end}")
    ((count, ids),) = database.execute(
        "SELECT count(*) + (SELECT count(*) FROM one_operation),"
        " max(correlation) - min(correlation) + 1 FROM one_call"
    )
    shifts = dict.fromkeys(["start_ns", "end_ns", "time_ns"], end - start) | {"correlation": ids}
    copies = events // count or nanoseconds // (end - start)
    database.execute("DELETE FROM piece")
    for table, names in columns.items():
        moved = ", ".join(f"{n} + n * {shifts[n]}" if n in shifts else n for n in names)
        database.execute(
            f"INSERT INTO {table} WITH c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c"
            f" LIMIT {copies}) SELECT {moved} FROM c CROSS JOIN one_{table}"
        )
        index(database, table, names[0], "end_ns" if "end_ns" in names else names[0])
    database.commit()
    database.close()
    return trace
