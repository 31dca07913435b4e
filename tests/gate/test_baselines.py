"""check --baseline on counts of calls, in runs that differ in length and shape."""

import itertools
import json
import random

import pytest

from harness import (
    failures,
    gpugap,
    lines_named,
)
from programs import Program, evaluating, marked, run_steps
from timelines import Timeline, loop


def solving(program, step):
    program.kernels("assemble")
    for _ in range(random.Random(step).randint(2, 14)):
        program.kernels("multiply", "dot")
        program.sync(10)
    program.kernels("advance")


def bursting(program, step):
    program.kernels("forward", "backward")
    for _ in range(6 if step % 37 in (5, 6) else 0):
        program.allocate(10)


@pytest.mark.parametrize("body", [evaluating, solving, bursting])
def test_one_program_passes_at_any_length_and_fails_with_one_more_call(tmp_path, body):
    def worse(program, step):
        program.kernels("load")
        program.make("cudaMalloc" if body is bursting else "cudaStreamSynchronize", 5)
        body(program, step)

    runs = [run_steps(tmp_path / str(steps), steps, body) for steps in (25, 47, 200)]
    for new, old in itertools.permutations(runs, 2):
        gpugap("check", new, "--baseline", old)
    for old in runs:
        (failed,) = failures(run_steps(tmp_path / "worse", 60, worse), "--baseline", old)
        assert lines_named(failed) == [5]


def test_a_shorter_second_loop_is_held_to_the_baseline_too(tmp_path):
    def two_loops(name, steps, allocates):
        program = Program()
        for _ in range(steps):
            program.kernels("forward", "backward", lasts=200)
        for _ in range(40):
            program.kernels("score", "rank", lasts=100)
            if allocates:
                program.allocate(50)
        return program.save(tmp_path / name)

    old = two_loops("old", 100, False)
    (failed,) = failures(two_loops("new", 60, True), "--baseline", old)
    assert lines_named(failed) == [50] and "in loop 2 of 2" in failed["message"]


def test_a_rare_new_call_is_seen_among_kernels_that_vary(tmp_path):
    def varied(is_leaky):
        def body(program, step):
            program.kernels("embed", f"gemm{step % 7}")
            if is_leaky and step % 50 == 25:
                program.sync(30)
            program.kernels("update")

        return run_steps(tmp_path / str(is_leaky), 200, body)

    (failed,) = failures(varied(True), "--baseline", varied(False))
    assert lines_named(failed) == [30]


@pytest.mark.parametrize(("period", "steps"), [(1, 100), (1, 40), (2, 200)])
def test_a_log_that_comes_oftener_fails_though_it_brings_its_own_kernel(tmp_path, period, steps):
    def run(period, steps):
        def body(program, step):
            program.kernels("forward", "backward", "update")
            if step % period == 0:
                program.kernels("mean")
                program.sync(20)

        return run_steps(tmp_path / str(period), steps, body)

    (failed,) = failures(run(period, steps), "--baseline", run(20, 200))
    assert lines_named(failed) == [20]


@pytest.mark.parametrize("rounds", [2, 20])
def test_more_inner_rounds_in_as_many_steps_are_more_calls(tmp_path, rounds):
    def run(count):
        program = Program()
        for _ in range(30):
            start = program.now
            program.kernels("embed")
            for _ in range(count):
                program.kernels("layer")
                program.sync(20)
            program.kernels("pick")
            program.span("user_annotation", "request", start, program.now - start - 1)
        return program.save(tmp_path / str(count))

    gpugap("check", run(2 * rounds), "--baseline", run(rounds), status=1)


@pytest.mark.parametrize("steps", [2, 3, 5])
def test_a_profile_of_a_few_steps_is_enough(tmp_path, steps):
    old = loop(steps, label="ProfilerStep#1").save(tmp_path / "old")
    for new in (
        loop(steps, syncs=[20, 20], label="ProfilerStep#1"),
        loop(steps, mallocs=[5], label="ProfilerStep#1"),
    ):
        gpugap("check", new.save(tmp_path / "new"), "--baseline", old, status=1)


def test_one_epoch_is_a_baseline_for_many(tmp_path):
    def run(epochs):
        def body(program, step):
            program.kernels("forward", "backward", "update")
            if step % 40 == 39:
                program.kernels("forward", "score")
                program.now += 100
                program.sync(25)

        return run_steps(tmp_path / str(epochs), 40 * epochs, body)

    assert "ran too briefly" in gpugap("check", run(10), "--baseline", run(1)).stdout


def test_a_graph_that_is_built_in_each_step_fails(tmp_path):
    def run(builds):
        def body(program, step):
            if builds or not step:
                program.make("cudaGraphInstantiate", 9)
            program.graph("x", "y")

        return run_steps(tmp_path / str(builds), 50, body)

    (failed,) = failures(run(True), "--baseline", run(False))
    assert (failed["rule"], lines_named(failed)) == ("count cudaGraphInstantiate <= baseline", [9])


def test_a_cold_compiler_cache_is_no_regression(tmp_path):
    def tune(program):
        for _ in range(150):
            program.kernels("fill", lasts=2)
            program.sync()
            program.kernels("trial", lasts=2)

    def body(program, _):
        program.kernels(*"abcdefgh", "fill", "fused", "fill", "update", lasts=300)

    gpugap(
        "check",
        run_steps(tmp_path / "cold", 100, body, tune),
        *("--baseline", run_steps(tmp_path / "warm", 100, body)),
    )


def test_each_rank_is_held_to_its_own_counts(tmp_path):
    def job(name, *counts):
        (tmp_path / name).mkdir()
        for rank, count in enumerate(counts):
            program = Program()
            for _ in range(30):
                program.kernels("forward", "backward")
                for line in range(count):
                    program.allocate(10 + line)
            trace = json.loads(program.text()) | {"distributedInfo": {"rank": rank}}
            (tmp_path / name / f"{rank}.json").write_text(json.dumps(trace))
        return tmp_path / name

    old = job("old", 4, 1, 1)
    gpugap("check", job("same", 4, 1, 1), "--baseline", old)
    assert "rank 2" in failures(job("moved", 4, 1, 2), "--baseline", old)[0]["message"]
    assert "lacks 1 of" in gpugap("check", job("few", 4, 1), "--baseline", old, status=3).stdout


def test_fewer_copies_in_the_same_steps_pass_though_they_come_in_other_places(tmp_path):
    def run(syncs_each):
        def body(program, _):
            for part in range(4):
                program.kernels("forward", "backward")
                for _ in range(37 if syncs_each else 40 * (part == 3)):
                    program.make("cudaMemcpyAsync", 10 if syncs_each else 12)
            program.kernels("update")

        return run_steps(tmp_path / str(syncs_each), 30, body)

    assert "measured 40 per step, baseline 148" in (
        gpugap("check", run(False), "--baseline", run(True)).stdout
    )


@pytest.mark.parametrize(
    ("step", "calls", "status"), [(19, 100, 1), (7, 3, 1), (7, 2, 0), (0, 50, 0)]
)
def test_calls_in_one_step_count_unless_they_are_strays_or_start_up(tmp_path, step, calls, status):
    def run(count):
        def body(program, number):
            program.kernels("forward")
            for _ in range(count * (number == step)):
                program.allocate(10)
            program.kernels("backward", lasts=2000)

        return run_steps(tmp_path / str(count), 20, body)

    gpugap("check", run(0), "--init", "--budget", tmp_path / "budget")
    gpugap("check", run(min(calls, 2)), "--budget", tmp_path / "budget")
    done = gpugap("check", run(calls), "--baseline", run(0), status=status)
    assert not status or f"measured {calls} calls, baseline 0" in done.stdout


@pytest.mark.parametrize(("library", "count", "status"), [(1, 9, 0), (1, 10, 1), (0, 9, 1)])
def test_a_library_may_allocate_a_few_times_for_inputs_of_new_sizes(
    tmp_path, library, count, status
):
    def body(program, step):
        program.kernels("forward", "backward")
        if step in [n * n + 1 for n in range(count)]:
            program.span("python_function", "train.py(7): main", program.now, 16)
            if library:
                program.span("cpu_op", "aten::linear", program.now + 1, 14)
            program.make("cudaMalloc")

    old = run_steps(tmp_path / "old", 100, lambda p, _: p.kernels("forward", "backward"))
    gpugap("check", run_steps(tmp_path / "new", 100, body), "--baseline", old, status=status)


def test_one_step_is_a_baseline_for_a_call_in_every_step(tmp_path):
    old = run_steps(tmp_path / "old", 1, marked("ProfilerStep#{}", lambda *_: None))
    new = run_steps(tmp_path / "new", 4, marked("ProfilerStep#{}", lambda p, _: p.sync(10)))
    assert lines_named(failures(new, "--baseline", old)[0]) == [10]


def test_a_load_in_every_step_is_no_first_use(tmp_path):
    def loading(program, number):
        for _ in range(1 + (number == 30)):
            program.make("cuModuleLoadData", 10)

    old = run_steps(tmp_path / "old", 60, marked("step", lambda *_: None))
    gpugap(
        "check",
        run_steps(tmp_path / "new", 60, marked("step", loading)),
        "--baseline",
        old,
        status=1,
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (lambda n: [10, 11] * (n % 10 == 9), lambda n: [10, 10] * (n % 10 == 9)),
        (lambda n: [10] * (n % 10 == 9) + [20], lambda n: [20] * (n % 10 == 9) + [20]),
        (lambda n: [10] * 5, lambda n: [30 if n == 199 else 10] * 5),
    ],
    ids=["two lines merge", "a rare line joins a steady one", "only the last step differs"],
)
def test_calls_may_move_between_lines_at_any_length(tmp_path, before, after):
    def run(name, steps, lines_of):
        def body(program, number):
            program.kernels("a", "b", lasts=240)
            for line in lines_of(number):
                program.sync(line)
            program.kernels("c", "d", lasts=240)

        return run_steps(tmp_path / name, steps, body)

    for steps in (100, 200):
        gpugap("check", run("new", 200, after), "--baseline", run("old", steps, before))


@pytest.mark.parametrize(("steps", "calls", "status"), [(109, 12, 0), (55, 12, 0), (109, 18, 1)])
def test_a_checkpoints_calls_may_move_to_another_line_at_any_length(tmp_path, steps, calls, status):
    def saving(name, steps, calls, place):
        timeline = Timeline()
        for step in range(steps):
            timeline.span("user_annotation", "step", 1000 * step, 999)
            timeline.launch(1000 * step + 1, 1000 * step + 10, 300)
            for number in range(calls * (step % 20 == 10)):
                timeline.span("python_function", place, 1000 * step + 400 + 20 * number, 12)
                timeline.call("cudaStreamSynchronize", 1000 * step + 401 + 20 * number, 10)
        return timeline.save(tmp_path / name)

    before = saving("before", 110, 12, "train.py(26): train")
    gpugap(
        "check", saving("now", steps, calls, "io.py(4): copy"), "--baseline", before, status=status
    )
