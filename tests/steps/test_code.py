"""Steps from the code: real stacks and sources on the CUPTI double, and real recordings."""

import os
import re
import shutil
import time

import pytest

from double import FAKE, PYTHONS, build, needs_plain_build
from harness import FIXTURES, ROOT, gpugap, line_of, prose, query, report, run, unpack
from programs import run_steps

LOOPS, SOLVER = ROOT / "tests/steps/loops.py", ROOT / "tests/steps/solver.c"
SHAPES = re.findall(r"# loop: (\w+)", LOOPS.read_text())


def record(trace, *command):
    gpugap("record", "--sample-rate", "0", "-o", trace, "--", *command)
    return trace


def steps_of(trace, *options):
    """The passes, since the machine's load decides how many of them count as start-up."""
    result = report(trace, "--explain", *options)
    said = " ".join(row["text"] for row in result["explanations"])
    found = result["devices"][0]["iterations"]
    passes = int(re.search(r"Chosen: .*? with ([\d,]+) passes", said)[1].replace(",", ""))
    return passes, found["basis"], found["loop"] and found["loop"]["line"]


@needs_plain_build
@pytest.mark.parametrize("shape", SHAPES)
def test_a_step_is_one_pass_of_the_loop_in_the_source(trace, shape):
    record(trace, PYTHONS[0], LOOPS, FAKE, shape)
    assert steps_of(trace) == (40, "code", line_of(LOOPS, f"# loop: {shape}"))
    assert f" steps, each one pass of loops.py:{steps_of(trace)[2]}." in prose(trace)


@needs_plain_build
@pytest.mark.parametrize(
    ("shape", "mark", "passes"),
    [
        ("logging", "the model's call", 40),
        ("accumulation_by_if", "the optimizer's step", 20),
        ("rollouts", "# loop: rollouts", 40),
    ],
)
def test_step_gives_one_step_for_each_pass_of_a_line(trace, shape, mark, passes):
    record(trace, PYTHONS[0], LOOPS, FAKE, shape)
    line = line_of(LOOPS, mark)
    assert steps_of(trace, "--step", f"loops.py:{line}") == (passes, "option", line)


@needs_plain_build
def test_few_launches_have_stacks_and_each_kernel_has_its_line_and_module(trace):
    record(trace, PYTHONS[0], LOOPS, FAKE, "rollouts")
    ((launches, placed),) = query(
        trace, "SELECT count(*), sum(line > 0) FROM calls WHERE api = 'cudaLaunchKernel'"
    )
    assert placed < launches / 20
    work = {row["name"]: row for row in report(trace)["work"]}
    assert all(row["place"]["function"] == "launch" for row in work.values())
    assert (work["gemm"]["layer"], work["adam"]["layer"]) == ("Layer", None)
    assert ", of Layer" in prose(trace)


@needs_plain_build
def test_each_of_many_kernels_has_its_first_stacks(trace):
    record(trace, PYTHONS[0], LOOPS, FAKE, "many_kernels")
    stacks = query(
        trace,
        "SELECT sum(line > 0) FROM kernels JOIN calls USING (correlation) GROUP BY name",
    )
    assert len(stacks) == 301 and min(stacks) >= (12,)


def test_a_native_loop_is_found_and_a_launch_is_placed_at_its_call(trace, tmp_path):
    record(trace, build(SOLVER, tmp_path / "solver", "-g", "-O0"))
    assert steps_of(trace) == (40, "code", line_of(SOLVER, "the time step"))
    (relax,) = (row for row in report(trace)["work"] if row["name"] == "relax")
    inner = line_of(SOLVER, "its launch")
    assert relax["place"]["own"]["line"] == inner
    assert steps_of(trace, "--step", f"solver.c:{inner}") == (400, "option", inner)


FLAT = """#include "tests/collector/fake_cupti.h"
int main(void) {
    fake_init();
    for (int step = 1; step <= 3000; step++) {
        fake_call("cudaLaunchKernel", "work");
        if (step % 50 == 0) {
        fake_call("cudaMemcpyAsync", 0);
        if (step < 0)
            break;
        fake_call("cudaStreamSynchronize", 0);
        }
    }
}
"""


def test_an_if_whose_body_was_not_indented_is_still_an_if(trace, tmp_path):
    (tmp_path / "flat.c").write_text(FLAT)
    record(trace, build(tmp_path / "flat.c", tmp_path / "flat", "-g", "-O0"))
    assert steps_of(trace) == (3000, "code", 4)


@needs_plain_build
def test_a_source_that_has_changed_is_not_read(trace, tmp_path):
    script = shutil.copy(LOOPS, tmp_path / "loops.py")
    os.utime(script, (time.time() + 3600,) * 2)
    record(trace, PYTHONS[0], script, FAKE, "two_optimizers")
    assert query(trace, "SELECT count(*) FROM code_block") == [(0,)]
    assert steps_of(trace)[:2] == (40, "code")


@needs_plain_build
def test_line_ends_and_tabs_do_not_change_the_loops(trace, tmp_path):
    script = tmp_path / "loops.py"
    text = LOOPS.read_text().replace("    ", "\t").replace("\n", "\r\n")
    script.write_bytes(text.encode("utf-8-sig"))
    run("touch", "-d", "1 minute ago", script)
    record(trace, PYTHONS[0], script, FAKE, "logging")
    assert steps_of(trace) == (40, "code", line_of(LOOPS, "# loop: logging"))


@pytest.mark.parametrize(
    ("name", "passes", "line"), [("moe", 80, 23), ("gloo", 30, 22), ("mpi4py", 40, 17)]
)
def test_a_recording_without_its_sources_loops_has_the_programs_own_count(
    trace, name, passes, line
):
    unpack(FIXTURES / f"steps/{name}.gpugap.xz", trace)
    assert steps_of(trace) == (passes, "code", line)


def test_a_line_whose_passes_the_stacks_do_not_show_is_refused(trace):
    unpack(FIXTURES / "steps/moe.gpugap.xz", trace)
    assert steps_of(trace, "--step", "moe.py:23")[0] == 80
    assert steps_of(trace, "--step", "moe.py:28")[0] == 320
    said = gpugap("report", trace, "--step", "moe.py:25", status=2).stderr
    assert "do not show each pass of moe.py:25" in said


def test_loops_are_named_after_their_functions(trace):
    unpack(FIXTURES / "gate/phases-plain.gpugap.xz", trace)
    loops = [phase for phase in report(trace)["devices"][0]["phases"] if phase["steps"]]
    assert [phase["name"] for phase in loops][:2] == ["<module>", "evaluate"]
    assert "torch_phases.py:31 evaluate" in prose(trace)


@pytest.mark.parametrize("layers", [12, 15, 20, 40])
def test_steps_with_no_stacks_are_called_a_guess(trace, layers):
    run_steps(trace, 30, lambda p, _: p.kernels(*["gemm", "relu"] * layers, "loss"))
    assert report(trace)["devices"][0]["iterations"]["basis"] == "pattern"
    assert "a guess from the order of kernels; --step names others" in prose(trace)


def test_a_loop_that_is_a_small_part_of_the_run_has_no_headline(trace):
    run_steps(trace, 100, lambda p, _: p.kernels("a", "b"), lambda p: p.kernels("c", lasts=500_000))
    headline = gpugap("report", trace).stdout.splitlines()[0]
    assert "steps" not in headline and "of that time has 100 steps" in prose(trace)
