"""Inputs that could be taken for something else are read rightly, or refused by their name."""

import contextlib
import os
import shutil
import sqlite3

import pytest

from harness import (
    FIXTURES,
    codes,
    finding,
    fixes,
    gpugap,
    prose,
    report,
    top_cause,
    unpack,
)
from timelines import Timeline, repeat

OLD, NEW = (FIXTURES / f"nsys/sort-reduce-{name}-1.sqlite" for name in ("cached", "default"))


@pytest.mark.parametrize(("age", "read"), [(-60, OLD), (60, NEW)], ids=["fresh", "stale"])
def test_an_export_stands_for_its_report_only_while_it_is_up_to_date(tmp_path, age, read):
    nsys, folder = tmp_path / "nsys", tmp_path / "runs"
    nsys.write_text(f'#!/bin/sh\ncp "{NEW}" "$5"\n')
    nsys.chmod(0o755)
    folder.mkdir()
    original, export = folder / "a.nsys-rep", shutil.copy(OLD, folder / "a.sqlite")
    original.write_text("NVIDIA Tegra Profiler Report 1.")
    os.utime(export, (original.stat().st_mtime - age,) * 2)
    assert report(folder, "--nsys", nsys) == report(read)
    assert ("is older than" in gpugap("report", export).stderr) == (read == NEW)


@pytest.mark.parametrize("offset", [3_000, 20_000, 130_000_000, -20_000, -130_000_000])
def test_a_gpu_clock_that_is_far_off_is_corrected(trace, offset):
    def step(timeline, now):
        now += 200_000_000
        timeline.span("user_annotation", "prepare", now + 1, 5990)
        timeline.launch(now + 6000, now + 6010 + offset, 1900)
        timeline.call("cudaDeviceSynchronize", now + 6010, 1905)

    timeline = Timeline()
    for now in range(0, 160_000, 8000):
        step(timeline, now)
    result = report(timeline.save(trace))
    assert top_cause(result) == "host" and "clock-offset" in codes(result)
    assert result["ranges"][0]["name"] == "prepare"
    assert result["ranges"][0]["idle_ns"] == pytest.approx(19 * 6e6, rel=0.02)


@pytest.mark.parametrize(("shift", "devices"), [(1000, 2), (10**9, 1)], ids=["at once", "in turn"])
def test_two_ranks_that_each_call_their_gpu_0_are_told_by_their_kernels(trace, shift, devices):
    shutil.copy(NEW, trace)
    with contextlib.closing(sqlite3.connect(trace)) as export, export:
        export.executescript("DROP TABLE TARGET_INFO_CUDA_DEVICE; DROP TABLE TARGET_INFO_GPU")
        table = "CUPTI_ACTIVITY_KIND_KERNEL"
        export.execute(f"UPDATE {table} SET end = end + 20000000")
        export.execute(f"CREATE TEMP TABLE other AS SELECT * FROM {table}")
        export.execute(
            f"UPDATE other SET globalPid = globalPid + (1 << 24), start = start + {shift},"
            f" end = end + {shift}"
        )
        export.execute(f"INSERT INTO {table} SELECT * FROM other")
    result = report(trace, "--from", "0")
    assert len(result["devices"]) == devices and "guessed-gpus" in codes(result)


def test_a_real_pair_of_such_ranks_has_the_figures_of_two_gpus(public, trace):
    shutil.copyfile(public / "nsys/2026.2-2gpu-2proc-cut.sqlite", trace)
    with contextlib.closing(sqlite3.connect(trace)) as export, export:
        for table in ("KERNEL", "MEMCPY", "MEMSET", "SYNCHRONIZATION"):
            export.execute(f"UPDATE CUPTI_ACTIVITY_KIND_{table} SET deviceId = 0")
    shares = [round(100 * d["idle_ns"] / d["window_ns"]) for d in report(trace)["devices"]]
    assert sorted(shares) == [9, 11]


def uploads(name, microseconds, **arguments):
    def step(timeline, now):
        timeline.call("cudaMemcpyAsync", now + 10, microseconds + 20)
        timeline.work("gpu_memcpy", name, now + 20, microseconds, bytes=64 << 20, **arguments)
        timeline.launch(now + microseconds + 40, now + microseconds + 50, 2000)
        timeline.call("cudaDeviceSynchronize", now + microseconds + 50, 2005)

    return repeat(step, microseconds + 2100)


def test_a_copys_kinds_may_be_given_as_arguments(trace, tmp_path):
    kinds = {"copy kind": "HtoD", "src kind": "pageable", "dst kind": "device"}
    result = report(uploads("Memcpy", 8000, **kinds).save(trace))
    named = report(uploads("Memcpy HtoD (Pageable -> Device)", 8000).save(tmp_path / "named"))
    assert "pin-memory" in fixes(result) and result == named


@pytest.mark.parametrize(("gpu", "rate"), [("NVIDIA H100", 52), ("NVIDIA GH200 480GB", 360)])
def test_the_link_of_a_superchip_is_not_taken_for_pcie(trace, gpu, rate):
    text = uploads("Memcpy HtoD (Pageable -> Device)", 2000).text()
    trace.write_text(text.replace('"numSms"', f'"name": "{gpu}", "computeMajor": 9, "numSms"'))
    saving = finding(report(trace), "pin-memory")["saving_ns"] / 20
    assert saving == pytest.approx(2e6 - (64 << 20) / rate, rel=0.15)


def test_a_decompression_with_no_record_is_unknown_time_and_no_dropped_record(trace):
    def step(timeline, now):
        timeline.call("cuMemBatchDecompressAsync", now + 5, 5)
        timeline.launch(now + 20, now + 4000, 5000)
        timeline.call("cudaDeviceSynchronize", now + 30, 8975)

    result = report(repeat(step, 9100).save(trace))
    assert top_cause(result) == "unknown" and "drops records" not in prose(trace)
    assert codes(result) & {"missing-work", "untraced-work"} == {"untraced-work"}
    gpugap("check", trace, "--rule", "count sync <= 20")
    gpugap("check", trace, "--rule", "idle <= 10%", status=3)


def test_nsys_records_of_decompression_are_work(trace):
    shutil.copy(NEW, trace)
    with contextlib.closing(sqlite3.connect(trace)) as export, export:
        export.execute(
            "CREATE TABLE CUPTI_ACTIVITY_KIND_MEM_DECOMPRESS AS SELECT start, end, deviceId,"
            " contextId, streamId, correlationId, globalPid, bytes AS sourceBytes"
            " FROM CUPTI_ACTIVITY_KIND_MEMSET"
        )
        export.execute("DELETE FROM CUPTI_ACTIVITY_KIND_MEMSET")
    assert report(trace)["devices"][0]["busy_ns"] == report(NEW)["devices"][0]["busy_ns"]


def test_a_gpu_that_runs_whole_graphs_is_not_called_healthy(trace):
    unpack(FIXTURES / "corpus/healthy_nbody.gpugap.xz", trace)
    assert "Healthy" in prose(trace)
    with contextlib.closing(sqlite3.connect(trace)) as store, store:
        store.execute("UPDATE operation_type SET kind = 'graph' WHERE kind = 'kernel'")
    text = prose(trace)
    assert "Healthy" not in text and "gaps inside a graph count as busy" in text


def rocpd(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE rocpd_kernel_dispatch_0001 (id)")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (rocpd, "rocprofv3"),
        (b'{"rocprofiler-sdk-tool":[{"metadata":{"pid":1}}]}', "rocprofv3"),
        (b'"Kind","Agent_Id","Queue_Id"\n"KERNEL_DISPATCH",1,1\n', "rocprofv3"),
        (b"\x0a\x06\x40\x01\x50\x02\x68\x03" * 40, "Perfetto"),
        (b"NVR\0" + bytes(60), "Nsight Compute"),
    ],
)
def test_a_known_format_that_is_not_read_is_refused_by_its_name(trace, content, name):
    content(trace) if callable(content) else trace.write_bytes(content)
    assert name in gpugap("report", trace, status=2).stderr
