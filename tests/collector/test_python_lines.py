"""Python lines as sites, on the CUPTI test double, in each interpreter in GPUGAP_PYTHONS."""

import pytest

from double import FAKE, PYTHONS, needs_plain_build
from harness import gpugap, query, report, run

SCRIPT = """import ctypes, sys, threading
fake = ctypes.CDLL(sys.argv[1])
def größe():
    fake.fake_call(b"cudaLaunchKernel", name)
    fake.fake_call(b"cudaMalloc", None)
fake.fake_init()
name = ctypes.create_string_buffer(b"kernel")
for _ in range(100):
    größe()
    fake.fake_call(b"cudaStreamSynchronize", None)
thread = threading.Thread(target=größe)
thread.start()
thread.join()
name.value = b"freed"
"""


@needs_plain_build
@pytest.mark.parametrize("python", PYTHONS)
def test_a_site_is_the_python_line_or_else_a_native_frame(tmp_path, python):
    script, trace = tmp_path / "träin.py", tmp_path / "run.gpugap"
    script.write_text(SCRIPT)
    gpugap("record", "-o", trace, python, script, FAKE)
    others = "FROM calls WHERE line AND api != 'cudaLaunchKernel'"
    sites = query(trace, f"SELECT file, function, line, count(*) {others} GROUP BY 3")
    minor = int(run(python, "-c", "import sys; print(sys.version_info[1])").stdout)
    assert query(trace, "SELECT count, name FROM kernels_by_time") == [(101, "kernel")]
    if 10 <= minor <= 15:
        assert sites == [(str(script), "größe", 5, 101), (str(script), "<module>", 10, 100)]
    else:
        assert str(script) not in {site[0] for site in sites}


DEEP = """import ctypes, sys
sys.path.insert(0, sys.argv[2])
import layers
fake = ctypes.CDLL(sys.argv[1])
fake.fake_init()
name = ctypes.create_string_buffer(b"kernel")
fake.fake_call(b"cudaLaunchKernel", name)
layers.descend(fake, 100)
fake.fake_call(b"cudaLaunchKernel", name)
"""
LAYERS = """def descend(fake, depth):
    return descend(fake, depth - 1) if depth else fake.fake_call(b"cudaMalloc", None)
"""


@needs_plain_build
def test_the_users_line_is_found_under_a_hundred_frames_of_a_library(tmp_path, trace):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/layers.py").write_text(LAYERS)
    (tmp_path / "train.py").write_text(DEEP)
    command = [PYTHONS[0], tmp_path / "train.py", FAKE, tmp_path / "site-packages"]
    gpugap("record", "-o", trace, *command)
    (site,) = report(trace)["sites"]
    assert (site["function"], site["package"]) == ("descend", "layers")
    assert site["own"] == {"file": str(tmp_path / "train.py"), "line": 8, "function": "<module>"}
