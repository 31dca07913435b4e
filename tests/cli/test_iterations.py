"""Which repeats are taken for the program's loop."""

import contextlib
import sqlite3

import pytest

from harness import gpugap, report
from timelines import Timeline, repeat


def iterations_of(trace):
    found = report(trace)["devices"][0]["iterations"]
    return found["range"], found["count"]


def test_the_profilers_own_steps_are_preferred_however_few(tmp_path):
    timeline = repeat(lambda t, now: t.launch(now + 1, now + 8, 50), 100, steps=40)
    for number in range(4):
        timeline.span("user_annotation", f"ProfilerStep#{number}", 1000 * number - 0.5, 1000)
    assert iterations_of(timeline.save(tmp_path / "t")) == ("ProfilerStep", 4)


@pytest.mark.parametrize(("domain", "marks_steps"), [("trainer", True), ("CCCL", False)])
def test_a_librarys_ranges_mark_no_steps(tmp_path, domain, marks_steps):
    timeline = repeat(lambda t, now: t.launch(now + 1, now + 8, 50), 100)
    trace = tmp_path / "t.gpugap"
    gpugap("export", timeline.save(tmp_path / "t"), "-o", trace)
    with contextlib.closing(sqlite3.connect(trace)) as store, store:
        name = store.execute("INSERT INTO name SELECT max(id) + 1, ? FROM name", [domain]).lastrowid
        store.execute("UPDATE marker SET domain = ?", [name])
    assert (iterations_of(trace)[0] == "step") == marks_steps


def test_uploading_a_model_piece_by_piece_is_no_loop(tmp_path):
    timeline = Timeline()
    for now in range(0, 4000, 100):
        timeline.copy("cudaMemcpy", now, 60, now + 8, 50, "HtoD (Pinned -> Device)", 2 << 20)
    for now in range(4000, 64_000, 20_000):
        timeline.launch(now, now + 7, 19_000, f"k{now}")
    assert iterations_of(timeline.save(tmp_path / "t")) == (None, 0)
