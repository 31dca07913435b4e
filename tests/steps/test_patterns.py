"""Which repeats are taken for the program's steps, and what lies around them."""

import contextlib
import random
import sqlite3

import pytest

from harness import FIXTURES, codes, gpugap, report, unpack
from timelines import Timeline, loop, repeat


def iterations_of(trace, *options):
    found = report(trace, *options)["devices"][0]["iterations"]
    return found["range"], found["count"]


def phases_of(trace, *options):
    (device,) = report(trace, *options)["devices"]
    phases = device["phases"]
    assert sum(phase["idle_ns"] for phase in phases) == device["idle_ns"]
    assert [p["end_ns"] for p in phases[:-1]] == [p["start_ns"] for p in phases[1:]]
    assert phases[-1]["end_ns"] - phases[0]["start_ns"] == device["window_ns"]
    return [(phase["kind"], phase["steps"]) for phase in phases]


def spell(work):
    """A kernel for each letter. '>' uploads, '<' reads back, and '_' is a pause of 50 ms."""
    timeline, now = Timeline(), 0
    for sign in work:
        if sign in "<>":
            kind = "DtoH (Device -> Pinned)" if sign == "<" else "HtoD (Pinned -> Device)"
            timeline.copy("cudaMemcpyAsync", now, 5, now + 8, 10, kind, 4096)
        elif sign != "_":
            timeline.launch(now, now + 8, 10, sign)
        now += 50_000 if sign == "_" else 20
    return timeline


def every(period, step, extra, steps):
    return "".join(step + extra * (number % period == period - 1) for number in range(steps))


def varying(steps, make):
    chance = random.Random(1)
    return "".join(make(chance) for _ in range(steps))


FORWARD = ">ab" + "cdedfg" * 6 + "hij"
TRAINING = FORWARD + "kl" + "mnonpq" * 6 + "rstu"
DECODING = "ab" + "cdedfg" * 20 + "hijk<"
SHAPES = {
    "a read-back every 25 steps": (every(25, "ab", "<", 150), 150),
    "a residual every 10": (every(10, "a", "bc<", 200), 200),
    "diagnostics every 128": (every(128, "ab", "cdefg<", 640), 640),
    "a log line every 8": (every(8, TRAINING, "v<<", 64), 64),
    "a log line every other step": (every(2, TRAINING, "v<", 40), 40),
    "an evaluation after each epoch": (every(20, TRAINING, (FORWARD + "v<") * 4, 80), 80),
    "a few more kernels whenever a test says so": (
        varying(300, lambda chance: TRAINING + "ABCDEFGHIJ" * (chance.random() < 0.1) + "<"),
        300,
    ),
    "layers that are dropped by chance": (
        varying(30, lambda chance: ">ABCD" + "abcdefghijklmnopq" * chance.randint(18, 24) + "EFG<"),
        30,
    ),
    "a loop over the rows of each batch": ((">abcdef" + "x" * 256 + "gh<") * 30, 30),
    "twenty layers": (DECODING * 30, 30),
    "three passes through them": (DECODING * 3, 3),
    "ten like layers after an upload": ((">" + "ab" * 10 + "<") * 40, 40),
    "four stages and their sum": (("ab" * 4 + "c") * 50, 50),
    "nothing that comes once": ("aabb" * 30, 30),
    "kernels chosen by size": (
        varying(60, lambda chance: TRAINING.replace("e", chance.choice("eEFGH"))),
        60,
    ),
    "a solver that takes as long as it needs": (
        varying(10, lambda chance: "x" + "abc<" * chance.randrange(20, 40)),
        None,
    ),
    "the marker in the set-up too": ("a>>wxyz>ab>>>wxy" + "ab<" * 100, 100),
    "after more autotuning than work": (
        varying(3000, lambda chance: chance.choice("klmnopqrstuvwxyz")) + "_" + ">ab<" * 150,
        150,
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_step_is_one_pass_of_the_programmers_loop(tmp_path, shape):
    work, steps = SHAPES[shape]
    expected = pytest.approx(steps or work.count("<"), rel=0.02)
    assert iterations_of(spell(work).save(tmp_path / "t")) == (None, expected)


def test_work_in_no_order_has_no_steps(tmp_path):
    trace = spell(varying(2000, lambda chance: chance.choice("abcdefghijkl"))).save(tmp_path / "t")
    assert iterations_of(trace) == (None, 0)
    assert phases_of(trace) == [("other", 0)]


def test_a_graphs_nodes_are_no_steps(tmp_path):
    timeline = Timeline()
    for now in range(0, 2000, 1000):
        timeline.call("cudaGraphLaunch", now, 10)
        for node in range(60):
            timeline.work("kernel", "abc"[node % 3], now + 20 + 10 * node, 9)
    assert iterations_of(timeline.save(tmp_path / "t")) == (None, 0)


def test_each_loop_is_a_phase_and_the_longest_is_described(tmp_path):
    trace = spell("wxyz" + "abcd" * 300 + "vu" + "efg<" * 900 + "z").save(tmp_path / "t")
    loops = [("loop", 300), ("other", 0), ("loop", 900)]
    assert phases_of(trace) == [("startup", 0), *loops, ("other", 0)]
    assert iterations_of(trace) == (None, 900)
    assert phases_of(trace, "--steady") == [("loop", 900)]


def test_a_first_call_that_plans_for_each_shape_is_start_up(tmp_path):
    trace = spell(("_" + DECODING) * 30 + DECODING * 30).save(tmp_path / "t")
    assert phases_of(trace) == [("startup", 0), ("loop", 31)]


def test_slow_steps_that_go_on_coming_are_the_loops_own(tmp_path):
    assert iterations_of(spell(every(5, "abc", "_", 100)).save(tmp_path / "t")) == (None, 100)


def marked(names, work=DECODING):
    timeline = spell(work * len(names))
    for number, name in enumerate(names):
        timeline.span("user_annotation", name, 20 * len(work) * number - 1, 20 * len(work) - 1)
    return timeline


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["ProfilerStep#7"], ("ProfilerStep", 1)),
        (["execute_context_1(888)_generation_0(0)"], ("execute", 1)),
        (["step[EXTEND bs=2]", "step[DECODE bs=32]"], ("step", 2)),
        ([f"epoch {n // 4}, batch {n % 4} of 4" for n in range(12)], ("epoch *, batch * of *", 12)),
        ([f"iter_{n}_train" for n in range(5)], ("iter_*_train", 5)),
    ],
)
def test_ranges_mark_steps(tmp_path, names, expected):
    trace = marked(names).save(tmp_path / "t")
    assert iterations_of(trace) == expected
    assert iterations_of(trace, "--range", expected[0]) == expected


def test_an_epochs_range_gives_way_to_the_steps_in_it(tmp_path):
    trace = marked(["Epoch 1", "Epoch 2", "Epoch 3"], TRAINING * 9).save(tmp_path / "t")
    assert iterations_of(trace) == (None, 27)


def test_the_profilers_own_steps_are_preferred_however_few(tmp_path):
    timeline = repeat(lambda t, now: t.launch(now + 1, now + 8, 50), 100, steps=40)
    for number in range(4):
        timeline.span("user_annotation", f"ProfilerStep#{number}", 1000 * number - 0.5, 1000)
    trace = timeline.save(tmp_path / "t")
    assert iterations_of(trace) == ("ProfilerStep", 4)
    assert iterations_of(trace, "--step", "st?p") == ("step", 40)


@pytest.mark.parametrize(("domain", "marks_steps"), [("trainer", True), ("CCCL", False)])
def test_a_librarys_ranges_mark_no_steps(tmp_path, domain, marks_steps):
    timeline = repeat(lambda t, now: t.launch(now + 1, now + 8, 50), 100)
    trace = tmp_path / "t.gpugap"
    gpugap("export", timeline.save(tmp_path / "t"), "-o", trace)
    with contextlib.closing(sqlite3.connect(trace)) as store, store:
        name = store.execute("INSERT INTO name SELECT max(id) + 1, ? FROM name", [domain]).lastrowid
        store.execute("UPDATE marker SET domain = ?", [name])
    assert (iterations_of(trace)[0] == "step") == marks_steps


def test_uploading_a_model_piece_by_piece_is_no_loop(tmp_path):
    timeline = Timeline()
    for now in range(0, 4000, 100):
        timeline.copy("cudaMemcpy", now, 60, now + 8, 50, "HtoD (Pinned -> Device)", 2 << 20)
    for now in range(4000, 64_000, 20_000):
        timeline.launch(now, now + 7, 19_000, f"k{now}")
    assert iterations_of(timeline.save(tmp_path / "t")) == (None, 0)


def test_step_names_a_kernel(tmp_path):
    trace = spell(every(10, "a", "bc<", 200)).save(tmp_path / "t")
    found = report(trace, "--step", "c")["devices"][0]["iterations"]
    assert (found["count"], found["operations"], found["startup_ns"]) == (20, 13, 0)


def test_step_names_a_line_however_many_calls_it_makes(tmp_path):
    assert iterations_of(
        loop(12, syncs=(20, 20, 30)).save(tmp_path / "t"), "--step", "train.py:20"
    ) == (None, 12)
    trace = tmp_path / "checkpoints.gpugap"
    unpack(FIXTURES / "corpus/checkpoints.gpugap.xz", trace)
    assert iterations_of(trace, "--step", "checkpoints.py:26") == (None, 5)


def test_a_step_that_is_not_there_is_explained(tmp_path):
    trace = spell("w" + "ab" * 20).save(tmp_path / "t")
    for wrong in ("nothing", "rain.py:20"):
        said = gpugap("report", loop().save(tmp_path / "u"), "--step", wrong, status=2).stderr
        assert f"'{wrong}' is no range, kernel or FILE:LINE" in said
    assert "no-iterations" in codes(report(trace, "--step", "w"))
    gpugap("report", trace, "-o", tmp_path / "saved.json")
    assert "save it again" in gpugap("report", tmp_path / "saved.json", "--step=a", status=2).stderr


def stalling(second_loop=0):
    """A second of set-up, 50 steps that are mostly host code, and perhaps a loop that frees."""
    timeline = Timeline()
    timeline.launch(0, 10, 10, "set-up")
    for now in range(1_000_000, 1_500_000, 10_000):
        timeline.span("user_annotation", "train", now, 9999)
        for at in range(now + 9000, now + 9800, 20):
            timeline.launch(at, at + 10, 10, f"layer{at - now}")
    for now in range(1_500_000, 1_500_000 + 1000 * second_loop, 1000):
        timeline.span("user_annotation", "evaluate", now, 999)
        timeline.call("cudaMalloc", now + 1, 400)
        timeline.launch(now + 410, now + 420, 100, "score")
        timeline.call("cudaFree", now + 530, 400)
    return timeline


def test_a_large_one_off_has_a_finding_beside_the_one_that_recurs(trace):
    result = report(stalling().save(trace))
    recurring, once = (f for f in result["findings"] if f["fix"] == "overlap-host-work")
    assert (recurring["recurring"], once["recurring"], once["without_steps"]) == (True, False, True)
    assert recurring["saving_ns"] == pytest.approx(460e6, rel=0.05)
    assert once["saving_ns"] == pytest.approx(1e9, rel=0.02)
    assert "in the steps together save" in gpugap("report", trace, "--all").stdout


def test_a_shorter_loop_has_findings_of_its_own(trace):
    result = report(stalling(200).save(trace))
    (found,) = (f for f in result["findings"] if f["fix"] == "reuse-allocation")
    assert result["devices"][0]["phases"][found["phase"]]["name"] == "evaluate"
    assert found["recurring"] and found["saving_ns"] == pytest.approx(160e6, rel=0.05)
    assert 'in the loop "evaluate"' in gpugap("report", trace).stdout


@pytest.mark.parametrize(("limit", "status"), [(1, 0), (0, 1)])
def test_a_budget_may_say_per_step(trace, tmp_path, limit, status):
    (tmp_path / "budget").write_text(f"count sync <= {limit} per step")
    done = gpugap("check", loop().save(trace), "--budget", tmp_path / "budget", status=status)
    assert "measured 1" in done.stdout


def test_a_gpu_whose_work_takes_no_time_has_one_phase(trace):
    timeline = loop()
    timeline.call("cudaMalloc", 20_000, 150_000)
    timeline.launch(170_010, 170_020, 0, device=1)
    looping, touched = report(timeline.save(trace))["devices"]
    assert looping["iterations"]["count"] == 10
    assert (touched["window_ns"], len(touched["phases"])) == (0, 1)
