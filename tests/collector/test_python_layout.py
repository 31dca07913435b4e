"""The collector's offsets, against the headers of each interpreter in GPUGAP_PYTHONS."""

from pathlib import Path

import pytest

from double import PYTHONS
from harness import ROOT, run

WHERE = "import sys, sysconfig; print(sys.version_info[1], sysconfig.get_path('include'))"


@pytest.mark.parametrize("python", PYTHONS)
def test_the_offsets_are_those_of_the_headers(tmp_path, python):
    minor, headers = run(python, "-c", WHERE).stdout.split()
    if not 10 <= int(minor) <= 15 or not Path(headers, "Python.h").exists():
        pytest.skip("this Python has no headers, or is not supported")
    sources = [ROOT / "tests/collector/python_offsets.c", ROOT / "collectors/guest/python_layout.c"]
    folders = [f"-I{folder}" for folder in (ROOT, headers, f"{headers}/internal/mimalloc")]
    run("cc", "-D_GNU_SOURCE", *folders, *sources, "-o", tmp_path / "a", "-ldl")
    assert run(tmp_path / "a").stdout == "checked\n"
