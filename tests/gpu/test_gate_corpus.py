"""The gate on library programs, on a GPU. They start slowly, so many are run at once."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from corpus import ENVIRONMENT, GATE_VARIANTS, PROGRAMS
from harness import ROOT, gpugap, line_of

PHASES = ROOT / "tests/gpu/programs/torch_phases.py"
SAME_CODE = {
    "half": "--steps 30 --seed 1",
    "twice": "--steps 120 --seed 2",
    "odd": "--steps 47 --tests 90 --seed 3",
    "few-tests": "--tests 12 --seed 4",
}
FIXED = [name for name, program in PROGRAMS.items() if not program.healthy]
FAULTS = {
    "train": ("--add train --steps 90 --seed 5", "added: train"),
    "evaluate": ("--add evaluate --steps 40 --seed 6", "added: evaluate"),
    "upload": ("--add upload --seed 7", "added: upload"),
    "no-graph": ("--no-graph --seed 8", None),
}


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("variants")
    phases = {"plain": "", **SAME_CODE, **{name: fault[0] for name, fault in FAULTS.items()}}

    def record(name, variant):
        command = (
            [sys.executable, PHASES, *phases[variant].split()]
            if name == "phases"
            else PROGRAMS[name].command(variant)
        )
        trace = folder / f"{name}-{variant}.gpugap"
        gpugap("record", "-o", trace, "--", *command, env=ENVIRONMENT)
        return trace

    wanted = [(name, variant) for variant in ("plain", *GATE_VARIANTS) for name in PROGRAMS]
    wanted += [(name, "fixed") for name in FIXED]
    wanted += [("phases", variant) for variant in phases]
    with ThreadPoolExecutor(14) as pool:
        return {run: pool.submit(record, *run) for run in wanted}


def check(traces, name, variant, status):
    trace, baseline = (traces[name, which].result() for which in (variant, "plain"))
    # The programs share the GPU, so their times mean nothing.
    options = ["--baseline", baseline, "--rule", "allow time", "--format", "json"]
    done = gpugap("check", trace, *options, status=status)
    return json.loads(done.stdout)["checks"]


def named_line(checks):
    site = checks[0]["sites"][0]
    return (site["own"] or site)["line"]


@pytest.mark.parametrize("variant", ["again", "half", "twice"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_passes_at_any_length(traces, name, variant):
    check(traces, name, variant, 0)


@pytest.mark.parametrize("name", PROGRAMS)
def test_one_added_call_a_step_is_caught_at_its_line(traces, name):
    assert named_line(check(traces, name, "added", 1)) == line_of(
        PROGRAMS[name].source, "watch.step()"
    )


@pytest.mark.parametrize("name", FIXED)
def test_a_measured_fix_fails_only_on_the_calls_that_it_adds(traces, name):
    added = PROGRAMS[name].fix_adds
    checks = check(traces, name, "fixed", 1 if added else 0)
    assert sorted(c["rule"].split()[1] for c in checks if not c["passed"]) == added


@pytest.mark.parametrize("variant", SAME_CODE)
def test_several_loops_pass_at_other_lengths_and_batch_sizes(traces, variant):
    check(traces, "phases", variant, 0)


@pytest.mark.parametrize("variant", FAULTS)
def test_a_fault_in_any_of_several_loops_is_caught(traces, variant):
    checks, comment = check(traces, "phases", variant, 1), FAULTS[variant][1]
    if comment:
        assert named_line(checks) == line_of(PHASES, comment)
    else:
        assert "a CUDA graph was lost" in checks[0]["message"]
