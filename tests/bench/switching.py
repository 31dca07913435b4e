"""How often a switch of CUPTI's kinds crashes a job, with the collector's interlock and without.

Copies of the job share the GPU, each with switching.c inside it. A copy that crashes stays down.
If none crashes without the interlock, the run says nothing about it.
"""

import argparse
import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path

from harness import ROOT, run
from paused import long_job

SOURCES = [
    "tests/bench/switching.c",
    "collectors/cupti/interlock.c",
    "collectors/cupti/library.c",
    "collectors/cupti/library_search.c",
    "collectors/guest/doorbell.c",
]
WAYS = {"at any moment": {}, "through the interlock": {"SWITCHING_INTERLOCK": "1"}}


def fate(job: subprocess.Popen[str], log: Path) -> str:
    if job.poll() is not None:
        return f"crashed, with status {job.returncode}"
    return f"still runs, and last switched {time.time() - log.stat().st_mtime:.1f} s ago"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=150)
    parser.add_argument("--copies", type=int, default=7, help="for each of the two ways")
    parser.add_argument(
        "job",
        nargs="*",
        default=long_job("torch"),
        help="a command that says 'ready', and then works until its input ends",
    )
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        client = folder / "switching.so"
        flags = ["-O2", "-shared", "-fPIC", "-Wl,-Bsymbolic,-z,defs", "-D_GNU_SOURCE", "-I."]
        run("cc", *flags, *SOURCES, "-o", client, "-ldl", "-pthread", cwd=ROOT)

        def start(way: str, copy: int) -> tuple[subprocess.Popen[str], Path]:
            log = folder / f"{way} {copy}"
            settings = {"CUDA_INJECTION64_PATH": str(client), "SWITCHING_LOG": str(log)}
            job = subprocess.Popen(
                options.job,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=os.environ | settings | WAYS[way],
            )
            stack.enter_context(job)
            stack.callback(job.kill)  # an exit beside a switch is another matter
            return job, log

        jobs = {way: [start(way, copy) for copy in range(options.copies)] for way in WAYS}
        for copies in jobs.values():
            for job, log in copies:
                assert job.stdout and job.stdout.readline() == "ready\n"
                log.touch()
        time.sleep(options.seconds)
        for way, copies in jobs.items():
            switches = sum(log.stat().st_size for _, log in copies)
            print(f"{way}: {switches} times on and off")
            for job, log in copies:
                print(f"  {log.stat().st_size:5}  {fate(job, log)}")


main()
