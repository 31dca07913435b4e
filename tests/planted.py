"""Programs with a known reason for starving the GPU, and what a report must say of each."""

from dataclasses import dataclass
from pathlib import Path

from harness import GPU_BUILDS, ROOT, line_of, run

STATES = ROOT / "tests/gpu/planted/states.py"


@dataclass
class Planted:
    fixes: str  # the first finding is one of these
    states: str  # the largest host site has one of these
    function: str
    text: str = ""  # on its first line; by default "planted: " and the function
    lines: int = 1

    def check(self, result, source, with_line=True):
        """The double runs on any machine, and a busy one adds findings and makes looks late."""
        rivals, most_unseen = (3, 0.5) if "Fake" in result["devices"][0]["name"] else (1, 0.1)
        found = [f for f in result["findings"][:rivals] if f["fix"] in self.fixes.split()]
        assert found, result["findings"]
        (device,) = result["devices"]
        assert sum(device["host_states"].values()) == device["causes"]["host"]
        if self.states == "cpu":  # which is mostly inside the sync, and so no host time
            assert device["cpu_wait_ns"] > device["idle_ns"] / 2
            site = found[0]["sites"][0]
        else:
            assert device["host_states"]["unseen"] < device["causes"]["host"] * most_unseen
            sites = result["host_sites"][:rivals]
            site = next((s for s in sites if s["state"] in self.states.split()), sites[0])
        assert site["state"] in self.states.split(), site
        if with_line:
            line = line_of(source, self.text or f"planted: {self.function}")
            own = site["own"]
            assert Path(own["file"]).name == source.name and 0 <= own["line"] - line < self.lines
            assert own["function"].split("::")[-1] == self.function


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


def sync_saving(result):
    savings = [f["saving_ns"] for f in result["findings"] if f["fix"] == "remove-sync"]
    return sum(savings) / result["devices"][0]["window_ns"]
