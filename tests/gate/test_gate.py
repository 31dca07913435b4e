"""check and crosscheck."""

import itertools
import re
import shutil
import sqlite3
from xml.etree import ElementTree

import pytest

from harness import FIXTURES, PROGRAMS, RECORDINGS, ROOT, failures, gpugap, line_of, report
from timelines import Timeline, loop

DEFAULT, CACHED = (
    [FIXTURES / f"nsys/sort-reduce-{v}-{n}.sqlite" for n in (1, 2, 3)]
    for v in ("default", "cached")
)
GOOD = FIXTURES / "gate/solver.gpugap"


@pytest.mark.parametrize("window", [[], ["--range", "measure"], ["--steady"]], ids=str)
def test_only_default_against_cached_fails(window):
    for new, old in itertools.permutations(DEFAULT + CACHED, 2):
        gpugap(
            "check", new, "--baseline", old, *window, status=int(new in DEFAULT and old in CACHED)
        )


@pytest.mark.parametrize("added", ["sync", "allocation"])
def test_an_added_call_fails_a_saved_baseline_at_its_line_in_every_format(tmp_path, added):
    gpugap("report", GOOD, "-o", tmp_path / "base.json")
    command = [FIXTURES / f"gate/solver-{added}.gpugap", "--baseline", tmp_path / "base.json"]
    line = line_of(PROGRAMS / "solver.cu", f"the added {added}")
    (failed,) = failures(*command)
    assert (failed["measured"], failed["limit"], failed["sites"][0]["line"]) == (1, 0, line)
    output = {
        form: gpugap(
            "check", *command, "--format", form, status=1, cwd=ROOT, env={"GITHUB_WORKSPACE": ROOT}
        ).stdout
        for form in ("text", "markdown", "junit", "github")
    }
    assert all(f"solver.cu:{line}" in text for text in output.values())
    assert len(ElementTree.fromstring(output["junit"]).findall(".//failure")) == 1
    assert f"::error file=tests/gpu/programs/solver.cu,line={line}," in output["github"]


def test_lines_may_shift_and_the_new_one_is_still_found(tmp_path):
    old = loop(syncs=[20], mallocs=[25]).save(tmp_path / "old")
    gpugap("check", loop(40, [50], mallocs=[55]).save(tmp_path / "moved"), "--baseline", old)
    (failed,) = failures(
        loop(syncs=[45, 51], mallocs=[56]).save(tmp_path / "new"), "--baseline", old
    )
    assert [site["line"] for site in failed["sites"]] == [45]
    gpugap("check", tmp_path / "new", "--baseline", old, "--rule", "allow sync at train.py:45")


def test_an_allowance_that_covers_nothing_is_named_when_the_gate_fails(tmp_path):
    trace = loop(syncs=[45, 51]).save(tmp_path / "t")
    rules = [f"--rule=allow sync at {place}" for place in ("train.py:45", "trian.py:51")]
    said = gpugap("check", trace, "--rule=count sync <= 0", *rules, status=1).stdout
    assert "'allow sync at trian.py:51' covers no call" in said and said.count("covers no") == 1
    assert "covers no" not in gpugap("check", trace, "--rule=count sync <= 999", *rules).stdout


def test_time_fails_only_with_three_runs_a_side_that_lie_apart(tmp_path):
    def runs(*periods):
        for period in periods:
            timeline = Timeline()
            for step in range(10):
                timeline.launch(period * step, period * step + 8, 100)
            yield timeline.save(tmp_path / str(period))

    baselines = [word for path in runs(200, 210, 220) for word in ("--baseline", path)]
    gpugap("check", *runs(400, 410), *baselines)
    gpugap("check", *runs(215, 400, 410), *baselines)
    steady = [word for path in runs(200, 201, 202) for word in ("--baseline", path)]
    gpugap("check", *runs(215, 216, 217), *steady)
    assert [check["rule"] for check in failures(*runs(400, 410, 420), *baselines)] == [
        "time <= baseline"
    ]


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ("idle <= 68%", 0),
        ("idle <= 67%", 1),
        ("busy >= 3ms", 0),
        ("sync <= 5us per iteration", 0),
        ("host < 0.6ms per iteration", 1),
        ("count sync <= 1 per iteration", 0),
        ("count cuda*Synchronize <= 9", 1),
        ("count cudaMallocManaged <= 0", 0),
        ("count cuMemAlloc_v2 <= 0", 0),
    ],
)
def test_rules(tmp_path, rule, status):
    gpugap("check", loop().save(tmp_path / "t"), "--rule", rule, status=status)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("count cudaMaloc <= 0", "'cudaMalloc'"),
        ("alocation <= 5%", "'allocation'"),
        ("idle <= 5 mss", "'ms'"),
        ("count cudaNothing* <= 0", "matches no CUDA call"),
        ("count sync <= 2 per iteraton", "'iteration'"),
        ("idle <= 1,500us", "thousands"),
        ("idle <= 20", "unit"),
    ],
)
def test_a_mistyped_rule_gives_its_line_and_the_nearest_word(tmp_path, rule, words):
    (tmp_path / "b").write_text(f"# budget\r\nidle <= 99%\r\n{rule}\r\n", newline="")
    message = gpugap("check", GOOD, "--budget", tmp_path / "b", status=2).stderr
    assert "line 3" in message and words in message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_an_untidy_budget_means_the_same(tmp_path, encoding):
    rules = ["IDLE <= 20,5 %", "Sync\t<=\xa01,5 µs Per Iteration", "count CUDASTREAMSYNCHRONIZE<=3"]
    (tmp_path / "b").write_bytes("\r\n".join(rules).encode(encoding))
    failed = failures(loop().save(tmp_path / "t"), "--budget", tmp_path / "b")
    assert [check["limit"] for check in failed] == [20.5, 1500, 3]


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE recording SET exit_status = 139",
        "INSERT INTO loss VALUES (1, 2, 0, 5)",
        "DELETE FROM operation",
    ],
)
def test_the_gate_never_passes_on_nothing(tmp_path, change):
    with sqlite3.connect(shutil.copy(GOOD, tmp_path / "bad")) as store:
        store.execute(change)
    gpugap("check", tmp_path / "bad", "--rule", "idle <= 100%", status=3)
    gpugap("check", GOOD, "--baseline", tmp_path / "bad", status=3)
    gpugap("check", tmp_path / "bad", "--init", status=3)
    gpugap("crosscheck", GOOD, tmp_path / "bad", status=3)
    gpugap("check", GOOD, status=2)


def test_init_writes_a_budget_that_siblings_pass_and_a_regression_fails(tmp_path):
    gpugap("check", CACHED[0], "--init", "--budget", tmp_path / "b")
    gpugap("check", *CACHED, "--budget", tmp_path / "b")
    assert [c["rule"] for c in failures(DEFAULT[0], "--budget", tmp_path / "b")] == [
        "count allocation <= 0.22 per step"
    ]
    assert (
        "--force"
        in gpugap("check", DEFAULT[0], "--init", "--budget", tmp_path / "b", status=2).stderr
    )


def test_crosscheck_passes_siblings_and_names_each_difference():
    gpugap("crosscheck", DEFAULT[0], DEFAULT[2])
    assert "cudaMalloc: 128 against" in gpugap("crosscheck", DEFAULT[0], CACHED[0], status=1).stdout
    other = gpugap("crosscheck", RECORDINGS / "sort-reduce/cub.gpugap", GOOD, status=1).stdout
    assert "kernel relax: 0 against 50 times" in other


def test_a_rare_new_call_fails_even_against_a_short_baseline(tmp_path):
    leaky = loop(500)
    for step in range(0, 500, 25):
        leaky.call("cudaMalloc", 1000 * step + 500, 20)
    (failed,) = failures(
        leaky.save(tmp_path / "new"), "--baseline", loop(20).save(tmp_path / "old")
    )
    assert failed["rule"] == "count cudaMalloc <= baseline"


def test_a_budget_means_the_same_without_its_comments_and_knows_its_version(tmp_path):
    gpugap("check", GOOD, "--init", "--budget", tmp_path / "b")
    text = (tmp_path / "b").read_text()
    (tmp_path / "bare").write_text(re.sub("#.*", "", text))
    (tmp_path / "later").write_text(text.replace("version 3", "version 4"))
    for run, status in ((GOOD, 0), (FIXTURES / "gate/solver-sync.gpugap", 1)):
        said = [
            gpugap("check", run, "--budget", tmp_path / n, status=status) for n in ("b", "bare")
        ]
        assert said[0].stdout == said[1].stdout
    assert (
        "upgrade gpugap" in gpugap("check", GOOD, "--budget", tmp_path / "later", status=2).stderr
    )


def test_a_report_never_replaces_a_budget(tmp_path):
    gpugap("check", GOOD, "--init", "-o", tmp_path / "b")
    gpugap("report", GOOD, "-o", tmp_path / "b", status=2)
    gpugap("check", GOOD, "--budget", tmp_path / "b")


def test_without_iterations_the_totals_are_held_to_the_baseline(tmp_path):
    old = loop(1).save(tmp_path / "old")
    assert report(old)["devices"][0]["iterations"]["count"] == 0
    gpugap("check", old, "--baseline", old)
    new = loop(1)
    new.call("cudaMalloc", 8, 10)
    (failed,) = failures(new.save(tmp_path / "new"), "--baseline", old)
    assert (failed["rule"], failed["unit"]) == ("count cudaMalloc <= baseline", "calls")
