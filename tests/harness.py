"""What the tests and benchmarks share: where gpugap is, and how to run it."""

import glob
import json
import lzma
import os
import re
import shutil
import sqlite3
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GPUGAP_BUILD", ROOT / "build")).resolve()
PREFIX = Path(os.environ["GPUGAP_PREFIX"]).resolve() if "GPUGAP_PREFIX" in os.environ else None
GPUGAP = PREFIX / "bin/gpugap" if PREFIX else BUILD / "src/cli/gpugap"
WORKLOADS = PREFIX / "libexec/gpugap/workloads" if PREFIX else BUILD / "workloads"
RECORDINGS = ROOT / "workloads/recordings"
FIXTURES = ROOT / "tests/fixtures"
PUBLIC_TRACES = Path(os.environ.get("GPUGAP_PUBLIC_TRACES", ROOT.parent / "shared/traces"))
CASES = PUBLIC_TRACES.parent / "cases"
PROGRAMS = ROOT / "tests/gpu/programs"
GPU_BUILDS = Path(os.environ.get("GPUGAP_PROGRAMS", BUILD / "gpu-programs")).resolve()
NSYS_OPTIONS = ["profile", "-t", "cuda,nvtx", "-s", "none", "--cpuctxsw=none", "-f", "true", "-o"]


def run(*command, status=0, env=None, **options):
    done = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        timeout=options.pop("timeout", 300),
        check=False,
        **options,
    )
    assert status is None or done.returncode == status, done
    return done


def gpugap(*arguments, **options):
    return run(GPUGAP, *arguments, **options)


def report(*arguments, **options):
    return json.loads(gpugap("report", "--format", "json", *arguments, **options).stdout)


def prose(*arguments):
    """The text report, without its line breaks."""
    return " ".join(gpugap("report", *arguments).stdout.split())


def failures(*arguments):
    done = gpugap("check", *arguments, "--format", "json", status=1)
    return [check for check in json.loads(done.stdout)["checks"] if not check["passed"]]


def unpack(packed, path):
    path.write_bytes(lzma.decompress(packed.read_bytes()))
    return path


def query(path, sql):
    database = sqlite3.connect(f"{Path(path).resolve().as_uri()}?immutable=1", uri=True)
    try:
        return database.execute(sql).fetchall()
    finally:
        database.close()


def codes(result):
    return {warning["code"] for warning in result["warnings"]}


def fixes(result):
    return [finding["fix"] for finding in result["findings"]]


def fixes_of_gaps(result):
    """For programs whose kernels are timers of one block."""
    return [fix for fix in fixes(result) if fix != "fill-gpu"]


def finding(result, fix):
    """Its one finding, leaving aside one for the same fix outside the steps."""
    alike = [f for f in result["findings"] if f["fix"] == fix and f["device"] == 0]
    (found,) = (f for f in alike if len(alike) == 1 or not f["without_steps"])
    return found


def top_cause(result):
    causes = result["devices"][0]["causes"]
    return max(causes, key=causes.get)


def figure(done, name):
    return float(re.search(rf"{name} ([\d.]+)", done.stdout + done.stderr)[1])


def line_of(path, text):
    lines = Path(path).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def find_nsys():
    bundled = glob.glob("/opt/nvidia/nsight-compute/*/host/target-linux-*/nsys")
    return os.environ.get("NSYS") or shutil.which("nsys") or max(bundled, default=None)


def compile_for_gpu(source, program, *flags):
    """Builds with plain nvcc, unless that was done before."""
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        libraries = Path(shutil.which("nvcc")).resolve().parent.parent / "lib64"
        paths = [f"-L{libraries}/stubs", "-Xlinker", f"-rpath={libraries}"]
        run("nvcc", "-O2", "-g", source, "-o", program, "-ldl", *paths, *flags)
    return program


def gpu_program(name):
    """A program from tests/gpu/programs."""
    source = next(PROGRAMS.glob(f"{name}.c*"))
    driver = ["-cudart", "none", "-lcuda"] if source.suffix == ".cpp" else []
    return compile_for_gpu(source, GPU_BUILDS / name, *driver)


def lines_named(check):
    """The user's line at each site of one of the gate's checks."""
    return [(site["own"] or site)["line"] for site in check["sites"]]
