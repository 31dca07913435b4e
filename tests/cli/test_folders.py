"""Folders as people have them: what is passed over, what is named, and what counts once."""

import bz2
import gzip
import io
import json
import lzma
import os
import shutil
import sqlite3
import subprocess
import tarfile
import zipfile

import pytest

from double import record
from harness import FIXTURES, GPUGAP, gpugap, report, run
from timelines import loop

STORE = FIXTURES / "gate/solver.gpugap"
NSYS = FIXTURES / "nsys/sort-reduce-cached-2.sqlite"
RULE = ["--rule", "idle <= 100%"]


def rank_text(number=None, pid=1):
    trace = json.loads(loop().text())
    trace["traceEvents"] = [event | {"pid": pid} for event in trace["traceEvents"]]
    return json.dumps(trace | ({} if number is None else {"distributedInfo": {"rank": number}}))


@pytest.fixture
def ranks(tmp_path):
    folder = tmp_path / "ranks"
    folder.mkdir()
    for number in range(2):
        (folder / f"rank{number}.json").write_text(rank_text(number))
    return folder


def zipped(name, data):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr(name, data)
    return out.getvalue()


def tarred(name):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo(name))
    return out.getvalue()


def run_count(*paths):
    done = gpugap("diff", "--format", "json", "--before", *paths, "--after", paths[0])
    return json.loads(done.stdout)["before"]["runs"]


OTHERS = {
    "config.json": b'{"args": {"ph": 7, "cat": "kernel"}, "device": "/device:GPU:0"}',
    "hosts.json": b'{"host": "node", "devices": [0, 1], "trace": {"on": true}}',
    "manifest.json": b'{"schemaVersion": 2, "layers": []}',
    "package.json": b'{"name": "app", "schema": "x"}',
    "metrics.json": b'[{"loss": NaN}, {"loss": 0.5',
    "lines.json": b'{"step": 1}\n{"step": 2}\n',
    "accuracy.json": b"0.93\n",
    "metrics.json.gz": gzip.compress(b'{"loss": 1}'),
    "rank0.log": b"[2026-01-01 10:00:00] started\n",
    "rank1.err": b"",
    "model1.pt": zipped("archive/data.pkl", b""),
}


def test_other_programs_files_are_passed_over_without_a_word(ranks):
    alone = report(ranks)
    for name, data in OTHERS.items():
        (ranks / name).write_bytes(data)
    for name in ("mlflow.db", "study.sqlite"):
        sqlite3.connect(ranks / name).execute("CREATE TABLE runs (id)").connection.close()
    os.mkfifo(ranks / "control")
    (ranks / "checkpoints").mkdir()
    done = gpugap("report", "--format", "json", ranks)
    assert json.loads(done.stdout) == alone and done.stderr == ""


@pytest.mark.parametrize("source", [STORE, NSYS, FIXTURES / "pytorch/torch-slow-loader.json.gz"])
def test_our_own_outputs_beside_a_trace_change_nothing(tmp_path, source):
    trace = shutil.copy(source, tmp_path)
    for name, *command in [
        ("perfetto.trace.json", "export"),
        ("stacks.folded", "export"),
        ("stored.sqlite", "export"),
        ("page.html", "report"),
        ("report.json", "report"),
        ("steady.json", "report", "--from", "0"),
        ("baseline.json", "report"),
        ("gaps.json", "gaps"),
        ("check.json", "check", *RULE),
        ("diff.json", "diff", trace),
        ("crosscheck.json", "crosscheck", trace),
    ]:
        gpugap(*command, trace, "-o", tmp_path / name)
    assert report(tmp_path) == report(trace)
    assert gpugap("gaps", tmp_path).stdout == gpugap("gaps", trace).stdout
    assert gpugap("report", tmp_path, "--format", "html").stdout == (
        (tmp_path / "page.html").read_text()
    )


def test_our_own_outputs_do_not_outvote_saved_reports(tmp_path):
    gpugap("report", STORE, "-o", tmp_path / "out1.json")
    gpugap("export", STORE, "-o", tmp_path / "out2.json")
    gpugap("check", STORE, *RULE, "-o", tmp_path / "out3.json")
    assert report(tmp_path) == report(STORE)


def test_output_may_be_redirected_into_the_folder(ranks):
    with (ranks / "report.json").open("w") as out:
        subprocess.run([GPUGAP, "report", ranks, "--format", "json"], stdout=out, check=True)
    assert len(report(ranks / "report.json")["devices"]) == 2


def test_a_trace_is_found_behind_a_long_preamble(ranks):
    late = {"notes": "x" * 100_000} | json.loads(rank_text(2))
    del late["schemaVersion"]
    (ranks / "late").write_text(json.dumps(late))
    assert len(report(ranks)["devices"]) == 3


TEXT = rank_text(2).encode()
UNREADABLE = {
    "empty.gpugap": (b"", "empty"),
    "empty.json": (b"", "empty"),
    "zeros.sqlite": (bytes(4096), "not a trace"),
    "brace.json": (b'{"sche', "cut off"),
    "head.json": (TEXT[:40], "cut off"),
    "head.json.gz": (gzip.compress(TEXT)[:12], "cut off"),
    "rank2.json": (b"{}", "neither"),
    "half.gpugap": (STORE.read_bytes()[:5000], "cut off"),
    "pointer.json": (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "a.json.zst": (b"\x28\xb5\x2f\xfd\x04\x58", "zstd -d"),
    "a.gpugap.xz": (lzma.compress(TEXT), "xz -d"),
    "a.nsys-rep.bz2": (bz2.compress(TEXT), "bzip2 -d"),
    "a.sqlite.lz4": (b"\x04\x22\x4d\x18\x64\x40", "lz4 -d"),
    "a.gpugap.gz": (gzip.compress(STORE.read_bytes()), "gunzip"),
    "a.json.zip": (zipped("a.json", TEXT), "unzip"),
    "rank2.zst": (b"\x28\xb5\x2f\xfd\x04\x58", "zstd -d"),
    "more.zip": (zipped("rank2.json", TEXT), "unzip"),
    "more.tar.gz": (tarred("out/a.gpugap"), "tar -xf"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_trace_that_cannot_be_read_is_named_and_stops_the_gate(ranks, name):
    data, remedy = UNREADABLE[name]
    (ranks / name).write_bytes(data)
    for command in (["report", ranks], ["check", ranks, *RULE], ["report", ranks / name]):
        (line,) = gpugap(*command, status=2).stderr.splitlines()
        assert name in line and remedy in line


def test_every_unreadable_trace_is_named_even_among_saved_reports(ranks, tmp_path):
    for number in range(2):
        gpugap("report", ranks / f"rank{number}.json", "-o", tmp_path / f"{number}.json")
    (tmp_path / "a.gpugap").symlink_to("gone")
    (tmp_path / "b.nvvp").symlink_to("b.nvvp")
    (tmp_path / "c.gpugap.spool").mkdir()
    message = gpugap("check", tmp_path, *RULE, status=2).stderr
    assert all(name in message for name in ("a.gpugap", "b.nvvp", "c.gpugap.spool"))


def test_a_rank_that_is_cut_off_among_its_events_is_named_and_undecided(ranks):
    (ranks / "rank2.json").write_bytes(TEXT[:-900])
    assert "rank2.json: the file is cut off" in gpugap("report", ranks).stdout
    gpugap("check", ranks, *RULE, status=3)


def test_a_rank_without_a_suffix_is_known_by_its_number(tmp_path):
    shutil.copy(STORE, tmp_path / "rank0")
    (tmp_path / "rank1").symlink_to("gone")
    assert "rank1" in gpugap("check", tmp_path, *RULE, status=2).stderr


def test_a_trace_without_read_rights_is_named(ranks):
    (ranks / "rank1.json").chmod(0)
    plain = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    message = run(*plain, GPUGAP, "check", ranks, *RULE, status=2).stderr
    assert "rank1.json" in message and "Permission denied" in message


def test_what_might_hide_a_trace_is_named_and_passed_over(ranks):
    (ranks / "latest").symlink_to("gone")
    (ranks / "logs.tar.xz").write_bytes(lzma.compress(b"logs"))
    (ranks / "artifact.zip").write_bytes(zipped("rank0.json", rank_text(0)))
    (ranks / "rank1.json.xz").write_bytes(lzma.compress(rank_text(1).encode()))
    (ranks / "build.json").write_text('{"traceEvents": [{"ph": "X", "cat": "cc", "ts": 1}]}')
    lines = gpugap("check", ranks, *RULE).stderr.splitlines()
    names = sorted(os.path.basename(line.split()[3]).rstrip(",") for line in lines)
    assert names == ["artifact.zip", "build.json", "latest", "logs.tar.xz", "rank1.json.xz"]


def test_a_stray_spool_does_not_hide_the_traces_beside_it(ranks):
    shutil.copy(FIXTURES / "formats/spool-1/node.spool", ranks)
    assert len(report(ranks)["devices"]) == 3


REPEATS = {
    "copy.json": lambda trace, path: shutil.copy(trace, path),
    "rank7.json": lambda trace, path: shutil.copy(trace, path),
    "rank0.json.gz": lambda trace, path: path.write_bytes(gzip.compress(trace.read_bytes())),
    "link.json": lambda trace, path: path.symlink_to(trace),
    "hard.json": lambda trace, path: os.link(trace, path),
    "stored.gpugap": lambda trace, path: gpugap("export", trace, "-o", path),
    "saved.json": lambda trace, path: gpugap("report", trace, "-o", path),
}


@pytest.mark.parametrize("name", REPEATS)
def test_the_same_trace_twice_counts_once(ranks, name):
    expected, trace, again = report(ranks), ranks / "rank0.json", ranks / name
    REPEATS[name](trace, again)
    assert report(ranks) == report(again, trace, ranks / "rank1.json") == expected
    assert run_count(trace, again) == run_count(again, trace) == 1
    assert "counts once" in gpugap("check", trace, again, *RULE).stderr
    gpugap("check", trace, "--baseline", again)


def test_a_path_repeated_and_a_folder_with_its_file_count_once(ranks, tmp_path):
    trace = ranks / "rank0.json"
    assert report(trace, trace, f"{ranks}/./rank0.json") == report(trace)
    assert report(ranks, trace, f"{ranks}/") == report(ranks)
    assert run_count(trace, trace, trace) == run_count(trace, ranks) == run_count(ranks, trace) == 1
    gpugap("report", ranks, "-o", tmp_path / "job.json")
    assert report(trace, tmp_path / "job.json") == report(ranks)
    assert run_count(ranks, tmp_path / "job.json") == 1


def test_equal_events_of_other_ranks_or_processes_are_no_repeat(ranks, tmp_path):
    for pid in (1, 2):
        (tmp_path / f"{pid}.json").write_text(rank_text(pid=pid))
    for folder in (ranks, tmp_path):
        assert len(report(folder)["devices"]) == run_count(*folder.glob("*.json")) == 2


def test_a_copy_that_differs_in_a_line_or_in_its_status_is_no_repeat(tmp_path):
    assert run_count(*(loop(syncs=[line]).save(tmp_path / str(line)) for line in (20, 21))) == 2
    with sqlite3.connect(shutil.copy(STORE, tmp_path / "failed")) as store:
        store.execute("UPDATE recording SET exit_status = 1")
    gpugap("check", STORE, tmp_path / "failed", *RULE, status=3)


def test_saved_reports_without_a_rank_have_it_in_their_names_but_are_one_run(tmp_path):
    for name in ("0.json", "1.json", "2.json", "backup.json"):
        shutil.copy(FIXTURES / "formats/report-1.json", tmp_path / name)
    assert len(report(tmp_path)["devices"]) == 3
    assert run_count(*tmp_path.iterdir()) == 1


def test_a_copy_of_a_capture_is_not_joined_in_twice(tmp_path):
    for name, shift in (("a", 0), ("b", 100_000), ("c", 0)):
        timeline = loop()
        timeline.events = [event | {"ts": event["ts"] + shift} for event in timeline.events]
        timeline.save(tmp_path / f"{name}.json")
    assert [device["operations"] for device in report(tmp_path)["devices"]] == [20]
    assert run_count(tmp_path, tmp_path / "b.json") == 1


def test_a_copy_of_a_recording_is_not_joined_in_twice(tmp_path):
    shutil.copy(STORE, tmp_path / "a.gpugap")
    with sqlite3.connect(shutil.copy(STORE, tmp_path / "b.gpugap")) as store:
        store.execute("UPDATE operation SET start_ns = start_ns + 9, end_ns = end_ns + 9")
    expected = report(tmp_path)
    shutil.copy(STORE, tmp_path / "c.gpugap")
    assert report(tmp_path) == expected and len(expected["devices"]) == 1


def test_a_stale_spool_yields_to_its_trace(trace):
    record(trace, "init launch:4 signal-parent:9", status=-9)
    record(trace, "init launch:7", "--force")
    done = gpugap("report", "--format", "json", trace.parent)
    assert json.loads(done.stdout) == report(trace) and f"{trace}.spool" in done.stderr
    assert run_count(trace, f"{trace}.spool/") == 1


def test_a_stale_trace_yields_to_the_spool_of_a_later_run(trace):
    record(trace, "init launch:7")
    os.utime(trace, (0, trace.stat().st_mtime - 60))
    record(trace, "init launch:4 signal-parent:9", "--force", status=-9)
    assert [device["operations"] for device in report(trace.parent)["devices"]] == [4]
    gpugap("check", trace.parent, *RULE, status=3)


def test_an_nsys_report_is_not_hidden_by_a_foreign_database_of_its_name(tmp_path):
    (tmp_path / "a.nsys-rep").write_text("NVIDIA Tegra Profiler Report 1.")
    sqlite3.connect(tmp_path / "a.sqlite").execute("CREATE TABLE runs (id)").connection.close()
    assert "a.nsys-rep" in gpugap("report", tmp_path, "--nsys", "/bin/false", status=2).stderr
    shutil.copy(NSYS, tmp_path / "a.sqlite")
    assert report(tmp_path, "--nsys", "/bin/false") == report(NSYS)
