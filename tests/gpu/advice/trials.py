"""Times a program before and after a piece of advice, and prints a line of JSON for each.

A trial takes `fixed`, sets up, and returns a function that does some steps, waits for the GPU and
returns numbers. Both forms are run equally often, so they may keep state between runs.
"""

import contextlib
import fcntl
import json
import math
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from dataclasses import dataclass
from typing import Callable, Optional

SECONDS_TO_SET_UP, SECONDS_TO_TIME = 25, 15
TRIALS = {}
marks = {}
scratch = tempfile.TemporaryDirectory(prefix="advice-")


@dataclass
class Trial:
    make: Callable
    tolerance: float = 1e-4
    rounds: int = 3
    process: str = ""  # for a slow set-up: run.py gives those of one name a process of their own
    environment: Optional[Callable] = None  # from `fixed` to variables; each form is then a child


def trial(make=None, **options):
    if make is None:
        return lambda make: trial(make, **options)
    TRIALS[make.__name__] = Trial(make, **options)
    return make


def start_clock():
    """Leaves out of a run's time what came before."""
    marks["start"] = time.perf_counter()


def stop_clock():
    marks.setdefault("stop", time.perf_counter())


def host_work(milliseconds):
    end = time.perf_counter() + milliseconds / 1000
    while time.perf_counter() < end:
        pass


def new_folder():
    return tempfile.mkdtemp(dir=scratch.name)


def timed(run):
    marks.clear()
    start_clock()
    result = run()
    stop_clock()
    numbers = result if isinstance(result, list) else [result]
    return 1000 * (marks["stop"] - marks["start"]), [float(number) for number in numbers]


def make_form(name, fixed):
    """A function that runs the form once, and returns its milliseconds and its result."""
    if not TRIALS[name].environment:
        run = TRIALS[name].make(fixed)
        return lambda: timed(run)
    child = subprocess.Popen(
        [sys.executable, sys.argv[0], "--serve", name, str(int(fixed))],
        env={**os.environ, **TRIALS[name].environment(fixed)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def ask():
        print(file=child.stdin, flush=True)
        answer = json.loads(child.stdout.readline() or '"the child ended"')
        if isinstance(answer, str):
            raise RuntimeError(answer)
        return answer

    return ask


def serve(name, fixed, output):
    try:
        run = TRIALS[name].make(fixed)
        run()
        for _ in sys.stdin:
            print(json.dumps(timed(run)), file=output, flush=True)
    except Exception:
        print(json.dumps(traceback.format_exc()), file=output, flush=True)
        sys.stdin.read()


@contextlib.contextmanager
def lock(kind):
    with open(os.environ.get("ADVICE_LOCK", f"{scratch.name}/lock"), "a") as file:
        fcntl.flock(file, kind)
        try:
            yield
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # closing is not enough: forked workers have it too


def compare(name, forms):
    options = TRIALS[name]
    before, after = zip(*([form() for form in forms] for _ in range(options.rounds)))
    results = [[number for _, result in runs for number in result] for runs in (before, after)]
    same = len(results[0]) == len(results[1]) and all(
        math.isfinite(a) and math.isclose(a, b, rel_tol=options.tolerance, abs_tol=1e-6)
        for a, b in zip(*results)
    )
    return {
        "before_ms": round(statistics.median(ms for ms, _ in before), 3),
        "after_ms": round(statistics.median(ms for ms, _ in after), 3),
        "same_result": same,
        **({} if same else {"results": [str(numbers[:12]) for numbers in results]}),
    }


def give_up(*_):
    raise TimeoutError("the trial took too long")


def main():
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # libraries print too
    if sys.argv[1:2] == ["--serve"]:
        return serve(sys.argv[2], sys.argv[3] == "1", output)

    def report(name, **fields):
        empty = dict.fromkeys(["before_ms", "after_ms", "same_result", "error"])
        print(json.dumps({"name": name, **empty, **fields}), file=output, flush=True)

    @contextlib.contextmanager
    def guard(name, seconds):
        signal.alarm(seconds)
        try:
            yield
        except Exception:
            forms.pop(name, None)
            report(name, error=traceback.format_exc()[-2000:])
        finally:
            signal.alarm(0)

    signal.signal(signal.SIGALRM, give_up)
    names, forms = sys.argv[1:] or list(TRIALS), {}

    # Nothing is timed while others warm up, except the slow ones, which hardly use the GPU.
    is_slow = any(TRIALS[name].process for name in names)
    seconds = 0 if is_slow else SECONDS_TO_SET_UP
    with contextlib.nullcontext() if is_slow else lock(fcntl.LOCK_SH):
        for name in names:
            with guard(name, seconds):
                forms[name] = [make_form(name, fixed) for fixed in (False, True)]
        for name in list(forms):
            with guard(name, seconds):
                for form in forms[name]:
                    form()
    for name in list(forms):
        with lock(fcntl.LOCK_EX), guard(name, SECONDS_TO_TIME):
            report(name, **compare(name, forms[name]))
