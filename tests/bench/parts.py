"""What the sampler, or the stacks at launches, add to each corpus program's recorded steps.

Two runs of one program differ by more than either costs. So each loop is cut into blocks of
steps, switch.c stops that part in half of them, and the next pass swaps the halves.
"""

import argparse
import contextlib
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from corpus import ENVIRONMENT, PROGRAMS, Program
from harness import FIXTURES, GPUGAP, gpu_program, gpugap, run

HERE = Path(__file__).resolve().parent
BLOCK_MS = 20


def command(program: Program, folder: Path, first_pass: int) -> list[str]:
    """The start of a command that records with the switch in place."""
    measured = json.loads((FIXTURES / "corpus/measured.json").read_text())["programs"]
    step_ms = statistics.median(measured[program.name]["step_ms"]["untraced"])
    settings = ENVIRONMENT | {
        "LD_PRELOAD": folder / "switch.so",
        "SWITCH_LOG": folder / f"{program.name}.blocks",
        "SWITCH_PASS": first_pass,
        "CORPUS_BLOCK": max(1, min(round(BLOCK_MS / step_ms), program.steps // 24)),
    }
    recorder = [str(GPUGAP), "record", "--force", "-o", str(folder / program.name), "--"]
    return [*recorder, "env", *(f"{name}={value}" for name, value in settings.items())]


def hear(process: subprocess.Popen[str]) -> None:
    assert process.stdout
    process.stdout.readline()


def run_scripts(programs: list[Program], seconds: float, folder: Path) -> None:
    """They warm up together, in pass -1, and then have the GPU one at a time."""
    with contextlib.ExitStack() as stack:
        processes = []
        for program in programs:
            words = [*command(program, folder, -1), sys.executable, str(HERE / "passes.py")]
            process = subprocess.Popen(
                [*words, str(program.source), str(seconds)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stack.enter_context(open(folder / f"{program.name}.log", "w")),
                text=True,
            )
            processes.append(stack.enter_context(process))
        for process in processes:
            hear(process)
        for process in processes:
            with contextlib.suppress(BrokenPipeError):  # it then has no figure
                assert process.stdin
                os.write(process.stdin.fileno(), b"\n")
            hear(process)
        for process in processes:
            assert process.stdin
            process.stdin.close()


def run_binary(program: Program, seconds: float, folder: Path) -> None:
    binary, passes, end = program.command(), 0, time.monotonic() + seconds
    while passes % 2 or time.monotonic() < end:
        run(*command(program, folder, passes), *binary)
        passes += 1


def subscriber_offset() -> str:
    collector = gpugap("record", "--paused", "--", "printenv", "CUDA_INJECTION64_PATH").stdout
    (offset,) = re.findall(r"(\w+) b subscriber\n", run("nm", collector.strip()).stdout)
    return str(offset)


def cost(log: Path) -> str:
    """Two neighbouring blocks in two passes are one trial, in which any drift cancels."""
    groups: dict[tuple[int, int], list[tuple[bool, float]]] = defaultdict(list)
    for line in log.read_text().splitlines() if log.exists() else []:
        turn, block, sampled, took = line.split()
        groups[int(turn) // 2, int(block) // 2].append((sampled == "1", float(took)))
    trials = [
        (sum(ms for on, ms in group if on), sum(ms for on, ms in group if not on))
        for group in groups.values()
        if len(group) == 4
    ]
    if len(trials) < 2:
        return "it failed | | "
    added = [100 * (on / off - 1) for on, off in trials]
    whole = 100 * (sum(on for on, _ in trials) / sum(off for _, off in trials) - 1)
    error = statistics.stdev(added) / math.sqrt(len(added))
    return f"{len(trials)} | {statistics.median(added):.1f}% | {whole:.1f}% ± {error:.1f}"


def resident_mb(rate: int, folder: Path) -> float:
    options = ["--force", "-o", folder / "memory", f"--sample-rate={rate}"]
    done = gpugap("record", *options, gpu_program("launches"), "empty", 100_000)
    return int(done.stdout.split()[-1]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["sampler", "launch-stacks"])
    parser.add_argument("--seconds", type=float, default=6, help="for each program; by default 6")
    parser.add_argument("--only", nargs="+", choices=PROGRAMS, default=PROGRAMS, metavar="NAME")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for times, logs and traces")
    options = parser.parse_args()
    if options.part == "launch-stacks":
        os.environ["SWITCH_SUBSCRIBER"] = subscriber_offset()
    programs = [PROGRAMS[name] for name in options.only]
    scripts = [program for program in programs if program.source.suffix == ".py"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=not options.keep)
        flags = ["-O2", "-D_GNU_SOURCE", "-shared", "-fPIC"]
        run("cc", *flags, HERE / "switch.c", "-o", folder / "switch.so")
        run_scripts(scripts, options.seconds, folder)
        print("| Program | Trials | Median added | In all |\n|---|--:|--:|--:|")
        for program in programs:
            if program not in scripts:
                run_binary(program, options.seconds, folder)
            print(f"| {program.name} | {cost(folder / f'{program.name}.blocks')} |", flush=True)
        if options.part == "sampler":  # the first of these runs compiles the program
            _, without, sampled = (resident_mb(rate, folder) for rate in (0, 0, 1000))
            print(f"\nMemory added: {sampled - without:.1f} MB")


main()
