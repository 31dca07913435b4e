"""A job under `gpugap record --paused`, which runs until its input is closed."""

import json
import os
import subprocess
import sys

from harness import GPU_BUILDS, GPUGAP, PROGRAMS, gpu_program, gpugap

LONG = "10000min"  # no test waits for that, on any clock

# Several JAX jobs share the GPU, and only the first compiles.
JAX_SETTINGS = {
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "JAX_COMPILATION_CACHE_DIR": str(GPU_BUILDS / "jax-cache"),
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
}


class PausedJob:
    def __init__(self, *command, options=(), env=None, program=GPUGAP, **settings):
        self.process = subprocess.Popen(
            [str(word) for word in (program, "record", "--paused", *options, "--", *command)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=settings.pop("stderr", subprocess.PIPE),
            text=True,
            env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
            **settings,
        )
        self.pid = self.process.pid

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        if self.process.returncode is None:
            status = self.process.poll()
            self.process.terminate()
            _, errors = self.process.communicate(timeout=60)
            if failure[0]:
                print(f"the job's status was {status}, and it said: {errors}")

    def line(self):
        return self.process.stdout.readline().strip()

    def tell(self, text):
        print(text, file=self.process.stdin, flush=True)

    def ask(self, text):
        self.tell(text)
        return self.line()

    def capture(self, trace, *options, duration="300ms"):
        """Returns the report."""
        limits = ["--duration", duration, "--format", "json"]
        return json.loads(gpugap("capture", self.pid, "-o", trace, *limits, *options).stdout)

    def finish(self, status=0):
        """Returns the rest of its output, and its errors."""
        output, errors = self.process.communicate(timeout=120)
        assert self.process.returncode == status, errors
        return output, errors


def start_capture(job, trace, duration=LONG):
    command = [GPUGAP, "capture", str(job.pid), "-o", trace, "--duration", duration]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def long_job(mode):
    """The command of a job on a GPU, from tests/gpu/programs."""
    if mode.startswith(("torch", "jax")):
        return [sys.executable, PROGRAMS / "long_job.py", mode]
    return [gpu_program("long_job"), mode]
