"""What check --baseline says, and when it refuses or cannot decide."""

import json

import pytest

from harness import gpugap, report
from programs import evaluating, run_steps
from timelines import loop


def test_explain_gives_the_loops_and_both_counts(tmp_path):
    old, new = (loop(steps).save(tmp_path / str(steps)) for steps in (25, 48))
    said = " ".join(gpugap("check", new, "--baseline", old, "--explain").stdout.split())
    assert "Chosen: " in said and "with 48 steps against the baseline's 25" in said
    assert "cudaStreamSynchronize: 46 calls there, against 23" in said
    assert "Chosen" not in gpugap("check", new, "--baseline", old).stdout


def test_verdicts_come_from_every_site_however_many(tmp_path):
    def body(program, _):
        for line in range(1, 701):
            program.kernels("kernel")
            program.sync(line)

    many = run_steps(tmp_path / "many", 2, body)
    gpugap("report", many, "-o", tmp_path / "saved.json")
    for source in (many, tmp_path / "saved.json"):
        gpugap("check", source, "--rule", "count sync <= 0", "--rule", "allow sync at train.py")


@pytest.mark.parametrize(
    "damage",
    [
        lambda r: r["devices"][0]["iterations"].update(count=0),
        lambda r: r["sites"][0]["loops"][0].update(stack=99),
        lambda r: r["devices"][0]["kernels"][0].update(phase=-1),
        lambda r: r["sites"][0]["loops"][0].update(phase=99),
    ],
)
def test_a_damaged_baseline_is_refused(tmp_path, damage):
    trace = run_steps(tmp_path / "trace", 30, evaluating)
    damage(saved := report(trace))
    (tmp_path / "old").write_text(json.dumps(saved))
    done = gpugap("check", trace, "--baseline", tmp_path / "old", status=2)
    assert "save it again" in done.stderr


def test_a_trace_with_no_calls_cannot_be_decided(tmp_path):
    old = run_steps(tmp_path / "old", 30, evaluating)
    trace = json.loads(old.read_text())
    trace["traceEvents"] = [event for event in trace["traceEvents"] if event["cat"] == "kernel"]
    (tmp_path / "bare").write_text(json.dumps(trace))
    gpugap("check", tmp_path / "bare", "--baseline", old, status=3)
    gpugap("check", old, "--baseline", tmp_path / "bare", status=3)
    gpugap("check", tmp_path / "bare", "--rule", "count sync <= 0", status=3)
    gpugap("check", tmp_path / "bare", "--init", status=3)


def test_an_annotation_goes_to_the_users_line_and_not_the_librarys(tmp_path):
    def body(program, _):
        program.kernels("forward", "backward")
        program.sync(7, "/venv/lib/python3.12/site-packages/torchmetrics/metric.py(315): forward")

    old = run_steps(tmp_path / "old", 30, lambda p, _: p.kernels("forward", "backward"))
    command = ["check", run_steps(tmp_path / "new", 30, body), "--baseline", old]
    text = gpugap(*command, "--format", "github", status=1).stdout
    assert "::error file=train.py,line=7," in text and text.count("::error") == 1
