"""Recording changes no corpus program, on a GPU. They start slowly, so many are run at once."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from corpus import ENVIRONMENT, PROGRAMS
from harness import codes, figure, gpugap, report, run


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    options = {"status": None, "env": ENVIRONMENT}
    commands = {name: program.command() for name, program in PROGRAMS.items()}
    with ThreadPoolExecutor(16) as pool:
        return {
            name: (
                pool.submit(run, *command, **options),
                pool.submit(gpugap, "record", "-o", folder / name, "--", *command, **options),
                folder / name,
            )
            for name, command in commands.items()
        }


@pytest.mark.parametrize("name", PROGRAMS)
def test_status_and_results_are_the_same_and_no_record_is_lost(runs, name):
    program, (*futures, trace) = PROGRAMS[name], runs[name]
    plain, traced = (future.result() for future in futures)
    assert (plain.returncode, traced.returncode) == (0, 0), (plain.stderr, traced.stderr)
    assert figure(plain, r"\bsteps") == figure(traced, r"\bsteps") == program.steps
    assert program.same_result(plain.stdout, traced.stdout), (plain.stdout, traced.stdout)
    result = report(trace)
    assert result["trace"]["complete"] and result["trace"]["lost_records"] == 0
    assert not codes(result) & {"untimed-work", "lost-ranges", "peer-copies"}
    (device,) = result["devices"]
    assert device["operations"] >= program.steps and device["causes"]["unknown"] == 0
