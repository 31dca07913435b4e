"""A job under `gpugap record --paused`, which runs until its input is closed."""

import json
import os
import subprocess

from harness import GPUGAP, gpugap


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
            self.process.terminate()
            self.process.communicate(timeout=60)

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
