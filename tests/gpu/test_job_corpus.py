"""Jobs over NCCL, gloo and MPI, whose ranks share the GPU."""

import json

import pytest

import jobs


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    jobs.measure(folder)
    return folder


@pytest.mark.parametrize("fault", jobs.FAULTS)
@pytest.mark.parametrize("kind", jobs.KINDS)
def test_the_first_finding_has_the_rank_and_the_line(folder, kind, fault):
    measured = json.loads((folder / "measured.json").read_text())
    trace = folder / f"{kind}-{fault}.gpugap"
    # These ranks do little but copy and sum on the host, and a host may run one of them slower.
    late = jobs.late_by_its_calls(trace) if (kind, fault) == ("mpi", "each-batch") else None
    error = jobs.judge(trace, kind, fault, measured, late)
    print(f"{kind}-{fault}: the saving is off by {error:+.1%} of the step")


def test_a_wait_is_followed_through_other_groups(folder):
    jobs.judge_stages(folder / "stages.gpugap")
