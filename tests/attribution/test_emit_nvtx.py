"""Ranges as PyTorch's emit_nvtx() names them, each with numbers of its own."""

import contextlib

import pytest

from harness import FIXTURES, failures, gpugap, report, unpack
from programs import run_steps

STEPS = 20


@contextlib.contextmanager
def emitted(program, name, sequence=False, sizes=""):
    start, number = program.now, len(program.events) + 1
    program.now += 1
    yield
    name += f", seq = {number}" * sequence + f", op_id = {number}" + sizes
    program.span("user_annotation", name, start, program.now - start)
    program.now += 1


def training(program, step, waits_for_update=False):
    with emitted(program, f"step {step}"):
        with emitted(program, "aten::conv2d", True, ", sizes = [[8, 3], []]"):
            program.kernels("convolve", lasts=400)
            program.sync()
        for has_gradient in [True] * 2 + [False] * 3:
            with emitted(program, "aten::copy_", has_gradient):
                program.kernels("convert")
                program.sync()
        with emitted(program, "update"):
            program.kernels("adam", lasts=400)
            if waits_for_update:
                program.sync()


@pytest.fixture
def run(tmp_path):
    return run_steps(tmp_path / "run.json", STEPS, training)


def syncs_by_range(result):
    return {
        site["range"]: site["count"]
        for site in result["sites"]
        if site["api"] == "cudaStreamSynchronize"
    }


def test_an_operator_is_one_place_under_its_own_name(run):
    result = report(run)
    assert syncs_by_range(result) == {"aten::conv2d": STEPS, "aten::copy_": 5 * STEPS}
    assert result["devices"][0]["iterations"]["range"] == "step"


@pytest.mark.parametrize(
    ("name", "kernels"),
    [("update", STEPS), ("up*e", STEPS), ("step 3", 7), ("update, op_id", STEPS)],
)
def test_an_annotation_is_chosen_by_the_name_that_it_was_given(run, name, kernels):
    assert report(run, "--range", name)["devices"][0]["operations"] == kernels


def test_a_users_own_seq_stays(trace):
    def serving(program, _):
        for length in (128, 512):
            start = program.now
            program.kernels("attend")
            program.sync()
            program.span("user_annotation", f"prefill, seq = {length}", start, program.now - start)

    result = report(run_steps(trace, STEPS, serving))
    assert set(syncs_by_range(result)) == {"prefill, seq = 128", "prefill, seq = 512"}


def test_a_baseline_with_the_long_names_still_holds(run, tmp_path):
    baseline = unpack(FIXTURES / "formats/0.1.0/emit-nvtx.json.xz", tmp_path / "old.json")
    gpugap("check", run, "--baseline", baseline)
    worse = run_steps(tmp_path / "worse.json", STEPS, lambda *both: training(*both, True))
    budget = tmp_path / "budget"
    budget.write_text('allow sync at "aten::copy_, op_id"\n')
    (failed,) = failures(worse, "--baseline", baseline, "--budget", budget)
    assert (failed["measured"], failed["limit"]) == (7, 6)
    assert failed["sites"][0]["range"] == "update"


@pytest.mark.parametrize("name", ["aten::copy_", "aten::copy_, op_id"])
def test_a_budget_allows_an_operator_by_either_name(run, tmp_path, name):
    budget = tmp_path / "budget"
    budget.write_text(f'allow sync at "{name}"\ncount sync <= 0 per step\n')
    (failed,) = failures(run, "--budget", budget)
    assert failed["measured"] == 1


@pytest.mark.parametrize(
    ("name", "long_name"),
    [("step", "step, op_id"), ("step {}", "step *, op_id = *"), ("step_7", "step_*, op_id = *")],
)
def test_a_long_name_allows_its_range_and_no_function_of_that_name(tmp_path, name, long_name):
    def body(program, step):
        with emitted(program, name.format(step)):
            program.kernels("forward", lasts=400)
            program.sync()
        program.span("python_function", "train.py(9): step", program.now, 16)
        program.sync()
        program.kernels("backward", lasts=400)

    budget = tmp_path / "budget"
    budget.write_text(f'allow sync at "{long_name}"\ncount sync <= 0\n')
    (failed,) = failures(run_steps(tmp_path / "run.json", STEPS, body), "--budget", budget)
    assert failed["measured"] == STEPS
