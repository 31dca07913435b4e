"""Runs the trials of gpugap's advice, and writes what they find as JSON.

All files start at once, and a lock lets one trial be timed at a time.
"""

import argparse
import ast
import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

HERE = Path(__file__).resolve().parent
PACKAGES = ["torch", "transformers", "accelerate", "lightning", "torchmetrics", "torch-geometric"]
PACKAGES += ["jax", "cupy-cuda13x", "numba", "numba-cuda", "numpy"]
ENVIRONMENT = {
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "HF_HUB_OFFLINE": "1",
}


def find_trials():
    """Each trial's file and process, by its name. Nothing is imported, which would be slow."""
    source = (HERE / "cuda.cu").read_text()
    found = dict.fromkeys(re.findall(r"^TRIAL\((\w+)\)", source, re.M), ("cuda_trials.py", ""))
    for path in sorted(HERE.glob("*.py")):
        for node in ast.parse(path.read_text()).body:
            for mark in getattr(node, "decorator_list", []):
                if getattr(getattr(mark, "func", mark), "id", "") == "trial":
                    options = {word.arg: word.value for word in getattr(mark, "keywords", [])}
                    process = options["process"].value if "process" in options else ""
                    found[node.name] = (path.name, process)
    return found


def output_of(*command):
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=20).stdout.strip()
    except (OSError, subprocess.TimeoutExpired):
        return ""


def versions():
    found = {"nvcc": "".join(re.findall(r", V([\d.]+)", output_of("nvcc", "--version")))}
    for package in PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


class Results:
    def __init__(self, path, names):
        self.path, self.lock, self.start = path, threading.Lock(), time.monotonic()
        empty = {"before_ms": None, "after_ms": None, "same_result": None, "error": "not run"}
        self.trials = {name: dict(empty) for name in names}
        self.about = {"gpu": "", "versions": {}}

    def seconds(self):
        return round(time.monotonic() - self.start, 1)

    def add(self, name, **fields):
        with self.lock:
            self.trials[name].update(fields, ended_s=self.seconds())
        self.write()

    def write(self):
        with self.lock:
            draft = Path(f"{self.path}.new")
            draft.write_text(json.dumps({**self.about, "trials": self.trials}, indent=1) + "\n")
            draft.replace(self.path)


def run_process(file, names, results, folder, limit):
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, HERE / file, *names],
            env={**os.environ, **ENVIRONMENT, "ADVICE_LOCK": f"{folder}/lock", "TMPDIR": folder},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            errors="replace",
            start_new_session=True,
        )

        def stop():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        timer = threading.Timer(limit, stop)
        timer.start()
        left = set(names)
        while left and (line := process.stdout.readline()):
            if line.startswith('{"name"'):
                fields = json.loads(line)
                left.discard(fields["name"])
                results.add(**fields)
        timer.cancel()
        stop()
        status = process.wait()
        log.seek(0)
        tail = log.read()[-1500:].decode(errors="replace")
    for name in left:
        results.add(name, error=f"{file} ended with {status} after {results.seconds()} s\n{tail}")


def describe(fields):
    if fields["error"]:
        return "ERROR " + fields["error"].strip().splitlines()[-1][:200]
    remark = "" if fields["same_result"] else " DIFFERENT RESULT"
    return f"{fields['before_ms']:.1f} -> {fields['after_ms']:.1f} ms{remark}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", help="trials, or files; all if none is named")
    parser.add_argument("--limit", type=float, default=95, help="seconds for each process")
    options = parser.parse_args()
    found = find_trials()
    if unknown := set(options.names) - set(found) - {file for file, _ in found.values()}:
        parser.error(f"no such trial: {', '.join(sorted(unknown))}")
    groups = {}
    for name, (file, process) in found.items():
        if not options.names or name in options.names or file in options.names:
            groups.setdefault((file, process), []).append(name)

    results = Results(options.out, [name for names in groups.values() for name in names])
    scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with scratch as folder, ThreadPoolExecutor(len(groups)) as pool:
        runs = [
            pool.submit(run_process, file, names, results, folder, options.limit)
            for (file, _), names in groups.items()
        ]
        gpu = output_of("nvidia-smi", "--id=0", "--query-gpu=name", "--format=csv,noheader")
        results.about = {"gpu": gpu, "versions": versions()}
        results.write()
        for run in runs:
            run.result()
    for name, fields in results.trials.items():
        print(name, describe(fields))
    print(f"{len(results.trials)} trials in {results.seconds()} s")


if __name__ == "__main__":
    main()
