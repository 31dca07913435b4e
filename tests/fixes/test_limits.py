"""What must hold of every saving, on every trace of the project's and every public one at hand."""

import json
import lzma
import tarfile

import pytest

from harness import CASES, FIXTURES, PUBLIC_TRACES, RECORDINGS, fixes, gpugap, report, top_cause

SUFFIXES = (".gpugap", ".sqlite", ".json", ".json.gz", ".sql", ".nvvp", ".spool", ".tar")
TRACES = [
    path
    for folder in (RECORDINGS, FIXTURES, PUBLIC_TRACES, CASES)
    for path in sorted(folder.rglob("*"))
    if path.name.removesuffix(".xz").endswith(SUFFIXES)
]


def unpack(path, folder):
    if path.name.endswith(".tar.xz"):
        with tarfile.open(path) as archive:
            members = [member for member in archive if member.isfile()]
            for number, member in enumerate(members):
                (folder / str(number)).write_bytes(archive.extractfile(member).read())
        return sorted(folder.iterdir())
    if path.suffix == ".xz":
        (folder / path.stem).write_bytes(lzma.decompress(path.read_bytes()))
        return [folder / path.stem]
    return [path]


def assert_sound(result):
    for index, device in enumerate(result["devices"]):
        loop, free = device["iterations"], device["idle_ns"] + device["copy_only_ns"]
        apart = loop["count"] and loop["span_ns"] < device["window_ns"] // 100 * 98
        assert sum(phase["idle_ns"] for phase in device["phases"]) in (0, device["idle_ns"])
        assert loop["saving_ns"] <= device["saving_ns"]
        assert device["saving_ns"] <= device["window_ns"]
        assert sum(device["host_states"].values()) == device["causes"]["host"]
        assert device["host_states"]["cpu"] <= device["cpu_wait_ns"] <= device["idle_ns"]
        assert not (device["healthy"] and device["saving_ns"] > device["window_ns"] / 10)
        findings = [f for f in result["findings"] if f["device"] == index]
        fills = any(finding["fix"] == "fill-gpu" for finding in findings)
        assert device["saving_ns"] <= free or device["basis"] == "bound" or fills
        assert device["fill"] is None or 0 < device["fill"] <= 1
        for finding in findings:
            of_loop = apart and finding["recurring"] and finding["phase"] == device["main_phase"]
            whole = loop["span_ns"] if of_loop else device["window_ns"]
            most = loop["idle_ns"] + device["copy_only_ns"] if of_loop else free
            assert 0 < finding["saving_ns"] <= min(whole, device["saving_ns"])
            if finding["fix"] == "overlap-communication":
                most = device["comm_only_ns"] + device["host_states"]["rank"]
            if finding["fix"] == "fill-gpu":
                most = whole
            if finding["job_saving_ns"]:
                most = result["job"]["step_ns"] * max(1, result["job"]["steps"])
            assert finding["saving_ns"] <= most or "can then overlap" in finding["evidence"]
            told = finding["untraced_saving_ns"] or finding["saving_ns"]
            assert 0 <= finding["saving_low_ns"] <= told <= finding["saving_high_ns"]
            assert not (device["healthy"] and finding["saving_ns"] > whole / 10)
            assert finding["after"] in (None, *(other["fix"] for other in findings))


@pytest.mark.parametrize("path", TRACES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_savings_keep_within_their_limits(tmp_path, path):
    for trace in unpack(path, tmp_path):
        for window in ([], ["--steady"], ["--range", "measure"]):
            done = gpugap("report", trace, "--format", "json", *window, status=None)
            assert done.returncode in (0, 2)
            if done.returncode == 0:
                assert_sound(json.loads(done.stdout))
            elif not window:
                assert path.name == "measured.json", done.stderr


def public_case(name, folder):
    if not CASES.is_dir():
        pytest.skip("the public cases are absent; they lie beside GPUGAP_PUBLIC_TRACES")
    return unpack(CASES / "public" / name, folder)[0]


def test_two_threads_that_keep_tensorrt_busy_get_no_saving(tmp_path):
    result = report(public_case("tensorrt-cugan.sqlite.xz", tmp_path))
    assert fixes(result) == [] and result["devices"][0]["healthy"]


def test_a_job_that_mostly_communicates_is_told_so(tmp_path):
    text = gpugap("report", public_case("resnet-ckpt.json.gz", tmp_path)).stdout
    assert "only communicates for 64%" in text and "CUDA graph" not in text


# The first device's steps, top cause and first fix. Model-labelled, by reading each report.
FIRST_SCREENS = {
    "cases/public/fsdp-2gpu.sqlite.xz": (0, "unknown", "overlap-copies"),
    "cases/public/jax-alpa.sqlite.xz": (0, "host", "feed-faster"),
    "cases/public/llmc.sqlite.xz": (0, "allocation", "warm-up"),
    "cases/public/param-resnet.json.gz": (29, "host", "feed-faster"),
    "cases/public/resnet-ckpt.json.gz": (3, "unknown", "overlap-communication"),
    "cases/public/sglang-decode.json.gz": (1, "unknown", None),
    "cases/public/tensorrt-cugan.sqlite.xz": (137, "host", None),
    "cases/public/vllm-piecewise.json.gz": (1, "launch", None),
    "cases/public/xdit-sd35.json.gz": (1, "host", "use-graph"),
    "cases/recorded/gcn-graph.gpugap.xz": (205, "loading", "warm-up"),
    "cases/recorded/gcn-no-syncs.gpugap.xz": (204, "host", "use-graph"),
    "cases/recorded/gcn.gpugap.xz": (204, "host", "remove-sync"),
    "cases/recorded/nsys-checkpoint.sqlite.xz": (200, "host", "write-behind"),
    "cases/recorded/nsys-gil.sqlite.xz": (3, "host", "free-gil"),
    "cases/recorded/pageable-uploads.gpugap.xz": (100, "copy", "pin-memory"),
    "cases/recorded/trainer.gpugap.xz": (49, "host", "use-graph"),
    "cases/recorded/wavefront.gpugap.xz": (256, "launch", "pin-memory"),
    "traces/kineto/2021-06-resnet.json.gz": (6, "host", "use-graph"),
    "traces/kineto/2023-09-alexnet-sync.json.gz": (0, "allocation", "warm-up"),
    "traces/kineto/2024-04-epoch-fraction.json.gz": (5, "launch", None),
    "traces/kineto/2024-04-event-sync.json.gz": (0, "host", "overlap-host-work"),
    "traces/kineto/cu129-b200-overlap.json.gz": (1, "host", "use-graph"),
    "traces/kineto/cu130-graph-replay.json.gz": (7, "launch", None),
    "traces/kineto/dlrm-8ranks": (1, "host", "batch-operations"),
    "traces/kineto/rocm7-graph.json.gz": (1, "launch", None),
    "traces/nsys/2021.2-memset-osrt.sqlite": (0, "host", "feed-faster"),
    "traces/nsys/2022.2-mpi-backtrace.sqlite": (5, "host", "overlap-host-work"),
    "traces/nsys/2023.4-failed-launches.sqlite": (0, "launch", "pin-memory"),
    "traces/nsys/2023.4-unified-memory.sqlite": (0, "unknown", None),
    "traces/nsys/2024.5-sync-each-kernel.sqlite": (9, "host", "remove-sync"),
    "traces/nsys/2025.5-graph.sqlite": (3, "launch", "warm-up"),
    "traces/nsys/2026.2-2gpu-2proc-cut.sqlite": (17, "host", "remove-sync"),
    "traces/nvprof/v12-pytorch-nvtx.sql": (0, "host", "overlap-host-work"),
    "traces/nvprof/v8-tensorflow.nvvp": (0, "api", "warm-up"),
    "traces/recorded/torch-slow-loader.json.gz": (10, "host", "overlap-host-work"),
    "traces/recorded/torch-slow-loader.sqlite": (10, "host", "overlap-host-work"),
}


@pytest.mark.parametrize("name", FIRST_SCREENS)
def test_a_public_traces_first_screen(tmp_path, name):
    path = CASES.parent / name
    if not path.exists():
        pytest.skip("the public traces are absent; they lie beside GPUGAP_PUBLIC_TRACES")
    result = report(unpack(path, tmp_path)[0])
    first = next((f["fix"] for f in result["findings"] if result["job"] or f["device"] == 0), None)
    steps = result["devices"][0]["iterations"]["count"]
    assert (steps, top_cause(result), first) == FIRST_SCREENS[name]
