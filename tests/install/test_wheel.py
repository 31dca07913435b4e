"""The wheel that `make wheel` has left in dist/, and the other ways to install with pip."""

import os
import re
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from harness import ROOT, query, run

PACKAGE = ROOT / "src/python/gpugap"
TOOLS = ROOT / "build-wheel/tools"
OLD_LIBRARIES = TOOLS / "x86_64-conda-linux-gnu/sysroot/lib64"
OLD_LOADER = OLD_LIBRARIES / "ld-2.28.so"
# The system's own Python, into which Debian and Ubuntu let pip install nothing.
SYSTEM = {"PATH": "/usr/bin:/bin"}


@pytest.fixture(scope="module")
def wheel():
    if not TOOLS.is_dir():
        pytest.skip("run 'make wheel' first")
    return max((ROOT / "dist").glob("*manylinux*.whl"), key=os.path.getmtime)


@pytest.fixture(scope="module")
def prefix(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("an environment")
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/python", "-m", "pip", "install", "--no-index", wheel)
    return folder


def assert_works(*gpugap, **options):
    assert "\n1. Reuse allocations" in run(*gpugap, "demo", **options).stdout
    assert "ok: collector" in run(*gpugap, "doctor", status=None, **options).stdout


def assert_imports(python, **options):
    """With nothing of gpugap's on the PATH, and outside the checkout."""
    code = "import gpugap\nwith gpugap.trace() as run: pass\nprint(run.json()['trace']['source'])"
    assert run(python, "-c", code, cwd="/", **options).stdout == "gpugap\n"


def on_old_glibc(*words):
    return [OLD_LOADER, "--inhibit-cache", "--library-path", OLD_LIBRARIES, *words]


def test_auditwheel_accepts_it(wheel):
    assert wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
    verdict = " ".join(run(TOOLS / "bin/python", "-m", "auditwheel", "show", wheel).stdout.split())
    assert 'consistent with the following platform tag: "manylinux_2_28_x86_64"' in verdict


def test_it_has_the_whole_python_package(prefix):
    assert_works(prefix / "bin/gpugap", cwd="/")
    assert_imports(prefix / "bin/python")
    (installed,) = prefix.glob("lib/*/site-packages/gpugap")
    files = [{file.name for file in place.glob("*.*")} for place in (installed, PACKAGE)]
    assert files[0] == files[1]


def test_the_package_works_from_a_target_folder(wheel, tmp_path):
    run(sys.executable, "-m", "pip", "install", "--no-index", "--target", tmp_path, wheel)
    assert_imports(sys.executable, env={"PYTHONPATH": tmp_path})


def test_the_pytest_example_installs_the_plugin(wheel, tmp_path):
    steps = YAML().load(ROOT / "docs/ci/pytest.yml")["jobs"]["test"]["steps"]
    (script,) = (step["run"] for step in steps if step.get("name") == "Install gpugap")
    runner = {"RUNNER_TEMP": tmp_path, "GITHUB_PATH": tmp_path / "path"}
    run("bash", "-ec", script, env={**runner, "GPUGAP_WHEEL_URL": wheel.as_uri()})
    (tmp_path / "baselines").mkdir()
    (tmp_path / "baselines/old.json").touch()
    test = "import pytest\n@pytest.mark.gpugap('count sync <= 0')\ndef test_it(): pass"
    (tmp_path / "test_it.py").write_text(test)
    (command,) = (step["run"] for step in steps if step.get("run", "").startswith("pytest"))
    settings = {"PATH": f"{tmp_path}/venv/bin:/usr/bin:/bin", "CUDA_VISIBLE_DEVICES": ""}
    assert "gpugap cannot record" in run("bash", "-ec", command, env=settings, cwd=tmp_path).stdout


def test_the_program_is_started_by_no_script(prefix):
    assert (prefix / "bin/gpugap").read_bytes().startswith(b"\x7fELF")


def test_nothing_looks_for_libraries_where_it_was_built(prefix):
    binaries = [prefix / "bin/gpugap", *prefix.glob("libexec/gpugap/**/*.so*")]
    for binary in [*binaries, *prefix.glob("libexec/gpugap/workloads/*")]:
        folders = run(TOOLS / "bin/patchelf", "--print-rpath", binary).stdout.strip().split(":")
        assert all(folder.startswith("$ORIGIN") for folder in folders if folder), binary


def test_it_needs_nothing_but_glibc_2_28(prefix):
    listing = run(*on_old_glibc("--list", prefix / "bin/gpugap")).stdout
    folders = {Path(path).parent.resolve() for path in re.findall(r"=> (.*) \(0x", listing)}
    assert folders == {OLD_LIBRARIES.resolve(), prefix / "libexec/gpugap/lib"}
    assert_works(*on_old_glibc(prefix / "bin/gpugap"))


def test_its_collector_records_a_program_on_glibc_2_28(prefix, tmp_path):
    compiler = [TOOLS / "bin/x86_64-conda-linux-gnu-gcc", "-D_GNU_SOURCE", "-g", f"-I{ROOT}"]
    sources, cupti = ROOT / "tests/collector", tmp_path / "libcupti.so.13"
    libc = ["-pthread", "-ldl"]
    shared = ["-shared", "-fPIC", f"-Wl,-soname,{cupti.name}"]
    run(*compiler, sources / "fake_cupti.c", "-o", cupti, *shared, *libc)
    old = [f"-Wl,--dynamic-linker={OLD_LOADER}", f"-Wl,-rpath={OLD_LIBRARIES}:{tmp_path}"]
    run(*compiler, sources / "puppet.c", "-o", tmp_path / "puppet", cupti, *libc, *old)
    trace, script = tmp_path / "run.gpugap", ["init", "solve:500", "sleep:100"]
    run(*on_old_glibc(prefix / "bin/gpugap"), "record", "-o", trace, tmp_path / "puppet", *script)
    assert query(trace, "SELECT count(*) FROM kernels") == [(500,)]
    assert query(trace, "SELECT count(*) > 0 FROM samples") == [(1,)]
    assert "puppet.c:" in run(prefix / "bin/gpugap", "report", trace).stdout


def test_libraries_that_a_cluster_puts_on_the_path_are_not_taken(prefix, tmp_path):
    for library in (prefix / "libexec/gpugap/lib").iterdir():
        (tmp_path / library.name).write_text("not a library")
    assert_works(prefix / "bin/gpugap", env={"LD_LIBRARY_PATH": tmp_path})


def test_the_licence_of_each_library_is_inside(prefix):
    folder = prefix / "share/doc/gpugap/licences"
    owners = {notice.parent.name.rsplit("-", 1)[0] for notice in folder.glob("*/NOTICE")}
    assert owners >= {"elfutils", "libsqlite", "protobuf-c", "zstd", "bzip2", "libzlib", "liblzma"}
    assert any(folder.glob("elfutils-*/COPYING-LGPLV3"))


@pytest.mark.parametrize("job", ["record", "check"])
def test_the_github_example_installs_it(wheel, tmp_path, job):
    steps = YAML().load(ROOT / "docs/ci/github.yml")["jobs"][job]["steps"]
    (script,) = (step["run"] for step in steps if step.get("name") == "Install gpugap")
    runner = {"RUNNER_TEMP": tmp_path, "GITHUB_PATH": tmp_path / "path"}
    run("bash", "-ec", script, env={**SYSTEM, **runner, "GPUGAP_WHEEL_URL": wheel.as_uri()})
    added = Path((tmp_path / "path").read_text().strip())
    assert [program.name for program in added.iterdir()] == ["gpugap"]  # no other `python`
    assert_works(added / "gpugap")


def test_the_gitlab_example_installs_it(wheel, tmp_path):
    script = "\n".join(YAML().load(ROOT / "docs/ci/gitlab.yml")["default"]["before_script"])
    settings = {**SYSTEM, "GPUGAP_WHEEL_URL": wheel.as_uri()}
    assert_works("bash", "-ec", script + '\ngpugap "$0"', env=settings, cwd=tmp_path)


def test_pipx_installs_it(wheel, tmp_path):
    homes = {"PIPX_HOME": tmp_path / "pipx", "PIPX_BIN_DIR": tmp_path / "bin"}
    run("pipx", "install", wheel, env={**SYSTEM, **homes})
    assert_works(tmp_path / "bin/gpugap")


def test_pip_builds_it_from_a_git_url(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path)
    options = ["--config-settings=setup-args=-Dcuda=disabled", f"git+{ROOT.as_uri()}"]
    run(tmp_path / "bin/pip", "install", *options, timeout=900)
    assert_works(tmp_path / "bin/gpugap")
    assert_imports(tmp_path / "bin/python")
