"""Traces that are read in part, on several threads, or through scratch files."""

import json
import os
import shutil
import sqlite3

import pytest

from harness import FIXTURES, RECORDINGS, gpugap, query, report, unpack
from lengthen import lengthen

SOURCES = [
    *sorted(FIXTURES.glob("corpus/*.gpugap.xz")),
    *sorted(FIXTURES.glob("jobs/nccl*.gpugap.xz")),
    *sorted(FIXTURES.glob("nsys/*.sqlite*")),
    RECORDINGS / "sort-reduce/default.gpugap",
]
LEAST = {"GPUGAP_MEMORY": "64KiB", "GPUGAP_THREADS": 8}
WINDOW = ["--from", "40s", "--to", "41s"]


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.name)
def test_a_report_depends_on_neither_memory_nor_threads(source, trace):
    path = unpack(source, trace) if source.suffix == ".xz" else source
    assert report(path, env=LEAST) == report(path, env={"GPUGAP_THREADS": 1})


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    source = unpack(FIXTURES / "corpus/gcn.gpugap.xz", folder / "source")
    return lengthen(source, folder / "long.gpugap", nanoseconds=20 * 10**9)


def change(source, path, script):
    database = sqlite3.connect(shutil.copy(source, path))
    database.executescript(script)
    database.close()
    return path


def test_a_window_reads_only_the_pieces_near_it(long, trace, tmp_path):
    """An early row is moved into it. That ends the index, unless it is put back."""
    ((middle,),) = query(long, "SELECT origin_ns + 40500000000 FROM recording")
    move = f"UPDATE operation SET start_ns = {middle}, end_ns = {middle + 10**6} WHERE rowid = 99"
    hide = f"CREATE TABLE kept AS SELECT * FROM piece; {move}; INSERT INTO piece SELECT * FROM kept"
    counts = [
        report(path, *WINDOW)["devices"][0]["operations"]
        for path in (long, change(long, trace, move), change(long, tmp_path / "hidden", hide))
    ]
    assert counts == [counts[0], counts[0] + 1, counts[0]]


def test_a_store_without_an_index_gives_the_same_window(long, trace):
    unindexed = change(long, trace, "DELETE FROM piece")
    assert report(unindexed, *WINDOW)["devices"] == report(long, *WINDOW)["devices"]


def test_windows_add_up_to_the_stretch_that_they_part(long):
    def device(start, end):
        return report(long, "--from", f"{start}s", "--to", f"{end}s")["devices"][0]

    parts, whole = [device(start, start + 4) for start in (30, 34, 38)], device(30, 42)
    assert whole["idle_ns"] == sum(part["idle_ns"] for part in parts)
    # Each window learns for itself how long a launch takes to start.
    sums = {cause: sum(part["causes"][cause] for part in parts) for cause in whole["causes"]}
    assert whole["causes"] == pytest.approx(sums, abs=1e5)


def test_exports_hold_only_the_window(long, trace, tmp_path):
    gpugap("export", long, "-o", trace, *WINDOW)
    assert trace.stat().st_size < long.stat().st_size / 10
    exported, whole = (report(path, *WINDOW)["devices"][0] for path in (trace, long))
    assert exported["busy_ns"] == whole["busy_ns"]
    gpugap("export", long, "-o", tmp_path / "part.json", *WINDOW)
    events = json.loads((tmp_path / "part.json").read_text())["traceEvents"]
    ends = [(e["ts"], e["ts"] + e["dur"]) for e in events if e["ph"] == "X"]
    assert len(ends) > 10_000 and all(start <= 41e6 and end >= 40e6 for start, end in ends)


def test_scratch_files_are_never_left_behind_and_a_bad_folder_is_no_obstacle(long, tmp_path):
    expected = report(long)
    for folder in (tmp_path, tmp_path / "absent"):
        assert report(long, env={"GPUGAP_MEMORY": "4MiB", "TMPDIR": folder}) == expected
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("setting", [{"GPUGAP_MEMORY": "much"}, {"GPUGAP_THREADS": "-1"}])
def test_a_bad_setting_is_named(setting):
    done = gpugap("report", RECORDINGS / "sort-reduce/default.gpugap", env=setting, status=2)
    assert next(iter(setting)) in done.stderr


def test_a_large_xplane_is_refused_with_the_remedy(tmp_path):
    large = shutil.copy(next(FIXTURES.glob("xla/**/*.xplane.pb")), tmp_path / "large.xplane.pb")
    os.truncate(large, 257 << 20)
    assert "set GPUGAP_MEMORY=4GiB" in gpugap("report", large, status=2).stderr
    assert "corrupt" in gpugap("report", large, env={"GPUGAP_MEMORY": "4GiB"}, status=2).stderr
