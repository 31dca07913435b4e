"""diff."""

import json
import re

import pytest

from harness import FIXTURES, RECORDINGS, failures, gpugap
from programs import run_steps
from timelines import loop, repeat

DEFAULT, CACHED = (
    [FIXTURES / f"nsys/sort-reduce-{v}-{n}.sqlite" for n in (1, 2, 3)]
    for v in ("default", "cached")
)


def test_diff_puts_the_largest_change_first_and_knows_noise():
    changed = json.loads(
        gpugap("diff", "--before", *DEFAULT, "--after", *CACHED, "--format", "json").stdout
    )
    assert (changed["causes"][0]["name"], changed["causes"][0]["within_noise"]) == (
        "allocation",
        False,
    )
    assert {row["name"] for row in changed["calls"][:2]} == {"cudaMalloc", "cudaFree"}
    assert all(row["within_noise"] for row in changed["kernels"])
    assert (
        "all changes are within noise" in gpugap("diff", *DEFAULT[1:], "--range", "measure").stdout
    )


@pytest.mark.parametrize(("length", "is_noise"), [(315, True), (400, False)])
def test_diff_allows_a_kernel_less_noise_than_the_host(tmp_path, length, is_noise):
    before, after = (
        repeat(lambda t, now, n=n: t.launch(now, now + 7, n), 500).save(tmp_path / str(n))
        for n in (300, length)
    )
    (kernel,) = json.loads(gpugap("diff", before, after, "--format", "json").stdout)["kernels"]
    assert kernel["within_noise"] == is_noise


def test_diff_goes_by_the_iteration_when_one_side_only_ran_longer(tmp_path):
    short, long = (loop(steps).save(tmp_path / str(steps)) for steps in (20, 60))
    changed = json.loads(gpugap("diff", short, long, "--format", "json").stdout)
    (syncs,) = (row for row in changed["calls"] if row["name"] == "cudaStreamSynchronize")
    assert changed["per_iteration"] and syncs["before"]["count"] == syncs["after"]["count"] == 1
    assert all(row["within_noise"] for row in changed["totals"])


def test_diff_and_check_take_the_same_line_for_the_new_one(tmp_path):
    old = loop(syncs=[20], mallocs=[25]).save(tmp_path / "old")
    new = loop(syncs=[45, 51], mallocs=[56]).save(tmp_path / "new")
    sites = json.loads(gpugap("diff", old, new, "--format", "json").stdout)["sites"]
    (added,) = (row["name"] for row in sites if row["before"]["count"] == 0)
    (failed,) = failures(new, "--baseline", old)
    assert f"train.py:{failed['sites'][0]['line']}" in added


def test_a_call_counts_once_however_many_gpus_its_process_has(tmp_path):
    def run(syncs):
        def body(program, _):
            for device in range(4):
                program.kernels("forward", device=device)
                for line in range(syncs if device == 1 else 0):
                    program.sync(10 + line)

        return run_steps(tmp_path / str(syncs), 30, body)

    gpugap("report", run(2), "-o", tmp_path / "saved.json")
    for after in (tmp_path / "2", tmp_path / "saved.json"):
        changed = json.loads(gpugap("diff", run(1), after, "--format", "json").stdout)
        (syncs,) = (row for row in changed["calls"] if row["name"] == "cudaStreamSynchronize")
        assert (syncs["before"]["count"], syncs["after"]["count"]) == (30, 60)
        assert [row["after"]["count"] for row in changed["sites"]] == [30, 30]


def test_too_few_runs_are_not_called_noise(tmp_path):
    def runs(*periods):
        for period in periods:
            yield repeat(lambda t, now: t.launch(now, now + 7, 100), period).save(
                tmp_path / str(period)
            )

    text = gpugap("diff", *runs(500, 650)).stdout
    assert "too few runs" in text and "all changes are within noise" not in text
    text = gpugap("diff", "--before", *runs(500, 502, 504), "--after", *runs(650, 652, 654)).stdout
    assert "too few runs" not in text
    assert "too few runs" not in gpugap("diff", *runs(500, 502)).stdout


def test_larger_noise_does_not_hide_a_new_call(tmp_path):
    def run(name, length, lines):
        def body(program, _):
            for line in lines:
                program.kernels("kernel")
                program.span("python_function", f"train.py({line}): main", program.now, length + 4)
                program.call("cudaMalloc", program.now + 2, 1 if line == 99 else length)
                program.now += length + 10 if line != 99 else 10

        return run_steps(tmp_path / name, 6, body)

    text = gpugap("diff", run("a", 400, range(1, 30)), run("b", 440, [*range(1, 30), 99])).stdout
    assert "cudaMalloc at train.py:99" in text


def test_it_leads_with_the_step_and_sets_the_gain_against_the_prediction():
    pair = [RECORDINGS / f"sort-reduce/{name}.gpugap" for name in ("default", "cached")]
    text = " ".join(gpugap("diff", *pair).stdout.split())
    assert re.match(r"gpugap diff: a step went from 7\d\d us to [23]\d\d us", text)
    assert re.search(r"Gone: Reuse allocations at sort_reduce.cu:62, .*? is within that", text)
    assert "New: Reuse allocations" in gpugap("diff", *reversed(pair)).stdout


def test_start_up_is_no_part_of_the_step(tmp_path):
    def save(name, period):
        timeline = repeat(lambda timeline, now: timeline.launch(now + 1, now + 10, 500), period)
        timeline.launch(-300_000, -299_990, 10, "set-up")
        return timeline.save(tmp_path / name)

    text = gpugap("diff", save("slow", 35_400), save("fast", 15_700)).stdout
    assert re.match(r"gpugap diff: a step went from 3[345]\.\d ms to 1[45]\.\d ms", text)


def zoo_diff(case):
    pair = [RECORDINGS / f"gap-zoo/{case}{end}.gpugap" for end in ("", ".fixed")]
    return " ".join(gpugap("diff", *pair).stdout.split("Totals")[0].split())


def test_the_gain_goes_to_the_finding_that_foretold_it():
    assert re.search(
        r"Reuse allocations [^:]*:86, [^:]* is within", zoo_diff("reuse-allocation.streams")
    )


def test_a_finding_that_shrank_is_not_new_too():
    text = zoo_diff("batch-copies")
    assert "Gone: Remove a sync" in text and "New: Remove a sync" not in text


def test_a_gain_of_a_third_is_not_called_noise():
    assert "can differ by that much" not in zoo_diff("move-callback")


def test_a_finding_is_not_gone_for_sure_unless_the_step_gained(tmp_path):
    def save(name, allocates, pause):
        def body(program, _):
            program.kernels("work")
            for _ in range(allocates):
                program.allocate(7)
                program.make("cudaFree", 8)
            program.now += pause

        return run_steps(tmp_path / name, 20, body)

    def fates(after):
        return " ".join(gpugap("diff", save("old", 3, 0), after).stdout.split("Totals")[0].split())

    slower, faster = fates(save("slower", 0, 2000)), fates(save("faster", 0, 0))
    assert re.search(r"Gone: Reuse allocations [^:]*:7, [^:]* may only hide it", slower)
    assert "Gone: Reuse allocations" in faster and "hide" not in faster
