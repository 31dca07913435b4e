"""The tracers whose costs are compared, and the comparison."""

import statistics
from pathlib import Path

from harness import GPUGAP, NSYS_OPTIONS, ROOT, find_nsys, run

# What gpugap's cost is set against, and the most that it should be of each.
YARDSTICKS = {"floor": 1.3, "nsys": 0.6, "nsys-sampling": 0.35}
# Symbols are resolved after the program has ended, which would only make the benchmark longer.
SAMPLING = ["-t", "cuda,nvtx,osrt", "--python-sampling=true", "--resolve-symbols=false"]
HEAD = " | ".join(f"Of {name} (at most {most})" for name, most in YARDSTICKS.items())


def build_floor(folder: Path) -> Path:
    library, collector = folder / "floor.so", ROOT / "collectors/cupti"
    if not library.exists():
        sources = [ROOT / "tests/bench/floor.c", *collector.glob("library*.c")]
        flags = ["-O2", "-D_GNU_SOURCE", f"-I{ROOT}", "-shared", "-fPIC"]
        run("cc", *flags, *sources, "-o", library, "-ldl")
    return library


def prefix(tracer: str, trace: Path, scratch: Path) -> list[object]:
    """What goes before a command to run it under that tracer; nothing for any other name."""
    if tracer == "floor":
        return ["env", f"CUDA_INJECTION64_PATH={build_floor(scratch)}"]
    record = [GPUGAP, "record", "--force", "-o", trace]
    paused: list[object] = [GPUGAP, "record", "--paused", "--"]
    prefixes: dict[str, list[object]] = {
        "gpugap": [*record, "--"],
        "measured": [GPUGAP, "run", "--measure", "-o", trace, "--report", f"{trace}.txt", "--"],
        "no-sites": [*record, "--no-call-sites", "--"],
        "dormant": paused,
        "captured": paused,
        "nsys": [find_nsys(), *NSYS_OPTIONS, trace],
        "nsys-sampling": [find_nsys(), "profile", *SAMPLING, "-f", "true", "-o", trace],
    }
    return prefixes.get(tracer, [])


def did_trace(tracer: str, stderr: str) -> bool:
    """The others fail or leave no trace."""
    return tracer != "floor" or "the floor is tracing" in stderr


def slowdowns(times: dict[str, list[float]]) -> dict[str, float]:
    untraced = statistics.median(times["untraced"])
    return {tracer: statistics.median(runs) / untraced - 1 for tracer, runs in times.items()}


def ratios(added: dict[str, float]) -> list[str]:
    """The cells under HEAD. A yardstick that added nothing gives no ratio."""
    return [
        f"{added['gpugap'] / added[name]:.2f}" if added[name] > 0 else "" for name in YARDSTICKS
    ]
