"""Running programs on the CUPTI test double."""

import os
import sys
from pathlib import Path

import pytest

from harness import BUILD, ROOT, gpugap, query, run
from own_clock import wait_until
from paused import PausedJob

PUPPET, FAKE = BUILD / "tests/puppet", BUILD / "tests/libcupti.so.13"
COLLECTOR = BUILD / "collectors/cupti/libgpugap-cupti.so"
TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
PYTHONS = [sys.executable, *os.environ.get("GPUGAP_PYTHONS", "").split()]
SANITIZED = "GPUGAP_SANITIZED" in os.environ
# The puppet's "state": traced from its start, traced after a pause or delay, and dormant again.
ON, AWAKE, ASLEEP = "state: calls work hooks", "state: work hooks", "state: hooks"

needs_plain_build = pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")


def record(trace, script, *options, **settings):
    return gpugap("record", "-o", trace, *options, "--", PUPPET, *script.split(), **settings)


def puppet(script="init", serve="serve", **settings):
    """A paused job that takes steps, and does what it is told."""
    job = PausedJob(PUPPET, *script.split(), "ready", serve, **settings)
    assert job.line() == "ready"
    return job


def wait_for_records(trace):
    """The definitions alone take far less room."""
    spools = Path(f"{trace}.spool")
    wait_until(lambda: any(spool.stat().st_size > 40_000 for spool in spools.glob("*.spool")))


def kernels(trace):
    return query(trace, "SELECT count(*) FROM kernels")[0][0]


def build(source, program, *flags):
    """Compiles a file of tests/collector against the double."""
    sanitizers = ["-fsanitize=address,undefined"] if SANITIZED else []
    source = ROOT / "tests/collector" / source
    links = [FAKE, f"-Wl,-rpath,{FAKE.parent}", "-pthread", "-ldl"]
    run("cc", "-D_GNU_SOURCE", f"-I{ROOT}", *sanitizers, *flags, source, "-o", program, *links)
    return program
