"""check --baseline on real recordings, and on the cases with known answers."""

import pytest

from harness import CASES, FIXTURES, PROGRAMS, failures, gpugap, line_of, lines_named, run, unpack


def test_two_stretches_of_one_recording_pass_against_each_other(tmp_path):
    trace = unpack(FIXTURES / "corpus/lightning_metrics.gpugap.xz", tmp_path / "t")
    quiet, logged = ["--from=1065ms", "--to=1263ms"], ["--from=862ms", "--to=1060ms"]
    gpugap("check", trace, *quiet, "--init", "--budget", tmp_path / "budget")
    gpugap("check", trace, *logged, "--budget", tmp_path / "budget")
    for name, window in (("quiet", quiet), ("logged", logged)):
        gpugap("report", trace, *window, "-o", tmp_path / f"{name}.json")
    gpugap("check", tmp_path / "logged.json", "--baseline", tmp_path / "quiet.json")


def test_recordings_of_several_loops_with_batches_that_vary(tmp_path):
    plain, half, evaluate, no_graph = (
        unpack(FIXTURES / f"gate/phases-{name}.gpugap.xz", tmp_path / name)
        for name in ("plain", "half", "evaluate", "no-graph")
    )
    gpugap("check", half, "--baseline", plain)
    gpugap("check", plain, "--baseline", half)
    added = line_of(PROGRAMS / "torch_phases.py", "added: evaluate")
    for old in (plain, half):
        assert [lines_named(check) for check in failures(evaluate, "--baseline", old)] == [
            [added]
        ] * 2
        (failed,) = failures(no_graph, "--baseline", old)
        assert "a CUDA graph was lost" in failed["message"]


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    if not CASES.is_dir():
        pytest.skip("the cases are absent; they lie beside GPUGAP_PUBLIC_TRACES")
    folder = tmp_path_factory.mktemp("cases") / "gate"
    run("tar", "-xf", CASES / "made/gate.tar.xz", "-C", folder.parent)
    for name in ("gcn-graph.gpugap", "gcn-no-syncs.gpugap"):
        unpack(CASES / f"recorded/{name}.xz", folder / name)
    return folder


@pytest.mark.parametrize(
    ("new", "old", "status"),
    [
        ("two-loops-bad.*", "two-loops.*", 1),
        ("steps40-2syncs.*", "steps100.*", 1),
        ("t-slow*", "t-base*", 1),
        ("t-more*", "t-base*", 0),
        ("eval-every10-50.*", "eval-every10-25.*", 0),
        ("eval-every10-200-nvtx.*", "eval-every10-35-nvtx.*", 0),
        ("ranks-moved", "ranks-base", 1),
        ("ranks-3", "ranks-base", 3),
        ("gcn-no-syncs.*", "gcn-graph.*", 1),
    ],
)
def test_the_cases(cases, new, old, status):
    baselines = [word for path in cases.glob(old) for word in ("--baseline", path)]
    gpugap("check", *cases.glob(new), *baselines, status=status)
