"""What the top of a report must say for its figures to make sense, and in which order."""

import re

import pytest

from harness import FIXTURES, RECORDINGS, ROOT, codes, finding, gpugap, prose, report, unpack
from timelines import Timeline, loop, repeat

WAVEFRONT = FIXTURES / "savings/wavefront.gpugap"


def test_copies_that_are_most_of_the_run_come_before_a_small_loop():
    assert [found["fix"] for found in report(WAVEFRONT)["findings"]] == ["pin-memory", "use-graph"]
    assert "counts as busy, but only copies, for 94% of the time" in prose(WAVEFRONT)


def test_faster_copies_leave_the_kernels_their_time():
    result = report(WAVEFRONT)
    (device,) = result["devices"]
    assert result["findings"][0]["saving_high_ns"] <= device["idle_ns"] + device["copy_only_ns"]


def slow_start(steps):
    """A second of host code, then steps that allocate."""

    def step(timeline, now):
        timeline.call("cudaMalloc", now + 1, 400)
        timeline.launch(now + 410, now + 420, 100)
        timeline.call("cudaFree", now + 530, 400)

    timeline = repeat(step, 1000, steps)
    timeline.launch(-1_000_000, -999_990, 10, "set-up")
    timeline.launch(-100, -90, 10, "the rest of set-up")
    return timeline


def test_a_slow_start_comes_after_the_loop_however_short(trace):
    first, second = report(slow_start(20).save(trace))["findings"]
    assert first["fix"] == "reuse-allocation" and second["saving_ns"] > 20 * first["saving_ns"]


@pytest.mark.parametrize(("steps", "option"), [(20, "--steady"), (0, "--from")])
def test_advice_offers_steady_only_where_there_is_a_loop(trace, steps, option):
    advice = report(slow_start(steps).save(trace))["findings"][-1]["advice"]
    assert option in advice and ("--steady" in advice) == bool(steps)


@pytest.mark.parametrize("stall", [0, 30_000])
def test_a_mean_that_few_steps_are_near_comes_with_the_slow_ones(trace, stall):
    timeline, now = Timeline(), 0
    for step in range(30):
        length = 1000 + (stall if step % 10 == 5 else 0)
        timeline.span("user_annotation", "step", now, length - 1)
        timeline.launch(now + 1, now + 10, 500)
        now += length
    text = prose(timeline.save(trace))
    assert ("3 slow steps add 90.0 ms" in text) == bool(stall)
    assert "uneven" not in text


def test_steps_that_vary_widely_are_called_uneven(trace):
    timeline, now = Timeline(), 0
    for length in [1000, 2000, 12_000, 3000, 10_000] * 6:
        timeline.span("user_annotation", "step", now, length - 1)
        timeline.launch(now + 1, now + 10, 500)
        now += length
    assert "uneven: the median one takes 3.00 ms, and the worst 12.0 ms" in prose(
        timeline.save(trace)
    )


def test_a_finding_that_cannot_name_its_line_says_how_to_get_one(trace):
    assert "no-call-sites" in codes(report(slow_start(20).save(trace)))
    with_stacks = report(loop().save(trace))
    assert with_stacks["findings"] and "no-call-sites" not in codes(with_stacks)


def first_screen(path, *options):
    text = gpugap("report", path, *options, cwd=ROOT).stdout
    return re.split(r"\n\n(?:Idle time by cause|Ranks)", text)[0]


@pytest.mark.parametrize(
    "path",
    [*RECORDINGS.glob("*/*.gpugap"), *FIXTURES.glob("[cjw]*/*.gpugap.xz")],
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_it_fits_a_terminal_with_three_findings_at_most(trace, path):
    screen = first_screen(unpack(path, trace) if path.suffix == ".xz" else path)
    assert len(screen.splitlines()) <= 24, screen
    titles = re.findall(r"^\d\. (.*?)  ", screen, re.MULTILINE)
    assert len(titles) == len(set(titles)) <= 3
    assert "racing" not in screen.splitlines()[0]


def test_all_shows_every_finding(trace):
    unpack(FIXTURES / "corpus/accumulation.gpugap.xz", trace)
    short, whole = (
        re.findall(r"^\d+\. ", first_screen(trace, *options), re.MULTILINE)
        for options in ([], ["--all"])
    )
    assert len(short) < len(whole) == len(report(trace)["findings"])
    assert "--all shows them" in first_screen(trace)


def test_the_markdown_leads_with_the_same_findings_and_lines(trace):
    unpack(FIXTURES / "corpus/cg_solver.gpugap.xz", trace)
    markdown = gpugap("report", trace, "--format", "markdown", cwd=ROOT).stdout
    markdown = markdown.replace("\\", "").split("Idle time by cause")[0]
    shown = re.findall(r"saves .* a step|cg_solver.cu:\d+(?=  )", first_screen(trace))
    assert len(shown) > 3 and all(part in markdown for part in shown)
    assert "<code>cublasDdot(blas, n, p, 1, ap, 1, &amp;curvature);</code>" in markdown


def test_a_wrappers_cost_is_split_among_its_callers(trace):
    def step(timeline, now):
        for at, line, cost in ((now, 10, 300), (now + 500, 20, 100)):
            timeline.span("python_function", f"train.py({line}): step", at, cost + 4)
            timeline.span("python_function", "buffers.py(5): scratch", at + 1, cost + 2)
            timeline.call("cudaMalloc", at + 2, cost)
            timeline.launch(at + cost + 5, at + cost + 12, 480 - cost)

    (site,) = finding(report(repeat(step, 1000).save(trace)), "reuse-allocation")["sites"]
    shares = {caller["line"]["line"]: caller["share"] for caller in site["callers"]}
    assert site["line"] == 5 and shares == pytest.approx({10: 0.75, 20: 0.25}, abs=0.03)
    assert "train.py:10" in first_screen(trace)


def test_transfers_are_listed_by_line_with_their_rate(trace):
    def step(timeline, now):
        timeline.span("python_function", "train.py(7): step", now, 520)
        timeline.copy("cudaMemcpy", now + 1, 510, now + 5, 500, "HtoD (Pageable -> Device)", 10**6)
        timeline.launch(now + 530, now + 540, 400)

    (row,) = report(repeat(step, 1000).save(trace))["transfers"]
    assert (row["line"], row["count"], row["bytes"], row["total_ns"]) == (7, 20, 2e7, 1e7)
    assert "20.0 MB 2.00 GB/s HtoD (pageable) train.py:7" in prose(trace)


def test_no_saving_is_rounded_past_the_step():
    screen = first_screen(RECORDINGS / "gap-zoo/batch-copies.gpugap")
    step, most = re.search(r"takes (\d+) us.*? to (\d+) us a step", screen, re.DOTALL).groups()
    assert 0.95 * int(step) < int(most) <= int(step)


def two_lines_allocate(ranges):
    def step(timeline, now):
        for at, line, name in zip((now, now + 500), (10, 20), ranges):
            timeline.span("user_annotation", name, at, 499)
            timeline.span("python_function", f"train.py({line}): step", at + 1, 304)
            timeline.call("cudaMalloc", at + 2, 300)
            timeline.launch(at + 306, at + 312, 180)

    return repeat(step, 1000)


def test_a_range_is_named_beside_lines_only_where_it_tells_them_apart(tmp_path):
    apart = first_screen(two_lines_allocate(["encode", "decode"]).save(tmp_path / "apart.json"))
    assert 'train.py:10, in "encode"' in apart and 'train.py:20, in "decode"' in apart
    shared = first_screen(two_lines_allocate(["layer", "layer"]).save(tmp_path / "shared.json"))
    assert "train.py:10 (" in shared and "train.py:20 (" in shared


def test_a_figure_stays_on_one_line_with_its_unit(trace):
    screen = first_screen(two_lines_allocate(["a" * 80, "b" * 80]).save(trace))
    assert len(re.findall(r"\.\.\.\"\n +\(\d+ us\)\n", screen)) == 2, screen
