"""The files of every release still open, whole. They are never made again."""

import json
import re

import pytest

from harness import FIXTURES, gpugap, query, report, unpack

SECOND = FIXTURES / "formats/0.2.0"
MEASURED = ("window_ns", "busy_ns", "idle_ns", "operations")


def holds(new, old):
    """Whether `new` has all that `old` has; it may have more fields."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_a_store_keeps_the_tables_and_views_of_version_1_column_for_column(tmp_path):
    old = FIXTURES / "formats/trace-1.gpugap"
    gpugap("export", old, "--format", "sqlite", "-o", tmp_path / "new")
    for (name,) in query(old, "SELECT name FROM sqlite_master"):
        columns = f"SELECT name, type FROM pragma_table_info('{name}')"
        assert query(tmp_path / "new", columns) == query(old, columns)
    assert report(tmp_path / "new") == report(old)


def test_a_report_from_a_later_version_is_read(tmp_path):
    saved = json.loads((FIXTURES / "formats/report-1.json").read_text())
    (device,), first = saved["devices"], saved["findings"][0]
    device["causes"]["paging"], device["causes"]["host"] = device["causes"]["host"], 0
    first |= {"fix": "page-less", "basis": "sampled", "energy_saving_j": 5}
    saved["findings"][1] |= {"fix": "tame-gc", "title": "Tame the collector"}
    saved["gaps"][0]["cause"] = "paging"
    later = tmp_path / "later.json"
    later.write_text(json.dumps({"alerts": [{"code": 1}]} | saved, sort_keys=True))
    result = report(later)
    assert sum(result["devices"][0]["causes"].values()) == device["idle_ns"]
    assert (result["findings"][0]["fix"], result["gaps"][0]["cause"]) == ("page-less", "unknown")
    text = gpugap("report", later, "--all").stdout
    assert re.search(r"1\. page-less +saves up to", text) and "2. Tame the collector  " in text
    gpugap("check", FIXTURES / "formats/report-1.json", "--baseline", later)


def upgraded(path):
    """A report of schema 1, with the changes that the changelog lists."""
    saved = json.loads(path.read_text()) | {"schema": 2}
    saved["trace"].get("window_choice", {}).pop("is_rounded", None)
    for device in saved["devices"]:
        if "basis" in device["iterations"]:
            device["iterations"]["saving_basis"] = device["iterations"].pop("basis")
        for row in (device, *device.get("phases", []), *saved["sites"]):
            row.pop("seams", None)
            row.pop("varies", None)
    return saved


def test_every_released_format_still_opens():
    formats = FIXTURES / "formats"
    assert report(formats / "trace-1.gpugap")["devices"][0]["operations"] == 720
    assert query(formats / "trace-1.gpugap", "PRAGMA user_version") == [(1,)]
    assert report(formats / "spool-1")["devices"][0]["operations"] == 510
    saved = upgraded(formats / "report-1.json")
    assert holds(report(formats / "report-1.json", "--keep-arguments"), saved)
    gpugap("check", formats / "trace-1.gpugap", "--budget", formats / "rules-1.budget")


def test_so_do_the_files_of_release_0_1_0(tmp_path):
    kept = FIXTURES / "formats/0.1.0"
    saved = upgraded(kept / "report.json")
    assert holds(report(kept / "report.json", "--keep-arguments"), saved)
    trace = report(unpack(kept / "trace.gpugap.xz", tmp_path / "t"), "--keep-arguments")
    for part in (saved["devices"][0], saved["devices"][0]["iterations"]):
        for name in [name for name in part if re.match("tracing_.*ns|.*saving_ns", name)]:
            del part[name]  # an estimate, which a later analyzer may make otherwise
    del trace["gaps"][len(saved["gaps"]) :]  # a new finding brings its worst gap
    assert all(holds(trace[part], saved[part]) for part in ("trace", "devices", "sites", "gaps"))
    spool = report(unpack(kept / "node.spool.xz", tmp_path / "node.spool"))
    assert spool["devices"][0]["operations"] == saved["devices"][0]["operations"]


@pytest.mark.parametrize("name", ["report", "block", "job"])
def test_a_report_of_release_0_2_0_is_read_whole(tmp_path, name):
    saved = unpack(SECOND / f"{name}.json.xz", tmp_path / "saved.json")
    assert holds(report(saved), json.loads(saved.read_text()))


@pytest.mark.parametrize(("name", "saved_as"), [("trace", "report"), ("block", "block")])
def test_a_trace_of_release_0_2_0_has_its_figures_and_passes_its_baseline(tmp_path, name, saved_as):
    trace = unpack(SECOND / f"{name}.gpugap.xz", tmp_path / "t")
    saved = unpack(SECOND / f"{saved_as}.json.xz", tmp_path / "saved.json")
    (then,), (now,) = json.loads(saved.read_text())["devices"], report(trace)["devices"]
    assert [now[figure] for figure in MEASURED] == [then[figure] for figure in MEASURED]
    gpugap("check", trace, "--baseline", saved)


def test_a_spool_and_a_budget_of_release_0_2_0_are_read(tmp_path):
    spool = report(unpack(SECOND / "node.spool.xz", tmp_path / "node.spool"))
    assert spool["devices"][0]["operations"] == 151
    budget = ["--budget", SECOND / "solver.budget"]
    gpugap("check", unpack(SECOND / "trace.gpugap.xz", tmp_path / "good"), *budget)
