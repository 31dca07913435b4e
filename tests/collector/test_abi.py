"""The collector's own declarations, held to NVIDIA's headers."""

import os
from pathlib import Path

import pytest

from double import TOOLKIT
from harness import ROOT, run


@pytest.mark.parametrize("older", ["", *os.environ.get("GPUGAP_CUPTI_INCLUDES", "").split()])
def test_our_declarations_agree_with_nvidias_headers(older):
    folders = [older or TOOLKIT, TOOLKIT / "include", TOOLKIT / "extras/CUPTI/include", ROOT]
    if not any((Path(folder) / "cupti.h").exists() for folder in folders[1:]):
        pytest.skip("no CUDA toolkit")
    source = ROOT / "tests/collector/abi_check.c"
    run("cc", "-fsyntax-only", "-w", *(f"-I{folder}" for folder in folders), source)
