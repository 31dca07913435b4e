"""Programs on which the obvious advice is wrong. The public ones are in GPUGAP_PUBLIC_TRACES."""

import pytest

from harness import CASES, FIXTURES, finding, fixes, gpugap, prose, report, unpack
from timelines import repeat

FAILING = CASES.parent / "failing"


@pytest.fixture
def given(trace):
    def path_of(name):
        found = [*FAILING.glob(f"{name}.*"), *FIXTURES.glob(f"{name}.*")]
        if not found:
            pytest.skip("the public traces are absent; they lie beside GPUGAP_PUBLIC_TRACES")
        return unpack(found[0], trace) if found[0].suffix == ".xz" else found[0]

    return path_of


def lines(found):
    return [(site["own"] or site)["line"] for site in found["sites"]]


def a_step(result, nanoseconds):
    return nanoseconds / result["devices"][0]["iterations"]["count"] / 1000


def holds(result, found, gain_us):
    return (
        a_step(result, found["saving_low_ns"]) <= gain_us <= a_step(result, found["saving_high_ns"])
    )


def holds_step(result, untraced_us):
    steps = result["devices"][0]["iterations"]
    told = a_step(result, steps["span_ns"] - steps["tracing_ns"])
    return abs(told - untraced_us) <= a_step(result, steps["tracing_uncertainty_ns"])


def test_launches_of_one_block_are_told_to_become_one(given):
    result = report(given("recorded/one-block"))
    first = result["findings"][0]
    assert (first["fix"], lines(first)[0]) == ("fill-gpu", 12)
    assert holds(result, first, 50_700 * 29 / 30) and not result["devices"][0]["healthy"]


@pytest.mark.parametrize("name", ["recorded/numba-round-trip", "corpus/numba_round_trip"])
def test_numbas_round_trip_is_kept_on_the_device_in_numbas_words(given, name):
    findings = report(given(name))["findings"]
    assert findings[0]["fix"] == "keep-on-device" and "cuda.to_device" in findings[0]["advice"]
    assert not any("cudaMallocHost" in found["advice"] for found in findings)


def test_a_loader_under_lightning_is_named_for_itself(given):
    path = given("recorded/lightning-loader")
    assert "DataLoader has no workers" in report(path)["findings"][0]["advice"]
    assert "DataLoader" in gpugap("report", path).stdout.split("\n1. ")[1].splitlines()[1]


@pytest.mark.parametrize(
    ("name", "reason"), [("experts", "decides the sizes"), ("adaptive_solver", "what runs next")]
)
def test_no_graph_is_advised_where_a_read_back_decides(given, name, reason):
    result = report(given(f"corpus/{name}"))
    assert "use-graph" not in fixes(result)
    assert reason in finding(result, "batch-operations")["evidence"]


def small_kernels(names, pause=None):
    """Sixty of them in a step, which may pause halfway in the function named."""

    def step(timeline, now):
        for n in range(60):
            at = now + 20 * n + (2000 if pause and n >= 30 else 0)
            timeline.span("python_function", "solve.py(5): step", at, 19)
            timeline.launch(at + 1, at + 8, 2, names[n % len(names)])
        if pause:
            timeline.span("python_function", "solve.py(9): wait", now + 600, 1999)
            timeline.span("python_function", pause, now + 601, 1997)

    return repeat(step, 1200 + (2000 if pause else 0))


@pytest.mark.parametrize(("other", "fix"), [("csrmv_v3", "batch-operations"), ("own", "use-graph")])
def test_cupy_cannot_capture_cusparse(trace, other, fix):
    result = report(small_kernels(["cupy_add__float32", other]).save(trace))
    assert fixes(result) == [fix]
    assert ("cuSPARSE" in result["findings"][0]["evidence"]) == (fix != "use-graph")


def test_a_sleep_among_launches_is_no_site_of_a_graph(trace):
    result = report(small_kernels(["own"], "<built-in function sleep>").save(trace))
    assert lines(finding(result, "use-graph")) == [5]
    assert lines(finding(result, "overlap-host-work"))[0] == 9


def test_a_marker_with_no_line_holds_its_gap(trace):
    path = small_kernels(["own"], "Python GC").save(trace)
    assert "Python GC" in gpugap("report", path).stdout.split("\n1. ")[1].splitlines()[1]


def test_numpy_arguments_of_a_jitted_step_are_told_to_stay_on_the_device(given):
    advice = finding(report(given("corpus/jax_flax")), "overlap-host-work")["advice"]
    assert "uploaded at each call" in advice and "jax.jit" not in advice


def test_a_saving_names_every_line_that_it_needs(given):
    result = report(given("public/rodinia-bfs"))
    first = result["findings"][0]
    assert sorted(lines(first)) == [216, 230, 236] and holds(result, first, 9.1)


def test_the_costliest_copy_leads_and_a_small_loop_does_not(given):
    path = given("public/rodinia-nw")
    result = report(path)
    assert lines(result["findings"][0])[0] == 192
    assert "step" not in gpugap("report", path).stdout.splitlines()[0]
    assert finding(result, "use-graph")["sites"][0]["file"].endswith("needle.cu")


def test_a_read_back_that_the_host_computes_from_is_left_alone(given):
    result = report(given("public/hecbench-sheath"))
    waits = [found for found in result["findings"] if found["fix"] == "remove-sync"]
    assert fixes(result)[0] == "overlap-host-work"
    assert a_step(result, sum(found["saving_ns"] for found in waits)) < 200


def test_read_backs_are_not_taken_for_uploads(given):
    result = report(given("public/hta-readbacks"))
    found = finding(result, "remove-sync")
    assert "A copy to the host" in found["advice"]
    assert found["saving_high_ns"] < 0.06 * result["devices"][0]["window_ns"]


def test_a_graph_that_is_updated_is_told_to_be_captured_once(given):
    result = report(given("public/jacobi-graph-update"))
    found = finding(result, "reuse-graph")
    assert "Capture the graph once" in found["advice"] and "nstantiate" not in found["advice"]
    assert holds(result, found, 5.7) and holds_step(result, 24.4)


def test_a_short_steps_uncertainty_holds_its_true_time(given):
    path = given("public/jacobi-small")
    assert holds_step(report(path), 11.0) and "--measure" in prose(path)


@pytest.mark.parametrize("name", ["cg_solver", "inner_rounds", "short_readback", "staged_solver"])
def test_a_program_with_no_thrust_hears_nothing_of_it(given, name):
    assert "Thrust" not in prose(given(f"corpus/{name}"), "--all")


def test_batching_is_advised_with_no_stacks_too(trace):
    timeline = small_kernels(["cupy_add__float32", "csrmv_v3"])
    timeline.events = [
        event
        for event in timeline.events
        if event["cat"] == "kernel" or event["cat"] == "cuda_runtime"
    ]
    assert fixes(report(timeline.save(trace))) == ["batch-operations"]
