"""Other tools' traces, whole, untidy and broken."""

import csv
import gzip
import json
import shutil
import sqlite3

import pytest

from harness import FIXTURES, PUBLIC_TRACES, codes, gpugap, report
from timelines import Timeline, loop

EXPECTED = PUBLIC_TRACES / "EXPECTED.tsv"
ROWS = list(csv.DictReader(EXPECTED.open(), delimiter="\t")) if EXPECTED.exists() else [{}]
EXPORT = FIXTURES / "nsys/sort-reduce-default-1.sqlite"
PYTORCH = FIXTURES / "pytorch/torch-slow-loader.json.gz"
CLEAN = gzip.decompress(PYTORCH.read_bytes())


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.get("file"))
def test_a_public_trace_has_its_expected_figures_and_exports_to_the_same_report(
    public, row, tmp_path
):
    result = report(public / row["file"])
    assert len(result["devices"]) == int(row["devices"])
    for key in ("operations", "window_ns", "busy_ns"):
        assert sum(device[key] for device in result["devices"]) == int(row[key])
    for device in result["devices"]:
        assert device["busy_ns"] + sum(device["causes"].values()) == device["window_ns"]
    gpugap("export", public / row["file"], "--format", "sqlite", "-o", tmp_path / "store")
    assert report(tmp_path / "store") == result
    text = gpugap("report", public / row["file"]).stdout
    assert max(map(len, text.splitlines())) <= 100


def test_nvprofs_numeric_ids_get_their_names(public):
    result = report(public / "nvprof/v12-pytorch-nvtx.sql")
    assert "cudaLaunchKernel" in {call["api"] for call in result["calls"]}
    assert result["devices"][0]["causes"]["unknown"] == 0 and "numeric-calls" in codes(result)


def test_failed_launches_are_listed(public):
    (first, *_) = report(public / "nsys/2023.4-failed-launches.sqlite")["failures"]
    assert (first["api"], first["status"]) == ("cudaLaunchKernel", 222)


def two_processes_on(tmp_path, gpus, ordinals):
    """The export's process and a twin, each on one of `gpus`, which it knows by its ordinal."""
    with sqlite3.connect(shutil.copy(EXPORT, tmp_path / "t")) as export:
        ((pid,),) = export.execute("SELECT pid FROM TARGET_INFO_CUDA_DEVICE")
        export.executescript(
            "DELETE FROM TARGET_INFO_CUDA_DEVICE; DELETE FROM TARGET_INFO_GPU;"
            "DELETE FROM CUPTI_ACTIVITY_KIND_MEMCPY; DELETE FROM CUPTI_ACTIVITY_KIND_MEMSET;"
            "INSERT INTO TARGET_INFO_GPU (vmId, id, cuDevice, name)"
            " VALUES (0, 0, 1, 'small'), (0, 1, 0, 'large');"
            f"UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET deviceId = {ordinals[0]};"
            f"UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET deviceId = {ordinals[1]},"
            " globalPid = globalPid + (1 << 24) WHERE rowid % 2"
        )
        rows = zip(gpus, ordinals, (pid, pid + 1))
        export.executemany("INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (?, ?, ?)", rows)
    return tmp_path / "t"


@pytest.mark.parametrize(
    ("gpus", "ordinals", "devices"),
    [
        pytest.param([1, 0], [0, 1], [(0, "large"), (1, "small")], id="the same numbers in both"),
        pytest.param([0, 0], [0, 0], [(0, "small")], id="one visible GPU, shared"),
        pytest.param([0, 1], [0, 0], [(0, "small"), (1, "large")], id="one visible GPU each"),
        pytest.param([1, 1], [0, 1], [(1, "large")], id="one GPU under two numbers"),
        pytest.param([], [0, 1], [(0, "large"), (1, "small")], id="an export without the map"),
    ],
)
def test_each_process_in_an_nsys_export_numbers_the_gpus_its_own_way(
    tmp_path, gpus, ordinals, devices
):
    export = two_processes_on(tmp_path, gpus, ordinals)
    result = report(export, "--from", "0")
    assert [(device["id"], device["name"]) for device in result["devices"]] == devices
    gpugap("export", export, "-o", tmp_path / "store")
    assert report(tmp_path / "store", "--from", "0") == result


def test_eight_ranks_are_the_same_from_traces_and_from_saved_reports(public, tmp_path):
    folder = public / "kineto/dlrm-8ranks"
    for trace in folder.iterdir():
        gpugap("report", trace, "-o", tmp_path / f"{trace.name}.json")
    result = report(folder)
    assert [device["rank"] for device in result["devices"]] == list(range(8))
    assert report(tmp_path) == result
    waiter = result["devices"][1]
    assert round(100 * waiter["comm_only_ns"] / waiter["window_ns"]) == 59


UNTIDY = {
    "byte-order mark": b"\xef\xbb\xbf" + CLEAN,
    "CRLF": CLEAN.replace(b"\n", b"\r\n"),
    "UTF-16": CLEAN.decode().encode("utf-16"),
    "sorted keys": json.dumps(json.loads(CLEAN), sort_keys=True).encode(),
    "two gzip members": gzip.compress(CLEAN[:999]) + gzip.compress(CLEAN[999:]),
}


@pytest.mark.parametrize("form", UNTIDY)
def test_json_as_people_save_it_gives_the_same_report(tmp_path, form):
    (tmp_path / "a träce").write_bytes(UNTIDY[form])
    assert report(tmp_path / "a träce") == report(PYTORCH)


def test_a_bare_event_array_and_a_pipe_will_do():
    piped = report("-", input=json.dumps(json.loads(CLEAN)["traceEvents"]))
    assert piped["devices"][0]["causes"] == report(PYTORCH)["devices"][0]["causes"]


def test_a_database_with_an_odd_name_is_read_and_left_as_it_was(tmp_path):
    copy = shutil.copy(EXPORT, tmp_path / "é ?#%20.json")
    tmp_path.chmod(0o555)
    assert report(copy) == report(EXPORT)
    assert list(tmp_path.iterdir()) == [copy] and copy.read_bytes() == EXPORT.read_bytes()


@pytest.mark.parametrize(
    ("raw", "name"),
    [
        (b"a\xff\x01b", "a\ufffd\x01b"),
        (rb"C:\x\q", r"C:\x\q"),
        (b'say "hi", "you" k', 'say "hi", "you" k'),
    ],
)
def test_bad_bytes_and_escapes_in_a_name_change_only_the_name(tmp_path, raw, name):
    (tmp_path / "t").write_bytes(loop(name="NAME").text().encode().replace(b"NAME", raw))
    assert [(w["name"], w["count"]) for w in report(tmp_path / "t")["work"]] == [(name, 10)]


@pytest.mark.parametrize("data", [CLEAN, PYTORCH.read_bytes()], ids=["plain", "gzip"])
def test_a_cut_off_file_gives_what_is_there_with_a_warning(tmp_path, data):
    (tmp_path / "t").write_bytes(data[: len(data) * 4 // 5])
    result = report(tmp_path / "t")
    assert 0 < result["devices"][0]["operations"] < 510
    assert "incomplete" in codes(result) and not result["trace"]["complete"]


BROKEN = {
    "empty": b"",
    "not a trace": b"hello\n",
    "neither a PyTorch": b'{"name": "package"}',
    "corrupt at byte": CLEAN[:50_000] + b"}]}]?" + CLEAN[50_000:],
    "corrupt or cut off": EXPORT.read_bytes()[:100_000],
    "256 levels": b'{"traceEvents": ' + b"[" * 100_000,
    "1 MiB": b'{"traceEvents": [{"name": "' + b"x" * 3_000_000,
    "gunzip": gzip.compress(EXPORT.read_bytes()),
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\n",
    "upgrade gpugap": b"GPUGAPSP" + bytes([99, 0, 0, 0, 1, 0, 0, 0]),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_an_unusable_file_gives_status_2_and_one_line_that_names_the_cause(tmp_path, cause):
    (tmp_path / "t").write_bytes(BROKEN[cause])
    done = gpugap("report", tmp_path / "t", status=2)
    assert done.stdout == "" and cause in done.stderr and len(done.stderr.splitlines()) == 1


def test_a_view_in_a_foreign_database_is_never_run(tmp_path):
    with sqlite3.connect(tmp_path / "t") as database:
        database.executescript(
            "CREATE TABLE StringIds (id, value); CREATE VIEW CUPTI_ACTIVITY_KIND_KERNEL AS "
            "WITH RECURSIVE c(start) AS (SELECT 1 UNION ALL SELECT start FROM c) SELECT * FROM c"
        )
    assert report(tmp_path / "t", timeout=20)["devices"] == []


@pytest.mark.parametrize(
    ("change", "words"),
    [("UPDATE call SET thread = 999", "corrupt"), ("PRAGMA user_version = 99", "upgrade gpugap")],
)
def test_a_damaged_or_newer_store_is_refused(tmp_path, change, words):
    with sqlite3.connect(shutil.copy(FIXTURES / "formats/trace-1.gpugap", tmp_path / "t")) as store:
        store.execute(change)
    assert words in gpugap("report", tmp_path / "t", status=2).stderr


def test_an_nsys_report_goes_through_the_users_nsys(tmp_path):
    (tmp_path / "rep").write_text("NVIDIA Tegra Profiler Report 1.")
    (tmp_path / "nsys").write_text(f'#!/bin/sh\ncp "{EXPORT}" "$5"\n')
    (tmp_path / "nsys").chmod(0o755)
    assert report(tmp_path / "rep", "--nsys", tmp_path / "nsys") == report(EXPORT)
    assert "--nsys" in gpugap("report", tmp_path / "rep", "--nsys", "/bin/false", status=2).stderr


def test_a_report_that_is_too_new_names_the_nsys_that_it_needs(tmp_path):
    refusal = (
        "Report was created in Nsight Systems version (2027.1.2), "
        "newer than your current version (2025.3.1)."
    )
    (tmp_path / "rep").write_text("NVIDIA Tegra Profiler Report 1.")
    (tmp_path / "nsys").write_text(f'#!/bin/sh\necho "{refusal}"\necho Please update.\nexit 1\n')
    (tmp_path / "nsys").chmod(0o755)
    done = gpugap("report", tmp_path / "rep", "--nsys", tmp_path / "nsys", status=2)
    assert "needs nsys 2027.1.2 or later" in done.stderr


def test_work_without_times_is_left_out_with_a_warning(tmp_path):
    timeline = loop()
    next(event for event in timeline.events if event["cat"] == "kernel")["dur"] = float("nan")
    result = report(timeline.save(tmp_path / "t"))
    assert result["devices"][0]["operations"] == 9 and "untimed-work" in codes(result)


@pytest.mark.parametrize(
    "name",
    ['{"kind": "a", "size": "b"}(7): go', 'f({"a": {"b": "c", "d": "e"}, "g": "h"})', '{"open'],
)
def test_a_name_may_hold_a_dict_with_its_quotes_unescaped(trace, name):
    timeline = Timeline()
    for now in (0, 100):
        timeline.launch(now, now + 10, 50, "NAME")
    trace.write_text(timeline.text().replace("NAME", name))
    assert [(work["full_name"], work["count"]) for work in report(trace)["work"]] == [(name, 2)]


@pytest.mark.parametrize(
    ("api", "blocks"), [("hipExtModuleLaunchKernel", 16), ("hipLaunchKernel", 4096)]
)
def test_one_rocm_launch_counts_its_grid_in_work_items(trace, api, blocks):
    timeline = Timeline()
    timeline.call(api, 0, 5)
    timeline.work("kernel", "gemm", 10, 100, grid=[2048, 2, 1], block=[256, 1, 1])
    assert report(timeline.save(trace))["work"][0]["blocks"] == blocks


@pytest.mark.parametrize(
    ("kernel", "functor"),
    [
        (
            "void Kokkos::Impl::cuda_parallel_launch_local_memory<Kokkos::Impl::ParallelFor<"
            "app::Stencil<Kokkos::View<int> >, Kokkos::RangePolicy<Kokkos::Cuda> > >(int)",
            "Stencil",
        ),
        (
            "void Kokkos::Impl::cuda_parallel_launch_local_memory<Kokkos::Impl::ParallelFor<"
            "par_for<Kokkos::Cuda, hydro::Mesh::Flux(int) const::{lambda(int)#3}>(int)::"
            "{lambda(int)#1}, Kokkos::Cuda> >(int)",
            "Flux",
        ),
        (
            "void RAJA::policy::cuda::impl::forall_cuda_kernel<RAJA::cuda::IndexGlobal<"
            "(RAJA::named_dim)0, (int)128>, void perf::Energy::run<128>(int)::"
            "[lambda(long) (instance 1)], long>(int)",
            "run",
        ),
        (
            "void cub::detail::for_each::static_kernel<cub::detail::policy_t, unsigned long, "
            "thrust::cuda_cub::for_each_f<thrust::device_ptr<float>, saxpy> >(long)",
            "saxpy",
        ),
    ],
)
def test_a_wrappers_kernel_keeps_the_users_functor(trace, kernel, functor):
    timeline = Timeline()
    timeline.launch(0, 10, 50, kernel)
    assert report(timeline.save(trace))["work"][0]["name"].endswith(f"<{functor}>")
