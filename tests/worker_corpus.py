"""The programs of tests/gpu/workers, their clients, and what a report on each must say."""

import contextlib
import json
import os
import random
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import GPU_BUILDS, GPUGAP, ROOT, compile_for_gpu, fixes, line_of, prose, report

FOLDER = ROOT / "tests/gpu/workers"
# The program, its case, its clients, and the mark of the line to edit.
CASES = {
    "loader-fork": ("loader.py", "fork", None, "augment"),
    "loader-spawn": ("loader.py", "spawn", None, "augment"),
    "loader-files": ("loader.py", "files", None, "read"),
    "loader-restart": ("loader.py", "restart", None, "next batch"),
    "producer-thread": ("producer.cu", "thread", None, "make"),
    "producer-process": ("producer.cu", "process", None, "make"),
    "asyncio-light": ("server.py", "asyncio", "light", "prepare"),
    "asyncio-full": ("server.py", "asyncio", "full", "prepare"),
    "threads-light": ("server.py", "threads", "light", "prepare"),
    "threads-full": ("server.py", "threads", "full", "prepare"),
    "front-light": ("server.py", "front", "light", "prepare"),
    "socket": ("producers.py", "listen", "push", "receive"),
}


def ask(port, pause, reconnects):
    """Until the server is gone."""
    with contextlib.suppress(OSError):
        while True:
            with socket.create_connection(("127.0.0.1", port)) as link:
                while True:
                    link.sendall(b"\n")
                    if not link.recv(1):
                        return
                    if reconnects:
                        break
                    time.sleep(pause())
            time.sleep(pause())


def push(link):
    """One byte at uneven moments, with no answer awaited."""
    chance = random.Random(1)
    with link, contextlib.suppress(OSError):
        while True:
            time.sleep(chance.uniform(0.005, 0.035))
            link.sendall(b".")


def start_clients(load, port, reconnects):
    chance = random.Random(1)
    if load == "push":
        jobs = [(push, socket.create_connection(("127.0.0.1", port)))]
    elif load == "light":
        jobs = [(ask, port, lambda: chance.expovariate(50), reconnects)]
    else:
        jobs = [(ask, port, lambda: 0, False)] * 12
    for target, *arguments in jobs:
        threading.Thread(target=target, args=arguments, daemon=True).start()


def run_with_clients(command, load=None, env=None, cwd=None):
    """Returns the figures that the program prints."""
    words = [str(word) for word in command]
    settings = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=settings, cwd=cwd) as child:
        output = child.stdout.readline()
        if load:
            start_clients(load, int(output.split()[1]), "threads" in words)
        output += child.stdout.read()
    assert child.returncode == 0, (command, output)
    return {name: float(value) for name, value in re.findall(r"(\w+_ms) ([\d.]+)", output)}


def measure(folder, names=tuple(CASES)):
    """Records each case, and times it and its mended form untraced."""
    native = compile_for_gpu(FOLDER / "producer.cu", GPU_BUILDS / "producer")

    def run_one(name, traced):
        program, case, load, _ = CASES[name]
        start = [GPUGAP, "record", "-o", folder / f"{name}.gpugap", "--"] if traced else []
        start += [native] if program.endswith(".cu") else [sys.executable, FOLDER / program]
        which = "slow" if traced or load == "push" else "both"
        return run_with_clients([*start, case, which], load, {"WORKERS_TURNS": turns}, folder)

    turns = folder / "turns"
    with ThreadPoolExecutor(2 * len(names)) as pool, turns.open("w") as held:
        # No program has its turn while the others still import.
        os.lockf(held.fileno(), os.F_LOCK, 0)
        runs = {name: [pool.submit(run_one, name, t) for t in (False, True)] for name in names}
        wait_for_queue(turns, 2 * len(names), [run for pair in runs.values() for run in pair])
        os.lockf(held.fileno(), os.F_ULOCK, 0)
    measured = {name: pair[0].result() for name, pair in runs.items()}
    (folder / "measured.json").write_text(json.dumps(measured, indent=1) + "\n")
    for _, traced in runs.values():
        traced.result()


def wait_for_queue(path, count, runs):
    """Gives up after 40 s, which only makes the first timings noisier."""
    for _ in range(200):
        waiting = re.findall(rf"->.*:{path.stat().st_ino} ", Path("/proc/locks").read_text())
        if len(waiting) + sum(run.done() for run in runs) >= count:
            return
        time.sleep(0.2)


def lines_shown(finding):
    """The user's lines at its first place, and behind that."""
    site = finding["sites"][0]
    return [(place["own"] or place)["line"] for place in (site, *site["behind"][:1])]


def judge(trace, name, measured):
    """Returns how far the first finding's saving is off, in parts of the untraced step.

    The first figure sets the saving's share of its step against the gain's share of its own, since
    a host's speed drifts between runs. The second sets one time against the other.
    """
    program, _, load, mark = CASES[name]
    result = report(trace)
    (device,) = result["devices"]
    first = next(finding for finding in result["findings"] if finding["recurring"])
    line = line_of(FOLDER / program, f"planted: {mark}")
    assert line in lines_shown(first)
    assert f"{program}:{line} " in " ".join(prose(trace).split()[:330]) + " "
    if load == "light":
        assert "feed-faster" not in fixes(result)
    elif load == "full":
        # Taking a connection may really block once, although the socket is set not to.
        assert not any(f["recurring"] for f in result["findings"] if f["fix"] == "feed-faster")
    else:
        assert first["fix"] == "feed-faster" and not device["requests"]
    if load == "light":
        assert device["host_states"]["request"] > device["window_ns"] / 3
        assert not device["requests"]["is_guess"]
        assert 4e6 < device["requests"]["hold_ns"] < 7e6
    if name == "loader-restart":
        assert "persistent_workers=True" in first["advice"]
    if name == "loader-files":
        assert "waits for files" in first["evidence"]
    times = measured[name]
    if "mended_ms" not in times:
        return 0, 0
    steps, gained = device["iterations"], times["slow_ms"] - times["mended_ms"]
    share = first["untraced_saving_ns"] / (steps["span_ns"] - steps["tracing_ns"])
    predicted = first["untraced_saving_ns"] / steps["count"] / 1e6
    return share - gained / times["slow_ms"], (predicted - gained) / times["slow_ms"]
