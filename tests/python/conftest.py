import shutil
import sys
from pathlib import Path

import pytest

from double import FAKE, SANITIZED, build
from harness import GPUGAP, ROOT, run


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The settings for a Python that has the package, laid out as by pip, and a fake GPU."""
    if SANITIZED:
        pytest.skip("Python cannot load a sanitized library")
    prefix = tmp_path_factory.mktemp("prefix")
    packages = prefix / "lib/site-packages"
    shutil.copytree(ROOT / "src/python/gpugap", packages / "gpugap")
    (packages / "cupy").mkdir()
    shutil.copy(Path(__file__).with_name("framework.py"), packages / "cupy/__init__.py")
    (prefix / "bin").mkdir()
    (prefix / "bin/gpugap").symlink_to(GPUGAP)
    build("fake_driver.c", prefix / "lib/libcuda.so.1", "-shared", "-fPIC")
    return {
        "PYTHONPATH": packages,
        "LD_LIBRARY_PATH": f"{prefix / 'lib'}:{FAKE.parent}",
        "PYTEST_PLUGINS": "gpugap.pytest_plugin",
    }


@pytest.fixture
def python(installed, tmp_path):
    """Runs Python with those settings in the test's folder, which has a tmp of its own."""
    (tmp_path / "tmp").mkdir()

    def start(*words, env=None, python=sys.executable, **options):
        env = {**installed, "TMPDIR": tmp_path / "tmp", **(env or {})}
        return run(python, *words, env=env, cwd=tmp_path, **options)

    return start


@pytest.fixture
def script(python, tmp_path):
    """Runs that text as train.py, after a line of imports."""

    def start(text, **options):
        (tmp_path / "train.py").write_text(f"import cupy, gpugap, json, os, sys, time\n{text}")
        return python("train.py", **options)

    return start
