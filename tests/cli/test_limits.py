"""What must hold of every saving, on every trace of the project's and every public one at hand."""

import json
import lzma
import tarfile

import pytest

from harness import FIXTURES, PUBLIC_TRACES, RECORDINGS, fixes, gpugap, report

CASES = PUBLIC_TRACES.parent / "cases"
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
        assert device["saving_ns"] <= free or device["basis"] == "bound"
        for finding in findings:
            of_loop = apart and finding["recurring"] and finding["phase"] == device["main_phase"]
            whole = loop["span_ns"] if of_loop else device["window_ns"]
            most = loop["idle_ns"] + device["copy_only_ns"] if of_loop else free
            assert 0 < finding["saving_ns"] <= min(whole, device["saving_ns"])
            assert finding["saving_ns"] <= most or "has room" in finding["evidence"]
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
                assert path.name in ("measured.json", "dict-name.json"), done.stderr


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
