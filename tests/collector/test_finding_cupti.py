"""Which libcupti the collector takes, among copies of the test double, and what it says of it."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from double import COLLECTOR, FAKE, needs_plain_build, record
from harness import BUILD, codes, gpugap, query, report, run

pytestmark = needs_plain_build

LOAD = "import ctypes, os, sys; *_, last = [ctypes.CDLL(name) for name in sys.argv[1:]]\n"
FIND = """last.gpugap_find_cupti.restype = ctypes.c_char_p
print(last.gpugap_find_cupti(ctypes.byref(ctypes.c_uint32())).decode())"""
DRIVER = """int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
int cuInit(void) { return 100; } void cuDeviceGetCount(void) {} void cuDeviceGetName(void) {}"""


def library(path, code="", *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    run("cc", "-shared", f"-Wl,-soname,{path.name}", *flags, "-xc", "-", "-o", path, input=code)
    return path


def driver(folder, version):
    return library(folder / "libcuda.so.1", DRIVER, f"-DVERSION={version}")


def cupti(folder, major=13):
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(FAKE, folder / f"libcupti.so.{major}"))


@pytest.fixture
def find(tmp_path):
    """Searches in a process that has loaded some libraries, on a system with a CUPTI of its own."""
    system = cupti(tmp_path / "system").parent
    plain = {"LD_LIBRARY_PATH": system, "CUDA_HOME": "", "CUDA_PATH": "", "CONDA_PREFIX": ""}

    def search(*loaded, **env):
        command = [sys.executable, "-c", LOAD + FIND, *loaded, COLLECTOR]
        return Path(run(*command, env=plain | {"PATH": ""} | env).stdout.strip()).resolve()

    assert search().parent == system
    return search


@pytest.mark.parametrize(
    ("loaded", "folder", "major"),
    [
        ("cuda/lib64/libcudart.so.13", "cuda/extras/CUPTI/lib64", 13),
        ("cuda/lib64/libcudart.so.12", "cuda/extras/CUPTI/lib64", 12),
        ("cuda/targets/x86_64-linux/lib/libcudart.so.13", "cuda/extras/CUPTI/lib64", 13),
        ("cuda/lib64/libcublas.so.13", "cuda/extras/CUPTI/lib64", 13),
        ("conda/lib/libcudart.so.13", "conda/lib", 13),
        ("nvidia/cuda_runtime/lib/libcudart.so.12", "nvidia/cuda_cupti/lib", 12),
        ("site-packages/jaxlib/libjax.so", "site-packages/nvidia/cu13/lib", 13),
    ],
)
def test_the_programs_own_comes_first(find, tmp_path, loaded, folder, major):
    own, other = cupti(tmp_path / folder, major), cupti(tmp_path / "other/lib64")
    assert find(library(tmp_path / loaded), CUDA_HOME=other.parent.parent) == own


def test_the_environments_toolkit_comes_before_the_systems(find, tmp_path):
    own, nvcc = cupti(tmp_path / "cuda/extras/CUPTI/lib64"), tmp_path / "cuda/bin/nvcc"
    nvcc.parent.mkdir()
    nvcc.touch(0o755)
    assert find(CUDA_HOME=tmp_path / "cuda") == own
    assert find(PATH=f"{tmp_path}::{nvcc.parent}") == own


def test_a_driver_for_cuda_12_gets_no_cupti_13(find, tmp_path):
    older, _ = (cupti(tmp_path / "cuda/lib64", major) for major in (12, 13))
    assert find(driver(tmp_path, 12040), CUDA_HOME=tmp_path / "cuda") == older


@pytest.mark.parametrize(
    ("version", "remedy"),
    [
        (11080, "upgrade the driver"),
        (12040, "'pip install nvidia-cuda-cupti-cu12'"),
        (13000, "'pip install nvidia-cuda-cupti'"),
    ],
)
def test_the_remedy_suits_the_driver(trace, tmp_path, version, remedy):
    env = {"GPUGAP_CUPTI": tmp_path / "missing.so", "LD_LIBRARY_PATH": tmp_path}
    program = [LOAD + "last.InitializeInjection()", driver(tmp_path, version), COLLECTOR]
    done = gpugap("record", "-o", trace, "--", sys.executable, "-c", *program, env=env)
    assert remedy in done.stderr and "missing.so" in done.stderr
    assert remedy in " ".join(gpugap("doctor", env=env).stdout.split())


def test_a_cupti_that_traces_every_call_says_that_it_cost_more(trace, tmp_path):
    os.symlink(BUILD / "tests/libcupti-old.so", tmp_path / "libcupti.so.13")
    record(trace, "init solve:2", env={"LD_LIBRARY_PATH": tmp_path, "FAKE_VERSION": 22})
    assert ("cudaGetDevice",) in query(trace, "SELECT api FROM calls")
    assert "every-call" in codes(report(trace))
    record(trace, "init solve:2", "--force")
    assert "every-call" not in codes(report(trace))
