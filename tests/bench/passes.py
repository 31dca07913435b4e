"""Runs a Python program once to warm up, and then, on a word from parts.py, again and again."""

import contextlib
import gc
import runpy
import sys
import time

script, seconds = sys.argv[1], float(sys.argv[2])


def one_pass() -> None:
    with contextlib.redirect_stdout(sys.stderr):
        runpy.run_path(script, run_name="__main__")
    gc.collect()


def say_and_wait() -> None:
    print(flush=True)
    sys.stdin.readline()


one_pass()
say_and_wait()
end = time.monotonic() + seconds
while time.monotonic() < end:
    one_pass()
    one_pass()
say_and_wait()
