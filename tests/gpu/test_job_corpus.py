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
    error = jobs.judge(folder / f"{kind}-{fault}.gpugap", kind, fault, measured)
    print(f"{kind}-{fault}: the saving is off by {error:+.1%} of the step")


def test_a_wait_is_followed_through_other_groups(folder):
    jobs.judge_stages(folder / "stages.gpugap")
