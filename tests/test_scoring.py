"""The corpus's own facts, and the benchmark that scores reports on it."""

import json
import shutil
import sys
import time

import pytest

pytest.importorskip("tomllib", reason="the corpus needs Python 3.11")

from bench.turns import Contestant
from corpus import ENVIRONMENT, FOLDER, PROGRAMS
from harness import FIXTURES, ROOT, line_of, run, top_cause
from scoring import report_on_kept, score, score_folder

TRAINER = PROGRAMS["trainer"]
EMPTY_CACHE = line_of(TRAINER.source, "empty_cache")
TRAINERS_LOOP = {"file": "/venv/transformers/trainer.py", "function": "_run_epoch"}
STEP_MS = {"untraced": [9, 10, 14], "fixed": [6], "gpugap": [12], "nsys": [15]}


def finding(fix, low_ms=0, high_ms=0, line=EMPTY_CACHE, file="/any/trainer.py", **more):
    ends = {"saving_low_ns": low_ms * 10**6, "saving_high_ns": high_ms * 10**6}
    return {"fix": fix, "recurring": True, "sites": [{"file": file, "line": line}]} | ends | more


def scored(findings, steps=50, program=TRAINER, loop=TRAINERS_LOOP, give_or_take=50, **step_ms):
    times = {"span_ns": 600, "tracing_ns": 25, "tracing_uncertainty_ns": give_or_take}
    times = {name: ms * 10**6 for name, ms in times.items()}
    device = {"iterations": {"count": steps, "loop": loop, **times}}
    return score(program, {"devices": [device], "findings": findings}, STEP_MS | step_ms)


def test_savings_and_costs_are_shares_of_the_untraced_time():
    result = scored([finding("reuse-allocation", 100, 250)])
    shares = (result.low, result.high, result.width, result.gain, result.error)
    assert shares == pytest.approx((0.2, 0.5, 0.3, 0.4, 0.05))
    costs = (result.slowdown, result.nsys_slowdown, result.spread)
    assert costs == pytest.approx((0.2, 0.5, 0.5))
    assert (result.told_step_ms, result.time_error) == pytest.approx((11.5, 0.15))
    assert result.screen_is_right


@pytest.mark.parametrize(("ends", "holds"), [((150, 250), 1), ((0, 190), 0), ((210, 500), 0)])
def test_a_range_is_scored_on_both_its_ends(ends, holds):
    assert scored([finding("reuse-allocation", *ends)]).range_holds == holds


def test_an_uncertainty_must_reach_the_true_step():
    assert [scored([], give_or_take=ms).uncertainty_holds for ms in (70, 80)] == [False, True]


def test_the_measured_fix_must_come_first_but_its_saving_is_scored_wherever_it_is():
    second = scored([finding("use-graph", 300, 400), finding("reuse-allocation", 150, 250)])
    assert not second.fix_is_right and second.range_holds
    absent = scored([])
    assert not (absent.fix_is_right or absent.line_is_named or absent.range_holds)


def test_a_fix_that_gained_nothing_is_not_right():
    assert not scored([finding("reuse-allocation", 150)], fixed=[9.9]).fix_is_right


@pytest.mark.parametrize("place", [{"line": EMPTY_CACHE + 1}, {"file": "/venv/other.py"}])
def test_another_line_is_not_the_line(place):
    result = scored([finding("reuse-allocation", **place)])
    assert result.fix_is_right and not result.line_is_named and not result.screen_is_right


@pytest.mark.parametrize(("steps", "right"), [(48, True), (47, False), (53, False), (4, False)])
def test_steps_may_be_a_twentieth_off(steps, right):
    assert scored([finding("reuse-allocation")], steps).screen_is_right == right


@pytest.mark.parametrize("loop", [None, TRAINERS_LOOP | {"function": "training_step"}])
def test_steps_need_their_loop(loop):
    assert not scored([finding("reuse-allocation")], loop=loop).steps_are_right


def test_a_healthy_program_may_have_a_start_up_and_no_other_finding():
    program = PROGRAMS["healthy_nbody"]
    loop = {"file": program.source, "line": line_of(program.source, program.loop)}
    healthy = {"steps": 150, "program": program, "loop": loop}
    assert scored([finding("warm-up", recurring=False)], **healthy).screen_is_right
    assert not scored([finding("use-graph")], **healthy).screen_is_right


def test_results_agree_exactly_unless_the_program_varies():
    assert TRAINER.same_result("log 1\nloss 0.70650\n", "log 2\nloss 0.70657\n")
    assert not TRAINER.same_result("loss 0.70650", "loss 0.70850")
    assert not PROGRAMS["checkpoints"].same_result("loss 0.93156", "loss 0.93157")


def test_the_corpus_lists_every_program_and_holds_a_third_out():
    assert {path.stem for path in FOLDER.glob("*.*")} == {
        *PROGRAMS,
        "README",
        "corpus",
        "stopwatch",
    }
    assert 3 * sum(program.held_out for program in PROGRAMS.values()) >= len(PROGRAMS)


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_a_program_has_no_nvtx_and_its_lines_are_unambiguous(program):
    assert "nvtx" not in program.text().lower()
    texts = program.lines if program.library_loop else [*program.lines, program.loop]
    assert [program.text().count(text) for text in texts] == [1] * len(texts)
    assert bool(program.fixes) == bool(program.lines) == (not program.healthy)


def test_the_manual_has_the_score_of_the_kept_traces():
    done = run(sys.executable, ROOT / "tests/bench/score.py", env={"PYTHONPATH": ROOT / "tests"})
    _, tables = done.stdout.split("\n", 1)
    manual = (ROOT / "docs/performance.md").read_text()
    score, *details = tables.strip().split("\n\n")
    assert score in manual, "run tests/bench/score.py, and put its first table in the manual"
    assert all(table in (ROOT / "tests/bench/README.md").read_text() for table in details)


def test_what_cannot_be_trusted_is_not_scored(tmp_path):
    kept = json.loads((FIXTURES / "corpus/measured.json").read_text())
    kept["programs"]["gcn"]["digest"] = "of another program"
    kept["programs"]["trainer"]["results"]["gpugap"].append("loss 0.9")
    kept["programs"]["generate"]["problems"].append("a trace is incomplete")
    (tmp_path / "measured.json").write_text(json.dumps(kept))
    for name in ("gcn", "trainer", "generate", "healthy_nbody"):
        shutil.copy(FIXTURES / f"corpus/{name}.gpugap.xz", tmp_path)
    _, scores, unscored = score_folder(tmp_path)
    assert [result.program.name for result in scores] == ["healthy_nbody"]
    assert "changed" in unscored["gcn"] and "differs" in unscored["trainer"]
    assert "incomplete" in unscored["generate"] and "not kept" in unscored["cg_solver"]


def test_gpugaps_cost_is_set_against_each_yardstick_that_was_measured(tmp_path):
    kept = json.loads((FIXTURES / "corpus/measured.json").read_text())
    times = {"untraced": [10], "gpugap": [13], "floor": [12], "nsys": [16], "nsys-sampling": [10]}
    kept["programs"]["healthy_nbody"]["step_ms"] = times | {"dormant": [10.1]}
    (tmp_path / "measured.json").write_text(json.dumps(kept))
    shutil.copy(FIXTURES / "corpus/healthy_nbody.gpugap.xz", tmp_path)
    command = [ROOT / "tests/bench/score.py", tmp_path, "--only", "healthy_nbody"]
    done = run(sys.executable, *command, env={"PYTHONPATH": ROOT / "tests"})
    assert "| median | 1% | 30% | 20% | 60% | 0% | 1.50 | 0.50 |  |" in done.stdout


LOOP = """import time, stopwatch
watch = stopwatch.Stopwatch(lambda: None)
for step in range(20):
    print(time.monotonic(), flush=True)
    watch.step()
watch.stop()
print(time.monotonic())
"""


def test_programs_take_turns_and_one_that_dies_holds_no_one_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("t")  # a socket's path must be short
    first, dead, second = everyone = [
        Contestant([sys.executable, "-c", code], ENVIRONMENT, folder / str(number), wait_after)
        for number, (code, wait_after) in enumerate([(LOOP, 0), ("exit(3)", 0), (LOOP, 5)])
    ]
    moments = []
    for phase in (Contestant.wait_until_ready, Contestant.take_turn, Contestant.dismiss):
        for contestant in everyone:
            phase(contestant)
        moments.append(time.monotonic())
    ready, timed, _ = moments
    one, two = ([float(t) for t in c.outcome().stdout.split()] for c in (first, second))
    assert two[4] < ready < one[0] < one[19] < two[5] < two[19] < timed < min(one[20], two[20])
    assert dead.outcome().returncode == 3


def test_where_host_time_is_the_top_cause_nine_tenths_of_it_is_seen():
    results = [report_on_kept(path) for path in (FIXTURES / "corpus").glob("*.xz")]
    devices = [result["devices"][0] for result in results if top_cause(result) == "host"]
    assert max(d["host_states"]["unseen"] / d["causes"]["host"] for d in devices) < 0.1
