"""The pytest plugin, in suites of its own on the CUPTI double."""

import re

import pytest

from double import kernels

SUITE = """import os, time
import cupy, pytest

def decode(steps, reads=False):
    for _ in range(steps):
        cupy.launch()
        if reads:
            cupy.item()

@pytest.fixture
def warm():
    decode(3, reads=True)

@pytest.mark.gpugap("count sync <= 0")
def test_clean(warm):
    decode(20)

@pytest.mark.gpugap("count sync <= 0")
def test_hidden(warm):
    decode(20, reads="SYNC" in os.environ)

@pytest.mark.parametrize("name", ["a/b", "a-b"])
def test_unmarked(name):
    for _ in range(20):
        decode(1, reads=True)
        time.sleep(0.02)
        if "ALLOCATE" in os.environ and name == "a/b":
            cupy.allocate()

def test_on_the_host():
    pass
"""
WORKERS = pytest.mark.parametrize("workers", ["-n0", "-n2"])


@pytest.fixture
def suite(python, tmp_path):
    def start(*options, text=SUITE, **settings):
        (tmp_path / "test_model.py").write_text(text)
        (tmp_path / "pytest.ini").touch()
        return python("-m", "pytest", "--strict-markers", "-rfs", *options, **settings).stdout

    return start


def failed(output):
    return re.findall(r"^FAILED test_model.py::(\S+)", output, re.M)


@WORKERS
def test_only_the_test_that_breaks_its_rule_fails_and_its_line_is_shown(suite, workers):
    output = suite(workers, env={"SYNC": "1"}, status=1)
    assert failed(output) == ["test_hidden"] and "4 passed" in output
    assert "count sync <= 0: measured 20" in output
    assert "cudaStreamSynchronize at test_model.py:8" in output
    assert "test_model.py:8:\n>   cupy.item()" in output
    assert "idle the GPU most" not in output


@WORKERS
def test_the_summary_lists_the_tests_that_used_the_gpu(suite, workers, tmp_path):
    summary = suite(workers, "--gpugap").split("the tests that idle the GPU most")[1]
    rows = re.findall(r"([\d,.]+) ms +\d+%  test_model.py::(\w+)", summary)
    assert sorted(name for _, name in rows) == ["test_clean", "test_hidden", *["test_unmarked"] * 2]
    times = [float(time.replace(",", "")) for time, _ in rows]
    assert times == sorted(times, reverse=True) and times[1] > 390
    assert " at test_model.py:26" in summary
    assert not list(tmp_path.rglob("*.gpugap"))


@WORKERS
def test_each_test_is_held_to_its_own_baseline(suite, workers, tmp_path):
    text = SUITE + 'pytestmark = pytest.mark.gpugap("allow time")\n'
    text = text.replace("def test_on_the_host():\n    pass\n", "")
    assert "Baselines saved: 4" in suite(workers, "--gpugap-save", "good", text=text)
    compare = [workers, "--gpugap-baseline", "good", "--gpugap-keep", "traces"]
    assert "compared with their baselines: 4" in suite(*compare, text=text)
    (clean,) = (tmp_path / "good").glob("*test_clean*")
    clean.unlink()
    output = suite(*compare, text=text, env={"ALLOCATE": "1"}, status=1)
    assert failed(output) == ["test_unmarked[a/b]"] and "cudaMalloc at test_model.py:28" in output
    assert "have no baseline, and were not compared: 1" in output
    assert [kernels(trace) for trace in (tmp_path / "traces").iterdir()] == [20] * 4


def test_a_test_that_fails_gets_no_baseline(suite, tmp_path):
    suite("--gpugap-save", "good", env={"SYNC": "1"}, status=1)
    assert len(list((tmp_path / "good").iterdir())) == 3
    assert not list((tmp_path / "good").glob("*hidden*"))


def test_a_folder_of_baselines_must_exist(python):
    done = python("-m", "pytest", "--gpugap-baseline", "nowhere", status=4)
    assert "--gpugap-save makes them" in done.stderr


@WORKERS
def test_without_a_gpu_marked_tests_skip_and_the_others_run(suite, workers):
    output = suite(workers, "--gpugap", env={"CUDA_VISIBLE_DEVICES": ""})
    assert "3 passed, 2 skipped" in output
    assert re.search(r"SKIPPED .*test_model.py.*gpugap cannot record: CUDA finds no GPU", output)
    assert "In 3 tests: CUDA finds no GPU" in output


def test_without_a_gpu_a_test_with_a_baseline_does_not_pass(suite):
    suite("--gpugap-save", "good")
    output = suite("--gpugap-baseline", "good", env={"CUDA_VISIBLE_DEVICES": ""})
    assert "1 passed, 4 skipped" in output


def test_unused_it_starts_no_process_and_loads_no_library(suite):
    text = """import sys
def test_alone():
    assert "libgpugap" not in open("/proc/self/maps").read()
    assert "gpugap._pytest_gate" not in sys.modules and "gpugap.pytest_plugin" in sys.modules
"""
    assert "1 passed" in suite(text=text)


def test_other_ways_to_fail_keep_their_meaning(suite):
    text = """import cupy, pytest, unittest
pytestmark = pytest.mark.gpugap("count sync <= 0")
def test_own_failure():
    cupy.launch(), cupy.item()
    assert 1 == 2
def test_no_work():
    pass
@pytest.mark.gpugap("cuont sync <= 0")
def test_misspelt():
    cupy.launch()
@pytest.mark.xfail(strict=True)
def test_known():
    cupy.launch(), cupy.item()
def test_skipped():
    pytest.skip("later")
@pytest.mark.gpugap("gc <= baseline", "allow cudaStreamSynchronize at test_allowed")
def test_allowed():
    cupy.launch(), cupy.item()
class Case(unittest.TestCase):
    def test_sync(self):
        with self.subTest():
            cupy.launch(), cupy.item()
"""
    output = suite(text=text, status=1)
    assert failed(output) == [
        "test_own_failure",
        "test_no_work",
        "test_misspelt",
        "Case::test_sync",
    ]
    assert "1 passed, 1 skipped, 1 xfailed" in output
    own, empty, misspelt, _ = re.split(r"\n_+ \S+ _+\n", output)[1:]
    assert "assert 1 == 2" in own and "gpugap check" not in own
    assert "launched none" in empty and "'count'" in misspelt


def test_a_marker_that_checks_nothing_does_not_pass(suite):
    marks = {
        "keyword": 'rule="count sync <= 0"',
        "unknown_keyword": 'rules=["count sync <= 0"]',
        "misspelt": '"cuont sync <= baseline"',
        "bare": "",
        "waiting": '"wait <= baseline"',
    }
    test = "@pytest.mark.gpugap({})\ndef test_{}():\n    cupy.launch(), cupy.item()\n"
    text = "import cupy, pytest\n" + "".join(test.format(marks[name], name) for name in marks)
    output = suite(text=text, status=1)
    assert failed(output) == ["test_keyword", "test_unknown_keyword", "test_misspelt"]
    assert "3 failed, 2 skipped" in output


@WORKERS
def test_a_run_that_compares_no_test_fails(suite, workers):
    suite("--gpugap-save", "good", "-k", "clean")
    output = suite(workers, "--gpugap-baseline", "good", "-k", "unmarked", status=1)
    assert "2 passed" in output and "FAILED: no test has a baseline" in output


def test_recording_every_test_breaks_none(suite):
    text = """import os, subprocess, cupy, gpugap, pytest
def test_with_its_own_block():
    cupy.launch()
    with gpugap.trace() as run:
        cupy.launch()
    assert run.check("count sync <= 0")
@pytest.fixture
def mocks(monkeypatch):
    for owner, name in (subprocess, "Popen"), (subprocess, "run"):
        monkeypatch.setattr(owner, name, None)
    monkeypatch.setattr(os, "environ", {})
def test_with_mocks(mocks):
    cupy.launch()
@pytest.mark.parametrize("text", ["y" * 300])
def test_with_a_long_name(text):
    cupy.launch()
"""
    assert "Baselines saved: 2" in suite("--gpugap-save", "good", text=text)
    assert "3 passed" in suite("--gpugap-baseline", "good", text=text)
