"""Runs the jobs of tests/gpu/jobs, whose ranks share a GPU. They start together, and take turns."""

import json
import re
import statistics
import subprocess
import sys
import time

from harness import GPUGAP, ROOT, line_of, query, report, run

FOLDER = ROOT / "tests/gpu/jobs"
KINDS = ["nccl", "gloo", "mpi"]
FIXES = {
    "slow-host": "overlap-host-work",
    "collection": "tame-gc",
    "each-batch": "overlap-communication",
}
FAULTS = list(FIXES)
RANKS = {"nccl": 2, "gloo": 3, "mpi": 3, "stages": 4}
PATIENCE = 90  # seconds, for each of the start and the turn
OVER_LOOPBACK = [
    "NCCL_NET=Socket",
    "NCCL_SOCKET_IFNAME=lo",
    "NCCL_P2P_DISABLE=1",
    "NCCL_SHM_DISABLE=1",
    "NCCL_IB_DISABLE=1",
    "NCCL_RAS_ENABLE=0",
    "GLOO_SOCKET_IFNAME=lo",
]


def source(kind):
    return FOLDER / {"mpi": "mpi_descent.py", "stages": "stages.py"}.get(kind, "ddp.py")


def command(kind, faults, inside=()):
    """`inside` comes between the launcher and Python."""
    script = [*inside, sys.executable, source(kind)]
    if kind == "mpi":
        launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
        return [*launcher, "-n", RANKS[kind], *script, *faults]
    launcher = ["torchrun", "--standalone", "--local-addr=127.0.0.1", "--no-python"]
    return [*launcher, f"--nproc-per-node={RANKS[kind]}", *script, kind, *faults]


class Job:
    def __init__(self, kind, words, folder):
        folder.mkdir()
        self.kind, self.folder = kind, folder
        with open(folder / "log", "w") as log:
            self.process = subprocess.Popen(
                ["env", f"JOB_TURN={folder}", *OVER_LOOPBACK, *map(str, words)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def wait_until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and not holds() and time.monotonic() < deadline:
            time.sleep(0.05)

    def wait_until_ready(self):
        self.wait_until(lambda: len(list(self.folder.glob("ready-*"))) == RANKS[self.kind])

    def take_turn(self, laps):
        (self.folder / "go").touch()
        self.wait_until(lambda: laps and self.log().count("step_ms") == laps)

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def step_ms(self, fault):
        return statistics.mean(map(float, re.findall(rf"{fault} step_ms ([\d.]+)", self.log())))


def measure(folder):
    """Records each fault as KIND-FAULT.gpugap. measured.json gets each one's untraced step."""
    laps, jobs = 2 * ["none", *FAULTS], {}
    for kind in KINDS:
        jobs[kind] = Job(kind, command(kind, laps), folder / kind), len(laps)
        for fault in FAULTS:
            name = f"{kind}-{fault}"
            record = [GPUGAP, "record", "-o", folder / f"{name}.gpugap", "--"]
            jobs[name] = Job(kind, [*record, *command(kind, [fault])], folder / name), 1
    record = [GPUGAP, "record", "-o", folder / "stages.gpugap", "--"]
    jobs["stages"] = Job("stages", [*record, *command("stages", [])], folder / "stages"), 0
    try:
        for job, _ in jobs.values():
            job.wait_until_ready()
        for job, count in jobs.values():
            job.take_turn(count)
        for job, _ in jobs.values():
            assert job.process.wait(PATIENCE) == 0, job.log()
    finally:
        for job, _ in jobs.values():
            job.process.terminate()
    card = run("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").stdout.splitlines()[0]
    steps = {kind: {fault: jobs[kind][0].step_ms(fault) for fault in laps} for kind in KINDS}
    (folder / "measured.json").write_text(
        json.dumps({"gpu": card, "step_ms": steps}, indent=1) + "\n"
    )


def late_by_its_calls(trace):
    """The MPI rank that waits least for the others, if it waits less by 2% of the step.

    Each waits between its CUDA calls before and after MPI_Allreduce. gpugap goes by stack samples.
    """
    line = line_of(source("mpi"), "# each-batch")
    waits = query(
        trace,
        f"""SELECT rank, gap FROM (
                SELECT pid, start_ns, line, lag(line) OVER turn AS before,
                       start_ns - lag(end_ns) OVER turn AS gap
                FROM calls WHERE file LIKE '%mpi_descent.py'
                WINDOW turn AS (PARTITION BY pid ORDER BY start_ns)
            ) JOIN process USING (pid)
            WHERE before = {line - 1} AND line = {line + 1} ORDER BY start_ns""",
    )
    in_loop = waits[RANKS["mpi"] :]
    waited = [sum(gap for rank, gap in in_loop if rank == one) for one in range(RANKS["mpi"])]
    job = report(trace)["job"]
    leads = max(waited) - min(waited) > job["steps"] * job["step_ns"] / 50
    return waited.index(min(waited)) if leads else None


def judge(trace, kind, fault, measured, late=None):
    """Holds the first finding to the fault. Returns its error, as a share of the untraced step.

    `late` is a rank that the host held up in this run, and that may therefore be the straggler.
    """
    result = report(trace)
    first, steps = result["findings"][0], measured["step_ms"][kind]
    site = first["sites"][0]
    assert (site["own"] or site)["line"] == line_of(source(kind), f"# {fault}")
    assert first["fix"] == FIXES[fault]
    assert first["ranks"] == ([1] if fault == "slow-host" else list(range(RANKS[kind])))
    assert result["straggler"]["device"] in ([1] if fault == "slow-host" else [None, late])
    saving = first["job_saving_ns"] / result["job"]["steps"] / 1e6
    return (saving - (steps[fault] - steps["none"])) / steps[fault]


def tolerance(kind, fault):
    """On the host, fewer reductions also save their copies and hooks, which no finding claims."""
    return 0.15 if fault == "each-batch" and kind != "nccl" else 0.1


def judge_stages(trace):
    """Only rank 2 sends to the slow rank. Rank 1 meets it in another group, and rank 0 in none."""
    result = report(trace)
    job, first = result["job"], result["findings"][0]
    assert first["ranks"] == [3] and result["straggler"]["device"] == 3
    assert first["sites"][0]["line"] == line_of(source("stages"), "# slow-host")
    assert job["late"][0]["caused_wait_ns"] > 0.8 * job["wait_ns"] and job["unmatched"] == 0
    assert {line["call"] for line in job["lines"]} == {"ncclSend", "ncclRecv", "ncclAllReduce"}
