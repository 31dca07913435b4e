"""The corpus of ordinary programs in tests/gpu/corpus: what is true of each, and how to run it."""

import hashlib
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

import tomllib

from harness import GPU_BUILDS, ROOT, compile_for_gpu, line_of

FOLDER = ROOT / "tests/gpu/corpus"
GATE_VARIANTS = ("again", "half", "twice", "added")
# Many processes share the GPU and the CPUs, so none may take all of either.
ENVIRONMENT = {
    "PYTHONPATH": str(FOLDER),
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
}


@dataclass
class Program:
    name: str
    steps: int
    loop: str = ""
    library_loop: str = ""
    held_out: bool = False
    fixes: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    edits: list[list[str]] = field(default_factory=list)
    fix_adds: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    tolerance: float = 0.0
    lengths: list[str] = field(default_factory=list)
    read_back: str = ""

    @property
    def source(self):
        return next(FOLDER.glob(f"{self.name}.*"))

    @property
    def healthy(self):
        return not self.edits

    @property
    def line_numbers(self):
        return [line_of(self.source, text) for text in self.lines]

    def is_its_loop(self, place):
        if self.library_loop:
            return f"{place['file']}:{place['function']}".endswith(self.library_loop)
        line = line_of(self.source, self.loop)
        return (Path(place["file"]).name, place["line"]) == (self.source.name, line)

    @property
    def added_call(self):
        return self.read_back or "void *added; cudaMalloc(&added, 256);"

    def edits_for(self, variant):
        """`variant` is "plain", "fixed", or one of GATE_VARIANTS."""
        if variant == "added":
            line = self.source.read_text().splitlines()[line_of(self.source, "watch.step()") - 1]
            return [[line, f"{line[: line.index('watch')]}{self.added_call}\n{line}"]]
        if factor := {"half": 0.5, "twice": 2}.get(variant):
            scale = lambda number: str(int(int(number[0]) * factor))  # noqa: E731
            return [[text, re.sub(r"\d+", scale, text, count=1)] for text in self.lengths]
        return self.edits if variant == "fixed" else []

    def text(self, variant="plain"):
        text = self.source.read_text()
        for old, new in self.edits_for(variant):
            assert text.count(old) == 1, f"{self.name}: '{old}' must occur once"
            text = text.replace(old, new)
        return text

    def digest(self):
        """Changes with the program or its fix, and so with what was measured of them."""
        return hashlib.sha256((self.text() + self.text("fixed")).encode()).hexdigest()[:12]

    def command(self, variant="plain"):
        folder = GPU_BUILDS / "corpus" / self.digest() / variant
        source = self.source if variant == "plain" else folder / self.source.name
        if not source.exists():
            folder.mkdir(parents=True, exist_ok=True)
            source.write_text(self.text(variant))
        if source.suffix == ".py":
            return [sys.executable, source]
        flags = ["-arch=all-major", f"-I{FOLDER}", *(f"-l{name}" for name in self.libraries)]
        return [compile_for_gpu(source, folder / self.name, *flags)]

    def same_result(self, output, other):
        """Whether two runs' last lines agree: exactly, unless the program itself varies."""
        words, others = (text.splitlines()[-1].split() for text in (output, other))
        if words == others or not self.tolerance:
            return words == others
        ours, theirs = float(words[-1]), float(others[-1])
        return words[:-1] == others[:-1] and abs(ours - theirs) <= self.tolerance * abs(ours)


PROGRAMS = {
    name: Program(name, **facts)
    for name, facts in tomllib.loads((FOLDER / "corpus.toml").read_text()).items()
}
