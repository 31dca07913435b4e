"""The manual's commands for a job, under real launchers, with Open MPI and the test double."""

import os
import shutil

import pytest

from double import build
from harness import GPUGAP, ROOT, line_of, report, run

SOURCE = ROOT / "tests/collector/mpi_job.c"
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", 3]
ON_THIS_HOST = {
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "ASAN_OPTIONS": "detect_leaks=0",
}


@pytest.mark.parametrize(
    ("launcher", "variable"),
    [(MPIRUN, "OMPI_COMM_WORLD_RANK"), (["srun", "--mpi=pmix", "-O", "-n", 3], "SLURM_PROCID")],
    ids=["mpirun", "srun"],
)
def test_each_rank_is_reduced_where_it_ran(tmp_path, launcher, variable):
    if not shutil.which("mpicc"):
        pytest.skip("Open MPI is not installed")
    if launcher[0] == "srun" and "GPUGAP_SLURM" not in os.environ:
        pytest.skip("GPUGAP_SLURM does not say that jobs may be sent to Slurm")
    flags = [run("mpicc", f"--showme:{part}").stdout.split() for part in ("compile", "link")]
    program = build(
        SOURCE.name, tmp_path / "solver", "-g", "-Wl,--no-as-needed", *flags[0], *flags[1]
    )
    for folder in ("ranks", "saved"):
        (tmp_path / folder).mkdir()
    files = ["-o", f"ranks/%q{{{variable}}}.gpugap", "--report", f"saved/%q{{{variable}}}.json"]
    run(*launcher, GPUGAP, "run", *files, "--", program, cwd=tmp_path, env=ON_THIS_HOST)
    result = report(tmp_path / "saved")
    assert result == report(tmp_path / "ranks")
    assert (result["job"]["ranks"], result["job"]["missing_ranks"]) == (3, [])
    waits = {
        (site["via"], site["line"]) for site in result["host_sites"] if site["state"] == "rank"
    }
    assert ("MPI_Allreduce", line_of(SOURCE, "MPI_Allreduce(")) in waits
