"""Programs with a known reason for starving the GPU, and what a report must say of each."""

from dataclasses import dataclass
from pathlib import Path

from harness import GPU_BUILDS, ROOT, line_of, query, run

STATES = ROOT / "tests/gpu/planted/states.py"


@dataclass
class Planted:
    fixes: str  # the first finding is one of these
    states: str  # the largest host site has one of these
    function: str
    text: str = ""  # on its first line; by default "planted: " and the function
    lines: int = 1

    def check(self, result, source, with_line=True):
        """On a GPU, with nothing else running."""
        # The planted programs' kernels are timers of one block.
        found = next(finding for finding in result["findings"] if finding["fix"] != "fill-gpu")
        assert found["fix"] in self.fixes.split(), result["findings"]
        (device,) = result["devices"]
        assert sum(device["host_states"].values()) == device["causes"]["host"]
        if self.states == "cpu":  # which is mostly inside the sync, and so no host time
            assert device["cpu_wait_ns"] > device["idle_ns"] / 2
            site = found["sites"][0]
        else:
            assert device["host_states"]["unseen"] < device["causes"]["host"] / 10
            site = result["host_sites"][0]
        assert site["state"] in self.states.split(), site
        if with_line:
            own = site["own"]
            assert self.is_at(source, own["file"], own["line"], own["function"]), own

    def check_samples(self, trace, source, with_line=True):
        """On any machine, whose load decides the shares but not what a sample shows."""
        seen = query(
            trace,
            "SELECT DISTINCT state, s.file, s.line, s.function"
            " FROM samples LEFT JOIN sample_stacks s USING (stack)",
        )
        places = [place for state, *place in seen if state in self.states.split()]
        assert any(not with_line or self.is_at(source, *place) for place in places), seen

    def is_at(self, source, file, line, function):
        first = line_of(source, self.text or f"planted: {self.function}")
        is_there = Path(file or "").name == source.name and 0 <= line - first < self.lines
        return is_there and function.split("::")[-1] == self.function


# Whether a write runs or blocks is up to the file system.
PYTHON = {
    "running": Planted("overlap-host-work", "running", "tokenize"),
    "bystander": Planted("overlap-host-work", "running", "tokenize"),
    "hot_and_cool": Planted("overlap-host-work remove-sync", "running", "tokenize"),
    "page_faults": Planted("overlap-host-work", "running", "page_faults"),
    "collecting": Planted("tame-gc", "gc", "collecting"),
    "gil": Planted("free-gil", "gil", "gil"),
    "producer": Planted("feed-faster", "lock", "producer"),
    "pipe": Planted("feed-faster", "io", "pipe"),
    "checkpoints": Planted("write-behind", "io running", "save"),
    "sleeping": Planted("overlap-host-work", "sleep", "sleeping"),
    "one_core": Planted("add-cpu", "cpu", "one_core"),
}


def refusing(call, action="errno", folder=GPU_BUILDS):
    """The start of a command that runs under a seccomp filter against a system call."""
    program = folder / "refuse"
    if not program.exists():
        folder.mkdir(parents=True, exist_ok=True)
        run("cc", "-D_GNU_SOURCE", ROOT / "tests/collector/refuse.c", "-o", program)
    return [program, action, call]


def like_docker(folder=GPU_BUILDS):
    """Docker's default filter refuses both, so there the CPU timer samples."""
    return [*refusing("perf_event_open", folder=folder), *refusing("io_uring_setup", folder=folder)]


def sync_saving(result):
    savings = [f["saving_ns"] for f in result["findings"] if f["fix"] == "remove-sync"]
    return sum(savings) / result["devices"][0]["window_ns"]
