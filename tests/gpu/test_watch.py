"""PyTorch jobs under `gpugap watch`, which share the GPU. GPUGAP_WATCH_SECONDS makes one longer."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import GPUGAP, PROGRAMS, line_of, query, report

JOB = PROGRAMS / "spiky_job.py"
SECONDS = int(os.environ.get("GPUGAP_WATCH_SECONDS", "60"))


def start(folder, name, seconds, trouble, watched=True):
    (folder / name / "scratch").mkdir(parents=True)
    watch = [GPUGAP, "watch", "--keep", "10s", "--"] if watched else []
    with open(folder / name / "out", "w") as out, open(folder / name / "err", "w") as err:
        return subprocess.Popen(
            [*watch, sys.executable, JOB, str(seconds), trouble],
            cwd=folder / name,
            env=os.environ | {"TMPDIR": str(folder / name / "scratch")},
            stdout=out,
            stderr=err,
        )


def use_of(pid):
    """Resident megabytes, and seconds of CPU time."""
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()
    return int(fields[21]) * 4096 / 1e6, (int(fields[11]) + int(fields[12])) / 100


def look(watcher, scratch):
    """The use of the job and of gpugap's own processes, and the megabytes on disk."""
    listed = subprocess.run(["pgrep", "-P", str(watcher.pid)], capture_output=True, check=True)
    uses = {"job": (0, 0), "gpugap": use_of(watcher.pid)}
    for pid in map(int, listed.stdout.split()):
        whose = "job" if "python" in Path(f"/proc/{pid}/comm").read_text() else "gpugap"
        uses[whose] = tuple(map(sum, zip(uses[whose], use_of(pid))))
    return uses | {"disk": sum(f.stat().st_size for f in scratch.glob("gpugap-*/*")) / 1e6}


@pytest.fixture(scope="module")
def spiky(tmp_path_factory):
    folder = tmp_path_factory.mktemp("watch")
    plain = start(folder, "plain", SECONDS, "spikes", watched=False)
    watcher, looks = start(folder, "spikes", SECONDS, "spikes"), []
    while watcher.poll() is None:
        try:
            if (folder / "spikes/out").stat().st_size:
                looks.append(look(watcher, folder / "spikes/scratch"))
        except (OSError, subprocess.CalledProcessError):
            pass  # a piece was deleted, or the job has just ended
        time.sleep(0.5)
    assert (watcher.returncode, plain.wait()) == (0, 0), (folder / "spikes/err").read_text()
    print((folder / "spikes/err").read_text())
    return folder, looks


def own_line(place):
    return (place["own"] or place)["line"]


def test_each_spike_is_saved_with_its_line_and_nothing_else_is(spiky):
    found = []
    for trace in sorted(spiky[0].glob("spikes/*.gpugap"), key=os.path.getmtime):
        slow = report(trace)["devices"][0]["slow_steps"]
        site = slow["sites"][slow["slowest"][0]["site"]]
        found.append((site["kind"].split("-")[-1], own_line(site)))
    assert found == [
        ("gc", line_of(JOB, "the collection")),
        ("output", line_of(JOB, "the checkpoint")),
        ("work", line_of(JOB, "the evaluation")),
    ]


def test_the_results_are_unchanged(spiky):
    watched, plain = ((spiky[0] / name / "out").read_text().split() for name in ("spikes", "plain"))
    count = min(len(watched), len(plain))
    print(f"{watched[-2]} steps watched, and {plain[-2]} plain")
    assert count > 10 and watched[:count] == plain[:count]


def test_memory_and_disk_stay_flat(spiky):
    looks = spiky[1][:-10]
    early, late = looks[len(looks) // 3 : len(looks) // 2], looks[len(looks) * 5 // 6 :]
    measures = {
        "job": lambda look: look["job"][0],
        "gpugap": lambda look: look["gpugap"][0],
        "disk": lambda look: look["disk"],
    }
    for name, measure in measures.items():
        before, after = max(map(measure, early)), max(map(measure, late))
        print(f"{name}: at most {before:.0f} MB early, and {after:.0f} MB late")
        assert after <= before * 1.3 + 20
    print(f"gpugap's own processes took {looks[-1]['gpugap'][1]:.0f} s of CPU time")
    assert not list(spiky[0].glob("spikes/scratch/gpugap-*"))


@pytest.mark.parametrize("trouble", ["host", "kernel"])
def test_a_hang_is_saved_while_it_lasts(tmp_path, trouble):
    watcher = start(tmp_path, trouble, 16, trouble)
    assert watcher.wait() == 0
    print((tmp_path / trouble / "err").read_text())
    (trace,) = (tmp_path / trouble).glob("*.gpugap")
    result = report(trace)
    device = result["devices"][0]
    (stall,) = (gap for gap in result["gaps"] if gap["start_ns"] == device["stall_ns"])
    line = line_of(JOB, "the deadlock" if trouble == "host" else "the stuck kernel")
    assert (own_line(stall["host"][0]), stall["before"]) == (line, "")
    assert device["iterations"]["count"] > 30 and query(trace, "SELECT 1 FROM kernels LIMIT 1")
